import heapq
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa

from markscheme.core import machine
from markscheme.core.errors import SetupError, StorageError
from markscheme.core.experiment import Experiment
from markscheme.core.protocols import RetryPolicy
from markscheme.core.records import NANO, Grade, Job, Status, Usage
from markscheme.core.settings import Settings
from markscheme.database import ledger, tables
from markscheme.database.batches import list_runs
from markscheme.database.job_inputs import Inputs
from markscheme.database.ledger import Charge, CostState, Reservation
from markscheme.database.read_ahead import ReadAhead
from markscheme.database.rows import answer_row, grade_rows
from markscheme.evaluators.rubric import RubricJudge
from markscheme.llm.directory import Directory
from markscheme.runs.invocation import invoke
from markscheme.tasks.chat import ChatTask
from markscheme.work.loop import JobRunner
from markscheme.work.unit import Halt
from tests.support.provider import JUDGES, STUDENT, Says, error

pytestmark = pytest.mark.both_databases


@pytest.fixture
def db(workspace):
    """One run of 40 questions with nothing done, under a cap of a dollar."""
    workspace.questions(40)
    models = {"student_model": STUDENT, "evaluator_models": JUDGES}
    limits = {"max_cost": 1, "max_tokens": 100, "evaluator_max_tokens": 100}
    with invoke(Experiment(**{"data_dir": "data", "db": workspace.db, **models, **limits})):
        pass
    with workspace.database() as opened:
        yield opened


def job_runner(db, inputs=None):
    policy = RetryPolicy.of(Experiment())
    return JobRunner(inputs or Inputs(db), list_runs(db), Directory(Settings.load()), policy, lambda _: None)


def texts(db):
    return [text for (text,) in db.read(sa.select(tables.student_answers.c.text))]


def test_a_success_replaces_a_failure_and_nothing_replaces_a_success(db):
    for status, text in (
        (Status.FAILED, None),
        (Status.OK, "first"),
        (Status.OK, "second"),
        (Status.FAILED, None),
    ):
        db.write([answer_row(Job(1, 0, 0), status, [], text=text)])
    assert texts(db) == ["first"]


def test_a_failed_grade_stores_no_score_even_if_it_is_handed_some(db):
    db.write([answer_row(Job(1, 0, 0), Status.OK, [], text="x")])
    grade = Grade(status=Status.FAILED, scores={"correct": 0})
    db.write(grade_rows(Job(1, 0, 0, list_runs(db)[0].checker.id), 1, grade))
    assert db.read(sa.select(tables.scores)) == []


def test_one_bad_row_does_not_take_other_threads_rows_with_it(db):
    with ThreadPoolExecutor(41) as threads:
        rows = [
            answer_row(Job(1, position, 0), Status.OK, [], text="x")
            for position in (*range(20), 999, *range(20, 40))
        ]
        writes = [threads.submit(db.write, [row]) for row in rows]
    assert [type(write.exception()) for write in writes if write.exception()] == [StorageError]
    assert len(texts(db)) == 40


@pytest.mark.parametrize("inputs", [Inputs, ReadAhead])
def test_a_unit_run_twice_buys_once(db, provider, inputs):
    place = job_runner(db, inputs(db))
    jobs = [Job(1, 3, 0), *(Job(1, 3, 0, member.id) for member in list_runs(db)[0].evaluators)]
    assert {place.do(unit).status for unit in jobs * 2} == {Status.OK}
    assert provider.sold == 3


def breaking(monkeypatch, kind, fault):
    """Have that task or evaluator raise whenever it is given a reply."""
    usual = kind.next_step

    def next_step(self, subject, replies):
        if replies:
            raise fault
        return usual(self, subject, replies)

    monkeypatch.setattr(kind, "next_step", next_step)


@pytest.mark.parametrize("fault", [KeyError("a bug"), SetupError("no compiler")])
@pytest.mark.parametrize("kind", [ChatTask, RubricJudge])
def test_a_reply_outlasts_a_fault_in_the_code_that_reads_it(db, provider, monkeypatch, kind, fault):
    place, jobs = job_runner(db), [Job(1, 0, 0), Job(1, 0, 0, list_runs(db)[0].judges[0].id)]
    if kind is RubricJudge:
        place.do(jobs.pop(0))
    with monkeypatch.context() as broken:
        breaking(broken, kind, fault)
        assert place.do(jobs[0]).status in (None, Status.FAILED)
    assert db.read(sa.select(tables.scores)) == []
    assert {place.do(unit).status for unit in jobs} == {Status.OK}
    assert provider.sold == 2


