# A yes/no benchmark. The cases are model-written.
suite: Refund policy
system: |
  A shop refunds an unused item that comes back within 30 days with its receipt.
  It refunds a faulty item within a year, used or not, with or without a receipt.
prompt: |
  {{request}}

  Is a refund due? Answer with one word, yes or no, and no punctuation.
evaluators:
  - {kind: exact_text, ignore_case: true}
cases:
  - vars: {request: "I bought a kettle last week. It is still in its box, and I have the receipt."}
    expected: "yes"
  - vars: {request: "I have worn these boots twice in ten days and dislike the colour. Here is the receipt."}
    expected: "no"
  - vars: {request: "My radio stopped working by itself after five months. I have lost the receipt."}
    expected: "yes"
  - vars: {request: "This lamp is unopened and I have the receipt, from seven weeks ago."}
    expected: "no"
