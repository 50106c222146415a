"""Start, resume and stop runs, and feed their owed work to an engine."""
