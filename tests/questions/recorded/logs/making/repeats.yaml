prompts: ["What is {{first}} × {{second}}?"]
providers: [{id: "openai:chat:large", config: {cost: 0.000002}}]
tests:
  - vars: {first: 6, second: 7}
    assert: [{type: equals, value: 42}]
