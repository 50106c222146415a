"""Settings for a process with hundreds of threads. They save a busy run an eighth of its time.

They are global, so the Python API leaves them alone.
"""

import gc
import os
import sys


def before_imports() -> None:
    gc.set_threshold(50_000)  # Importing makes little garbage.
    # The arrays are small, and NumPy's idle threads would spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Threads give way at every read and write anyway; at 5 ms, hundreds keep waking only to ask.
    sys.setswitchinterval(0.1)


def before_work() -> None:
    gc.freeze()  # What the imports made lives for ever, so no collection need look at it.
    gc.set_threshold(3_000, 3, 3)
