prompts: ['[{"role": "system", "content": "Be brief."}, {"role": "user", "content": {{question | dump}}}]']
providers: ["openai:chat:large"]
tests:
  - vars: {question: Give a name for the Netherlands.}
    assert: [{type: contains-any, value: [Holland, Nederland]}, {type: not-equals, value: Belgium}]
  - vars: {question: "What is double 5?", result: 10}
    assert: [{type: equals, value: "{{result}}"}]
  - vars: {question: Count to ten.}
    assert: [{type: javascript, value: "output.no.such.part"}]
  - vars: {question: Say nothing.}
  - vars: {question: Name a city in JSON.}
    options: {transform: JSON.parse(output)}
    assert: [{type: equals, value: {city: Oslo, height: 2.5}}]
  - vars: {question: "When does the shop open?", context: It is open from nine to five.}
    assert: [{type: llm-rubric, value: Is polite, provider: "openai:chat:judge"}]
