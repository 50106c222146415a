"""The floor: a client and a thread pool for each model, and nothing stored, checked or shown."""

import json
from concurrent.futures import ThreadPoolExecutor

import job
import openai


class Model:
    def __init__(self, name):
        self.name = name
        self.pool = ThreadPoolExecutor(job.IN_FLIGHT)
        self.completions = openai.OpenAI(**job.endpoint()).chat.completions

    def say(self, text):
        completion = self.completions.create(model=self.name, messages=[{"role": "user", "content": text}])
        return completion.choices[0].message.content


def main():
    student, judges = Model(job.STUDENT), [Model(name) for name in job.JUDGES]

    def start_grades(row):
        answer = student.say(row["question"])
        request = f"Question: {row['question']}\nSolution: {row['solution']}\nMark this answer: {answer}"
        return [judge.pool.submit(judge.say, request) for judge in judges]

    grades = [grade for started in student.pool.map(start_grades, job.read_questions()) for grade in started]
    job.report_passes(sum(json.loads(grade.result())["pass"] for grade in grades))


if __name__ == "__main__":
    main()
