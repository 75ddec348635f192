"""Compiling kernels with numba, and running them on every core."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])
Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

BLOCK_ROWS = 1 << 15


def kernel(function: Function) -> Function:
    """Compile on first use, cached on disk, releasing the GIL.

    A kernel may call only kernels of its own file: numba's cache misses changes to any other.
    """
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # neither the package nor the user's cache folder can be written
        return cast(Function, numba.njit(**options)(function))


def thread_count() -> int:
    return int(os.environ.get("NUMBA_NUM_THREADS", vars(numba.config)["NUMBA_NUM_THREADS"]))


def in_threads(work: Callable[[Item], Outcome], items: Iterable[Item]) -> list[Outcome]:
    """`work` on each item, in order. Items are independent, so threads change no result."""
    items = list(items)
    if len(items) < 2:
        return [work(item) for item in items]
    pool = ThreadPoolExecutor(thread_count())
    try:
        return list(pool.map(work, items))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C must not wait for the queue


def in_blocks(work: Callable[[slice], Outcome], rows: int, size: int = BLOCK_ROWS) -> list[Outcome]:
    """`work` on consecutive slices of `rows`, whose edges do not depend on the thread count."""
    return in_threads(work, (slice(at, min(at + size, rows)) for at in range(0, rows, size)))


@contextmanager
def on_first_compile(announce: Callable[[], None]) -> Iterator[None]:
    """Call `announce` once, if a kernel has to be compiled."""

    class Listener(event.Listener):
        announced = False

        def on_start(self, _: event.Event) -> None:
            if not self.announced:
                self.announced = True
                announce()

        def on_end(self, _: event.Event) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield
