"""Readers of question files. Every format yields the same records."""
