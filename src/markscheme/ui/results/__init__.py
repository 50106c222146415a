"""The parts of the Results page: what it finds, its tabs and its downloads."""
