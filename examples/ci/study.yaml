# To make or renew the baseline, in this folder:
#   markscheme run study.yaml
#   markscheme baseline save converter baseline.json
label: converter
student_model: python:converter.py:answer
data_dir: questions.csv
evaluator_models: none
