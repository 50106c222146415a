import numpy as np
from scipy.special import expit

from markscheme.analysis.statistics.suspicion import REFERENCE, models_are_weak, suspicion
from tests.support.simulation import report

CORRUPTED = 15


def suspicions(random, skills):
    """500 questions answered twice by each model. The first few have a reference that nobody gives."""
    shape = (500, len(skills), 2)
    right = random.random(shape) < expit(np.array(skills)[:, None] + random.normal(0, 1.5, (500, 1, 1)))
    wrong = np.where(random.random(shape) < 0.3, 1, random.integers(2, 22, shape))
    true_answer = np.where(np.arange(500) < CORRUPTED, 99, REFERENCE)[:, None, None]
    return [suspicion(groups) for groups in np.where(right, true_answer, wrong).tolist()]


def test_wrong_references_come_to_the_top_of_the_queue(random):
    places = []
    for _ in range(60):
        scores = np.array([question.score for question in suspicions(random, [1, 1.5, 2, 2.5])])
        queue = np.lexsort((random.random(500), -scores))
        places.extend(np.flatnonzero(queue < CORRUPTED))
    in_top_tenth, in_top_15 = np.mean(np.array(places) < 50), np.mean(np.array(places) < CORRUPTED)
    report(in_top_tenth=in_top_tenth, in_top_15=in_top_15)
    assert in_top_tenth >= 0.95
    assert in_top_15 >= 0.87


def test_weak_models_are_noticed(random):
    assert models_are_weak([each.reference_share for each in suspicions(random, [-1.5, -1, -0.5, 0])])
    assert not models_are_weak([each.reference_share for each in suspicions(random, [2])])


def test_a_model_with_more_repeats_gets_no_more_say():
    found = suspicion([[7, 7, 7, 7], [REFERENCE], []])
    assert (found.rival, found.rival_share, found.score) == (7, 0.5, 0)


def test_unreadable_answers_do_not_agree_with_each_other():
    found = suspicion([[None, None, None, REFERENCE]])
    assert (found.rival, found.score) == (None, -0.25)
    assert suspicion([[]]) is None
