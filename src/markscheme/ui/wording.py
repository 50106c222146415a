"""What the pages call each option, and the terminal's messages in those words."""

import re

LABELS = {
    "data_dir": "Questions",
    "answers": "Recorded answers",
    "student_model": "Students",
    "evaluator_models": "Judges",
    "student_prompt": "Student prompts",
    "evaluation_prompt": "Rubric",
    "max_cost": "Spending cap, in dollars",
    "reuse": "Reuse stored answers and grades",
    "resume": "Resume",
    "retry_rejected": "Try again what failed for good",
    "answer_field": "Answer columns",
    "model_field": "Column of who answered",
    "question_field": "Question column",
    "solution_field": "Solution column",
    "context_field": "More context columns",
    "options_field": "Options columns",
    "answer_numbers": "A correct option's number is",
    "missing_solutions": "Questions with no solution",
    "sample": "Random sample",
    "limit": "Only the first",
    "where": "Only where",
    "seed": "Seed",
    "skip_unreadable": "Leave out rows that cannot be read",
    "marking": "Mark by",
    "marks": "Marks for each question",
    "judges_per_answer": "Judges to each answer",
    "settle_with": "Model to settle unclear answers",
    "evaluator_max_tokens": "Most tokens in a grade",
    "label": "Label",
    "repeats": "Repeats",
    "temperature": "Temperatures",
    "reasoning_effort": "Reasoning efforts",
    "max_tokens": "Most tokens in a reply",
    "parallel_answers": "Requests at once",
    "timeout": "Seconds allowed for a call",
    "service_tier": "Service tier",
    "pilot": "Questions in a pilot",
    "gap": "Near enough to the best",
    "good_enough": "Good enough",
    "until_decided": "Stop buying for a beaten model",
    # These have a control only while an opened file sets them.
    "tier": "Tiers",
    "problem": "Problems",
    "mode": "Vera mode",
    "fix_attempts": "Attempts to fix",
    "technique": "Techniques",
    "max_turns": "Most turns",
    "check": "Free checks",
    "hosts": "Hosts",
    "stream": "Stream the replies",
    "app_version": "Your service's version",
    "parallel_evaluations": "Grades at once",
    "requests_per_minute": "Requests a minute",
    "retries": "Retries",
    "retry_wait": "Seconds before a retry",
}

_UPLOAD = re.compile(r"(?:[^\s'\"(]*[/\\])?web-app[/\\]uploads[/\\][0-9a-f]{12}([/\\])?")
_FLAG = re.compile(
    r"`markscheme [^`]*`|markscheme run .*"  # A whole command is meant for a terminal, and is left as it is.
    r"|(?P<verb>\b[Aa]dd )?(?<![\w-])--(?P<no>no-)?(?P<name>[a-z]+(?:-[a-z]+)*)"
    r"(?: (?P<value>none|scheme|prose|grounded|judge|skip|standard|from-[01]|\d+(?:\.\d+)?)\b"
    r"| [A-Z][A-Z,]+\b)?"
)
_PHRASES = {
    "`markscheme models` lists the names": "The box of models lists the names",
    "To run without a key, type `make demo`, or name": "To run without a key, name",
    ", from --export": ", among the “CSV files” on the Results page",
    "with --by accuracy": "by accuracy, under “Rank by”",
    r"; --resume --run (\d+) (--max-tokens)": r"; resuming run \1 on the Live page with \2",
    r"(and|;|with) --resume(?= [a-z])": r"\1 “Resume” on the Live page",
    "^a ": "A ",
}
"""Patterns for what no control's name can stand in for."""


def reworded(message: str) -> str:
    """With controls in place of flags, and the user's own names for the files that they uploaded."""
    for phrase, ours in _PHRASES.items():
        message = re.sub(phrase, ours, message)
    return _FLAG.sub(_control, _UPLOAD.sub(lambda found: "" if found[1] else "The upload", message))


def _control(found: re.Match[str]) -> str:
    if not (label := LABELS.get((found["name"] or "").replace("-", "_"))):
        return found[0]
    verb = {"add ": "use ", "Add ": "Use "}.get(found["verb"], "")
    value = "off" if found["no"] else found["value"]
    return f"{verb}“{label}: {value}”" if value else f"{verb}“{label}”"
