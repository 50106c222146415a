prompts:
  - "{{question}}"
  - {label: brief, raw: "Answer briefly: {{question}}"}
providers:
  - {id: "openai:chat:large", config: {cost: 0.000002}}
  - {id: "openai:chat:small", label: Small}
tests:
  - description: Times tables
    vars: {question: "What is 6 × 7?", topic: Arithmetic}
    metadata: {level: 2}
    assert: [{type: equals, value: "42"}]
  - vars: {question: "What is 1 + 1?", expected: "2"}
