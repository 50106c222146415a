"""For `from database import Database` in a checkout. Elsewhere, `from markscheme import Database`."""

from markscheme import Database

__all__ = ["Database"]
