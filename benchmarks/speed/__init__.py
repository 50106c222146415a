"""markscheme's own cost on one machine, beside a bare thread pool and three other harnesses."""
