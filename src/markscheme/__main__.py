"""Where every command starts. It imports next to nothing, so that an early Ctrl-C is already caught."""

import os
import sys
from types import FrameType

_INTERRUPTED = 130


def main(only: str | None = None) -> None:
    try:
        import signal

        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, _interrupt)
        from markscheme import cli

        cli.main(only)
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)


def _interrupt(_: int, frame: FrameType | None) -> None:
    """Inside an import, KeyboardInterrupt can be printed and ignored, or turned into another error."""
    while frame:
        if frame.f_code.co_filename == "<frozen importlib._bootstrap>":
            os._exit(_INTERRUPTED)
        frame = frame.f_back
    raise KeyboardInterrupt


if __name__ == "__main__":
    main()
