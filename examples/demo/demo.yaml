# What `make demo` runs. The questions are model-written, and were fixed before any model saw them.
data_dir: questions.json
student_model: [local:HuggingFaceTB/SmolLM2-135M-Instruct, local:HuggingFaceTB/SmolLM2-360M-Instruct]
student_prompt: student.md
temperature: 0
max_tokens: 200
evaluator_models: local:HuggingFaceTB/SmolLM2-360M-Instruct
evaluation_prompt: rubric.md
evaluator_max_tokens: 100
