"""Code suites: ask for a program, check it, and run its tests in the sandbox."""
