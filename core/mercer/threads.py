"""The library's threads: one level of them, with BLAS held to one thread each."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

_state = threading.local()


def available() -> int:
    """How many threads the caller may spread over: one, if it is itself a part of spread work."""
    return 1 if getattr(_state, "spread", False) else _cores()


def spread(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`work` on each of `items`, started in order. The first failure stops the rest."""
    helpers = min(available(), len(items)) - 1
    if helpers < 1:
        return [work(item) for item in items]
    results: list[Any] = [None] * len(items)
    pending = list(enumerate(items))[::-1]

    def drain() -> None:
        _state.spread = True
        try:
            while (entry := _next(pending)) is not None:
                results[entry[0]] = work(entry[1])
        finally:
            pending.clear()
            _state.spread = False

    with serial_blas():
        futures = [_pool(os.getpid()).submit(drain) for _ in range(helpers)]
        try:
            drain()
        finally:
            # A helper that is busy with another caller's work is not worth waiting for.
            started = [future for future in futures if not future.cancel()]
            wait(started)
    for future in started:
        future.result()
    return results


def _next(pending: list[Item]) -> Item | None:
    try:
        return pending.pop()
    except IndexError:
        return None


class _BlasHold:
    """Counts the callers that want serial BLAS, because its thread count is process-wide."""

    def __init__(self) -> None:
        import scipy.linalg  # noqa: F401  (SciPy loads a BLAS of its own)

        self.controller = ThreadpoolController().select(user_api="blas")
        self.lock = threading.Lock()
        self.holders = 0
        self.limiter: Any = None


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread. Its own threads spin after each call, on cores that we need."""
    hold = _blas_hold()
    with hold.lock:
        if hold.holders == 0:
            hold.limiter = hold.controller.limit(limits=1)
        hold.holders += 1
    try:
        yield
    finally:
        with hold.lock:
            hold.holders -= 1
            if hold.holders == 0:
                hold.limiter.restore_original_limits()


@cache
def _blas_hold() -> _BlasHold:
    return _BlasHold()


@cache
def _cores() -> int:
    return int(cpu_count())


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool for each process, because a forked child inherits no threads."""
    return ThreadPoolExecutor(_cores() - 1, thread_name_prefix="mercer")
