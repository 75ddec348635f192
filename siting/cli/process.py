"""Most of a short job is importing libraries. A process of our own can do that more cheaply."""

import atexit
import gc
import os
import sys
from contextlib import suppress
from importlib.abc import MetaPathFinder
from typing import NoReturn

# pyarrow loads pandas only to recognise its types, and numba loads BLAS only to see
# whether it is there. Both work without.
_PROBED = ("pandas", "scipy.linalg")


def tune_process() -> None:
    """Spare it the collector's passes over the libraries, and BLAS threads that nothing uses."""
    gc.set_threshold(1_000_000)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def leave(code: int) -> NoReturn:
    """Exit without waiting for threads or taking the libraries apart."""
    atexit._run_exitfuncs()  # removes temporary folders
    for stream in sys.stdout, sys.stderr:
        with suppress(OSError):  # its reader may have gone
            stream.flush()
    os._exit(code)


def load_libraries() -> None:
    """Import those that every job needs, without what they only probe for.

    Code that does need pandas or BLAS imports them afterwards as usual.
    """
    sys.meta_path.insert(0, hider := _Hider())
    try:
        import numba.np.arraymath  # noqa: F401
        import pyarrow

        pyarrow.array([])  # it looks again for pandas when a table is turned into a DataFrame
    finally:
        sys.meta_path.remove(hider)


class _Hider(MetaPathFinder):
    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name in _PROBED:
            raise ModuleNotFoundError(name)
