"""Answers that the user already holds: from their files to a suite with a sheet for each model or pupil."""

from markscheme.questions.formats import FORMATS

ENDINGS = (*FORMATS, ".eval")
