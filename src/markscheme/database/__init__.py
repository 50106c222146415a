"""The only truth: every question, run, answer, evaluation and cost, on SQLite or PostgreSQL."""

from markscheme.database.core import Database

__all__ = ["Database"]
