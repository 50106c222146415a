# A short paper in maths and science. Its questions and schemes are model-written.
- number: 1
  topic: Ratio
  question: "Paint is mixed from blue and white in the ratio 2 : 5. How much white is there in 840 ml of the paint?"
  marks: 3
  mark scheme: |
    Answer: 600 ml
    M1 for 840 ÷ (2 + 5), or 120 seen
    M1 for their 120 × 5
    A1 for 600
  scheme written by: model-written

- number: 2
  topic: Percentages
  question: |
    A bicycle costs £400. Its value falls by 15% each year.
    (a) Find its value after two years.
    (b) Find the total fall, as a percentage of the first price.
  marks: 5
  mark scheme: |
    (a) 289 (3 marks)
    M2 for 400 × 0.85² oe
    or M1 for 400 × 0.85 soi by 340
    If 0 scored, SC1 for an answer of 280
    (b) 27.75 (2 marks), FT their (a)
    M1 for (400 − their 289) ÷ 400
  scheme written by: model-written

- number: 3
  topic: Osmosis
  question: A strip of potato is left in strong salt water for an hour, and loses mass. Explain why.
  mark scheme: |
    [1] Says that water leaves the potato's cells
    [1] Names the process as osmosis (needs 1)
    [1] Says that the water moves from the more dilute solution to the more concentrated one
    [1] Mentions a partially permeable membrane
    [-1] Says that salt moves out of the potato
  scheme written by: model-written

- number: 4
  topic: Speed
  question: A train travels 45 km in 18 minutes. Find its average speed in km/h, and show your working.
  mark scheme: |
    [1] Converts 18 minutes to 0.3 hours, or finds 2.5 km a minute
    [1] Divides the distance by a time
    [1] Gives 150 km/h (needs 2)
  scheme written by: model-written
