# Model-written questions. See docs/prompts.md.
- turns:
    - A shop sells pens at 3 for $2. What do 12 pens cost?
    - And how many pens can I buy for $20?
  reference: ["$8", "30"]
  reader: a child of ten
- turns:
    - Explain inflation in two sentences.
    - Now say it in five words.
  reader: a shopkeeper
