"""The schema of markscheme's own suite file, and how a suite is built from one."""
