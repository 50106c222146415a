"""The only truth: every question, run, answer, evaluation and cost. All the SQL is in this package."""

from sqlalchemy import Connection as Transaction

from markscheme.database.core import Database

__all__ = ["Database", "Transaction"]
