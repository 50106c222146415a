"""The user's own application as the student: a Python function, a command, or an HTTP service."""
