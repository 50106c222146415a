# yaml-language-server: $schema=study.schema.json
# Each key is a flag of `markscheme run`, with underscores. A list gives a run for each of its items.
data_dir: questions.csv
student_model: [openai/gpt-4o-mini]
student_prompt: [brief.md, careful.md]
temperature: [0, 0.7]
# The free checker marks these questions. For open ones, name a judge, such as deepseek/deepseek-v3.
evaluator_models: none
max_tokens: 1000
max_cost: 0.25
