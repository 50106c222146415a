"""Agreement, leniency and the corrected score, tried on real judges whose answers people also labelled.

    python benchmarks/real_judges.py FOLDER

FOLDER holds three files, collected and labelled by others. Each is named with its repository on GitHub.

- triviaqa_judges.csv, from UMass-Meta-LLM-Eval/llm_eval. People marked each answer right or wrong.
  Its columns are `model`, `question`, `Human-Eval`, and one for each judge.
- summeval_ratings.csv, from nitaytech/AltTest, which took it from SummEval. Three people rated each item
  from 1 to 5. Its columns are `item` (article__summariser__criterion), `human_…`, and one for each judge.
- mr_math_judges.jsonl, from GAIR-NLP/ReasonEval. Undergraduates said whether every step is valid.
  Its keys are `id`, `human_valid` and `judge_verdicts`.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from markscheme.analysis.statistics.agreement import krippendorff_alpha
from markscheme.analysis.statistics.correction import corrected_mean
from markscheme.analysis.statistics.means import judge_offsets, mean_interval, rate_interval

TRIALS = 2000


@dataclass(frozen=True)
class Ratings:
    """One row an answer. Scores run from 0 to 1."""

    name: str
    questions: pd.Series
    judges: pd.DataFrame
    people: pd.Series
    labels: int
    """How many of the people's labels the corrected score may use."""


def load(folder):
    trivia = pd.read_csv(folder / "triviaqa_judges.csv")
    verdicts = trivia.drop(columns=["model", "question"]).astype(float)
    people = verdicts.pop("Human-Eval")
    yield Ratings("TriviaQA", trivia["question"], verdicts, people, labels=100)

    summaries = pd.read_csv(folder / "summeval_ratings.csv")
    articles = summaries.pop("item").str.split("__").str[0]
    scores = (summaries - 1) / 4
    experts = scores.filter(like="human_")
    yield Ratings(
        "SummEval", articles, scores.drop(columns=experts.columns), experts.mean(axis=1), labels=100
    )

    solutions = pd.read_json(folder / "mr_math_judges.jsonl", lines=True)
    verdicts = pd.DataFrame(solutions["judge_verdicts"].tolist()).map({"Correct": 1.0, "Wrong": 0.0}.get)
    yield Ratings(
        "MR-MATH", solutions["id"], verdicts.astype(float), solutions["human_valid"] * 1.0, labels=40
    )


def alpha(ratings, columns):
    """Answers to one question are resampled together."""
    question = pd.factorize(ratings.questions)[0]
    answer = ratings.questions.groupby(question).cumcount().to_numpy()
    cube = np.full((question.max() + 1, answer.max() + 1, columns.shape[1]), np.nan)
    cube[question, answer] = columns
    estimate = krippendorff_alpha(cube)
    return f"{estimate.value:.2f} ({estimate.low:.2f} to {estimate.high:.2f})"


def correction(ratings, judge, random):
    """Each trial draws a run's worth of answers with replacement, so the people's mean is the truth."""
    both = np.column_stack([ratings.people, ratings.judges[judge]])
    both = both[~np.isnan(both).any(axis=1)]
    truth = both[:, 0].mean()
    plain_interval = rate_interval if np.isin(both[:, 0], (0, 1)).all() else mean_interval
    judge_covers = corrected_covers = corrected_width = labels_width = 0
    for _ in range(TRIALS):
        people, judged = random.choice(both, 10 * ratings.labels).T
        labels = np.where(np.arange(people.size) < ratings.labels, people, np.nan)
        alone, corrected, from_labels = (
            mean_interval(judged),
            corrected_mean(labels, judged),
            plain_interval(labels),
        )
        judge_covers += alone.low is not None and alone.low <= truth <= alone.high
        corrected_covers += corrected.low <= truth <= corrected.high
        corrected_width += corrected.high - corrected.low
        labels_width += from_labels.high - from_labels.low
    return {
        "judge alone covers": f"{judge_covers / TRIALS:.1%}",
        "corrected covers": f"{corrected_covers / TRIALS:.1%}",
        "narrower than labels": f"{1 - corrected_width / labels_width:.0%}",
    }


def report(ratings):
    random = np.random.default_rng(0)
    judges = ratings.judges
    leniency = judge_offsets(judges)
    patchy = judges.to_numpy(copy=True)
    patchy[random.random(len(patchy)) < 0.3, leniency.argmax()] = np.nan
    print(f"\n{ratings.name}: {len(judges):,} answers, people's mean {ratings.people.mean():.3f}")
    print(f"Alpha among the {judges.shape[1]} judges: {alpha(ratings, judges)}")
    shift = np.abs(judge_offsets(patchy) - leniency).max()
    print(f"Dropping 30% of the most lenient judge's grades moves a leniency by at most {shift:.3f}")
    rows = {
        judge: {
            "alpha with people": alpha(ratings, np.column_stack([judges[judge], ratings.people])),
            "leniency": f"{offset:+.3f}",
            "above people": f"{(judges[judge] - ratings.people).mean():+.3f}",
            **correction(ratings, judge, random),
        }
        for judge, offset in zip(judges, leniency, strict=True)
    }
    print(pd.DataFrame(rows).T.to_string())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    for each in load(parser.parse_args().folder):
        report(each)
