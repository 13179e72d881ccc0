"""The library's threads: never more at work than there are cores, with one BLAS thread each."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")


class _Crew:
    """The helper threads of one process, and the hold on BLAS, whose setting is process-wide."""

    def __init__(self) -> None:
        import scipy.linalg  # noqa: F401  (SciPy loads a BLAS of its own)

        self.pool = ThreadPoolExecutor(cores(), thread_name_prefix="mercer")
        self.lock = threading.Lock()
        self.idle = cores() - 1
        self.blas = ThreadpoolController().select(user_api="blas")
        self.blas_holders = 0
        self.blas_limiter: Any = None

    def hire(self, wanted: int) -> int:
        with self.lock:
            hired = max(0, min(wanted, self.idle))
            self.idle -= hired
        return hired

    def release(self, count: int = 1) -> None:
        with self.lock:
            self.idle += count

    def wait_for(self, futures: list[Future[None]]) -> None:
        """A thread that waits lends its core to whatever work the others spread meanwhile."""
        unstarted = sum(future.cancel() for future in futures)
        self.release(unstarted + 1)
        try:
            failures = [future.exception() for future in futures if not future.cancelled()]
        finally:
            self.release(-1)
        for failure in filter(None, failures):
            raise failure


@cache
def cores() -> int:
    return int(cpu_count())


def available() -> int:
    """How many threads `spread` would use now, the caller's included."""
    return 1 + max(0, _crew(os.getpid()).idle)


def spread(
    work: Callable[[Item], Result], items: Sequence[Item], costs: Sequence[float] | None = None
) -> list[Result]:
    """`work` on each of `items`, on idle cores. A failure stops the rest.

    They start in order, or with `costs` the dearest first, so that no long one is left to the end.
    """
    crew = _crew(os.getpid())
    helpers = crew.hire(len(items) - 1) if len(items) > 1 else 0
    if not helpers:
        return [work(item) for item in items]
    results: list[Any] = [None] * len(items)
    pending = list(range(len(items)))[::-1]
    if costs is not None:
        pending.sort(key=costs.__getitem__)

    def drain() -> None:
        try:
            while (index := _take(pending)) is not None:
                results[index] = work(items[index])
        finally:
            pending.clear()

    def help_out() -> None:
        try:
            drain()
        finally:
            crew.release()

    with serial_blas():
        futures = [crew.pool.submit(help_out) for _ in range(helpers)]
        try:
            drain()
        finally:
            crew.wait_for(futures)
    return results


@contextmanager
def holding(lock: Any) -> Iterator[None]:
    """Hold a lock. While it waits for that, a thread lends its core to the one that has it."""
    if not lock.acquire(blocking=False):
        crew = _crew(os.getpid())
        crew.release()
        try:
            lock.acquire()
        finally:
            crew.release(-1)
    try:
        yield
    finally:
        lock.release()


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread. Its own threads spin after each call, on cores that we need."""
    crew = _crew(os.getpid())
    with crew.lock:
        if crew.blas_holders == 0:
            crew.blas_limiter = crew.blas.limit(limits=1)
        crew.blas_holders += 1
    try:
        yield
    finally:
        with crew.lock:
            crew.blas_holders -= 1
            if crew.blas_holders == 0:
                crew.blas_limiter.restore_original_limits()


def _take(pending: list[int]) -> int | None:
    try:
        return pending.pop()
    except IndexError:
        return None


@cache
def _crew(process: int) -> _Crew:
    """One for each process, because a forked child inherits no threads."""
    return _Crew()
