# Replies are compared as JSON. The cases are model-written.
suite: Bookings
prompt: |
  Turn this message into JSON with the keys "people" (a whole number), "time" (24-hour, as "HH:MM")
  and "outside" (true or false). Reply with the JSON alone.

  {{message}}
evaluators: [json]
cases:
  - vars: {message: "Table for four at half past seven this evening, indoors please."}
    expected: {people: 4, time: "19:30", outside: false}
  - vars: {message: "Could my two sisters and I have lunch on the terrace at a quarter to one?"}
    expected: {people: 3, time: "12:45", outside: true}
  - vars: {message: "We were six for noon in the garden, but one has dropped out."}
    expected: {people: 5, time: "12:00", outside: true}