def test_a_reply_that_crashes_its_evaluator_twice_is_asked_for_again(db, provider, monkeypatch):
    place, grading = job_runner(db), Job(1, 0, 0, list_runs(db)[0].judges[0].id)
    place.do(Job(1, 0, 0))
    breaking(monkeypatch, RubricJudge, ValueError("not a number"))
    for sold in (2, 3):
        assert (place.do(grading).status, provider.sold) == (Status.FAILED, sold)


def test_a_kept_reply_is_still_known_to_have_been_cut_off(db, provider, monkeypatch):
    place, grading = job_runner(db), Job(1, 0, 0, list_runs(db)[0].judges[0].id)
    place.do(Job(1, 0, 0))
    provider.script = lambda _: Says('{"feedback": "So far', finish="length")
    breaking(monkeypatch, RubricJudge, SetupError("no compiler"))
    place.do(grading)
    assert [reply.cut_off for reply in Inputs(db).to_grade(grading).kept_replies] == [True]


def test_a_refused_key_halts_the_run_with_its_cause_and_blames_no_question(db, provider):
    provider.script = lambda _: error(401, "No such key")
    outcome = job_runner(db).do(Job(1, 0, 0))
    assert (outcome.halt, outcome.cause, texts(db)) == (Halt.RUN, "key refused", [])
    assert "refused the key. Check OPENROUTER_API_KEY" in outcome.message


def test_a_worker_from_before_a_resume_can_spend_nothing(db, provider):
    stale = job_runner(db)
    db.transact(lambda connection: ledger.open_epoch(connection, 1))
    assert stale.do(Job(1, 0, 0)).halt is Halt.STOPPING
    assert provider.requests == []


@pytest.mark.parametrize("lost", [Job(1, 0, 0), Job(1, 0, 0, 7)])
def test_a_lost_job_forfeits_nothing_of_its_questions_other_repeats_and_roles(db, lost):
    jobs = {Job(1, 0, repeat, evaluator) for repeat in (0, 1) for evaluator in (None, 7, 8)} | {Job(1, 1, 0)}
    epoch, now = list_runs(db)[0].batch.epoch, machine.now()
    for unit in jobs:
        charge = Charge(unit, "m", 1)
        db.transact(lambda connection, charge=charge: ledger.reserve(connection, 1, epoch, charge, now))
    ledger.forfeit(db, [lost])
    whose = sa.select(*tables.costs.c["run_id", "position", "repeat", "evaluator_id"])
    assert {Job(*row) for row in db.read(whose.filter_by(state="reserved"))} == jobs - {lost}


@pytest.mark.parametrize("seed", range(5))
def test_no_pattern_of_kills_takes_the_bill_past_the_cap(db, seed):
    """Sixteen calls in flight, each reserving a hundredth of the cap and billed when it is sent."""
    chance, worst, since = random.Random(seed), NANO // 100, machine.now()

    def simulate(connection):
        bill, clock, epoch, flying = 0, 0, 0, []
        while True:
            while len(flying) < 16:
                charge = Charge(Job(1, 0, 0), "m", worst)
                if ledger.reserve(connection, 1, epoch, charge, since) is not Reservation.GRANTED:
                    break
                cost = round(worst * min(1, chance.lognormvariate(-1.5, 0.8)))
                bill += cost
                heapq.heappush(flying, (clock + cost, charge.attempt, cost, charge))
            if not flying:
                return bill
            clock, _, cost, charge = heapq.heappop(flying)
            for _ in range(2):  # As when a commit's acknowledgement is lost.
                ledger.settle(
                    connection, 1, charge.values(CostState.SETTLED, Usage(cost_nano=cost), seconds=1)
                )
            if chance.random() < 0.005:
                ledger.open_epoch(connection, 1)
                epoch, flying = epoch + 1, []

    assert 0.5 * NANO < db.transact(simulate) <= NANO
