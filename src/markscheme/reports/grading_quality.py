"""How far to trust the grading: the judges' report card, and what looks suspect."""

from markscheme.analysis import suspects
from markscheme.analysis.judges import JudgeCard, PanelCard, report_cards
from markscheme.analysis.tables import Analysis
from markscheme.analysis.verdict import runs_by_id
from markscheme.core.text import counted, dollars, shorten
from markscheme.reports.grid import Grid, figure, percent, with_range
from markscheme.reports.scores import shows_accuracy

_LISTED = 10
# Krippendorff's own thresholds for relying on a coding.
_CLOSE, _FAIR = 0.8, 0.667
_POOR_AGREEMENT, _MANY_FAILURES = 0.9, 0.05


def card_grids(analysis: Analysis) -> list[Grid]:
    cards = report_cards(analysis.results, analysis.summaries)
    return [_card_grid(card, is_alone=len(cards) == 1) for card in cards]


def _card_grid(card: PanelCard, *, is_alone: bool) -> Grid:
    rows = [
        [
            judge.evaluator,
            figure(judge.leniency, "+z.2f"),
            percent(judge.checker_agreement),
            figure(judge.self_preference.value if judge.self_preference else None, "+z.2f"),
            figure(judge.failure_rate, ".1%"),
            dollars(judge.cost_usd),
        ]
        for judge in card.judges
    ]
    return Grid(
        title="Judge report card" + ("" if is_alone else f", {runs_by_id(card.run_ids)}"),
        headers=["Judge", "Leniency", "Agrees with checker", "Self-preference", "Failed", "Spent"],
        rows=rows,
        notes=[*_on_agreement(card), *(note for judge in card.judges for note in _on_judge(judge))],
    )


def _on_agreement(card: PanelCard) -> list[str]:
    if len(card.judges) == 1:
        return ["With one judge, agreement and leniency cannot be measured."]
    if card.is_dealt_singly:
        return ["Agreement is not measured, since each answer has one judge; --judges-per-answer 2 would."]
    if (alpha := card.agreement) is None:
        return ["Agreement cannot be measured: the judges share no answers, or every grade is the same."]
    how = "closely" if alpha.value >= _CLOSE else "fairly well" if alpha.value >= _FAIR else "poorly"
    return [f"The judges agree {how}: alpha {with_range(alpha, 'z.2f')}, where 1 is full agreement."]


def _on_judge(judge: JudgeCard) -> list[str]:
    said = []
    if judge.checker_agreement and judge.checker_agreement.value < _POOR_AGREEMENT:
        said.append(
            f"{judge.evaluator} passed {counted(judge.passed_wrong, 'answer')} that the checker marks wrong, "
            f"and failed {judge.failed_right:,} that it marks right."
        )
    if (judge.failure_rate or 0) > _MANY_FAILURES:
        said.append(f"{judge.evaluator} gave no usable grade for {counted(judge.failed, 'answer')}.")
    if favour := judge.self_preference:
        is_clear = (favour.value if favour.low is None and favour.count > 5 else favour.low or 0) > 1e-9
        finding = "seems to favour" if is_clear else "shows no clear favour for"
        said.append(f"{judge.evaluator} {finding} its own answers: {with_range(favour, '+z.2f')} points.")
    elif judge.is_a_student:
        said.append(f"{judge.evaluator} grades itself. To measure any favour, add a student and a judge.")
    return said


def can_have_suspects(analysis: Analysis) -> bool:
    return any(results.checker for results in analysis.results) and shows_accuracy(analysis.summaries)


def suspect_grids(analysis: Analysis) -> list[Grid]:
    if not can_have_suspects(analysis):
        return []
    return [_references_grid(analysis), _disputes_grid(analysis)]


def _references_grid(analysis: Analysis) -> Grid:
    found = suspects.suspect_references(analysis.db, analysis.results)
    rows = [
        [
            *(suspect.question.name, shorten(suspect.question.text, 32)),
            f"{shorten(suspect.reference, 16)} ({suspect.reference_share:.0%})",
            f"{shorten(suspect.rival, 16)} ({suspect.rival_share:.0%})",
        ]
        for suspect in found[:_LISTED]
    ]
    if not found:
        notes = ["None found. It takes two answers that agree, from several students or --repeats."]
    else:
        example = f"markscheme runs answer {found[0].places[0].run_id} {found[0].question.name}"
        notes = ["A slip that the students share looks the same. Nothing was changed; to read one:", example]
        notes += _the_rest(len(found), "suspects.csv")
        if suspects.students_are_weak(analysis.results):
            notes.append("These students get most questions wrong, so this list may be mostly their slips.")
    return Grid(
        title="Suspect references",
        headers=["Question", "", "Reference (given by)", "Instead (given by)"],
        rows=rows,
        text_columns=(1, 2, 3),
        notes=notes,
    )


def _disputes_grid(analysis: Analysis) -> Grid:
    found = suspects.disputed_answers(analysis.db, analysis.results)
    rows = [
        [
            *(dispute.question.name, shorten(dispute.question.text, 48), str(dispute.place.run_id)),
            *(str(dispute.repeat), "right" if dispute.is_right else "wrong", figure(dispute.judged, ".1f")),
        ]
        for dispute in found[:_LISTED]
    ]
    has_both = any(results.judges and results.checker for results in analysis.results)
    return Grid(
        title="Where the judges and the checker disagree most",
        headers=["Question", "", "Run", "Repeat", "Checker", "Judges"],
        rows=rows,
        text_columns=(1,),
        notes=_the_rest(len(found), "disputes.csv") if found or not has_both else ["They agree throughout."],
    )


def _the_rest(count: int, file: str) -> list[str]:
    return [f"{count - _LISTED:,} more are in {file}, from --export."] if count > _LISTED else []
