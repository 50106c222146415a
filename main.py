"""Run a benchmark. The same as `markscheme run`."""

from markscheme.cli import main

if __name__ == "__main__":
    main("run")
