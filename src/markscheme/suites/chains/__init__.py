"""Reading and generating tool-call suites."""
