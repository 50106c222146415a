# A graded benchmark. It names no judge, so give one with --evaluator-models. The cases are model-written.
suite: Plain notices
prompt: |
  Rewrite this notice in one or two plain sentences, keeping every fact:

  {{notice}}
evaluators:
  - kind: rubric
    scale: [1, 5]
    criteria:
      faithful: It keeps every fact of the notice and adds none.
      plain: A child of ten would understand it at first reading.
cases:
  - vars: {notice: "Patrons are advised that the facility will be non-operational on 4 May owing to maintenance."}
    reference: We are closed on 4 May for maintenance.
  - vars: {notice: "Failure to remit payment within 14 days will result in the application of a £10 surcharge."}
    reference: Pay within 14 days, or we will add £10.
