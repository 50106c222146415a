prompts: ["{{question}}{% if hint %} Hint: {{hint}}{% endif %}", "Think. {{hint}} {{question}}"]
providers:
  - {id: "openai:chat:large", config: {temperature: 0}}
  - {id: "openai:chat:large", config: {temperature: 1}}
tests:
  - vars: {question: "What is 6 × 7?", hint: It is even., id: q1}
    assert: [{type: equals, value: "{{ 6 * 7 }}"}]
  - vars: {question: "file://question.txt"}
    assert: [{type: equals, value: "file://answer.txt"}]
