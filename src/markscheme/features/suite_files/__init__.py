"""Suite files: markscheme's own, which docs/suites.md describes, and BENCHY's."""
