"""Report on the stored runs. The same as `markscheme analyze`."""

from markscheme.__main__ import main

if __name__ == "__main__":
    main("analyze")
