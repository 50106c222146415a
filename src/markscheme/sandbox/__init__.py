"""Compilers, interpreters and the sandbox in which model-written code runs."""
