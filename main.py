"""Run a benchmark. The same as `markscheme run`."""

from markscheme.__main__ import main

if __name__ == "__main__":
    main("run")
