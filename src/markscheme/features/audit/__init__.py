"""`markscheme audit`: test judges on planted answers."""
