"""What every suite shares: its options, its results, and how one call is timed.

A suite is a module with `run(options) -> Iterable[Result]`, listed in `__main__.SUITES`.
"""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TypeVar

import numpy as np

Value = TypeVar("Value")

MERCER = "Mercer"

_SLOW_SECONDS = 0.5
"""A call this long is timed once: warming up is a small part of it."""


@dataclass(frozen=True)
class Options:
    """The command line, as a suite sees it."""

    data: Path | None = None
    fashion: Path | None = None
    only: str = ""
    cap: float | None = None

    def wants(self, case: str) -> bool:
        return re.search(self.only, case) is not None

    def file(self, name: str) -> Path:
        """A file in the data folder."""
        if self.data is None or not (self.data / name).exists():
            raise SystemExit(f"This suite reads {name}. Give the folder that holds it as --data.")
        return self.data / name


@dataclass
class Timing:
    """One side's result. When `capped`, it was stopped after `seconds`."""

    seconds: float
    score: float | None = None
    capped: bool = False
    peak_bytes: int | None = None
    floor_seconds: float | None = None


@dataclass
class Result:
    """A row of the table titled `table`, with a timing for `MERCER` and for each peer."""

    table: str
    case: str
    timings: dict[str, Timing]

    @property
    def fastest_peer(self) -> Timing | None:
        peers = (timing for side, timing in self.timings.items() if side != MERCER)
        return min(peers, key=lambda timing: timing.seconds, default=None)

    @property
    def ratio(self) -> float | None:
        """How many times faster Mercer is than the fastest peer."""
        peer, ours = self.fastest_peer, self.timings.get(MERCER)
        return peer.seconds / ours.seconds if peer and ours else None


def best_of(work: Callable[[], Value], budget: float = 0.25) -> tuple[float, Value]:
    """The least seconds that `work` took, and its value.

    After a first run, which warms it up, it runs for `budget` seconds, unless it is too slow.
    """
    times: list[float] = []
    spent = 0.0
    while not times or (times[0] < max(budget, _SLOW_SECONDS) and spent < budget):
        start = time.perf_counter()
        value = work()
        times.append(time.perf_counter() - start)
        spent += times[-1] * (len(times) > 1)
    settle()
    return min(times), value


def settle() -> None:
    """Wait for this process's thread pools to stop spinning, so that they slow no one else."""
    for _ in range(100):
        before = time.process_time()
        time.sleep(0.01)
        if time.process_time() - before < 0.001:
            return


@cache
def gemm_rate() -> float:
    """Multiply-adds per second in a large float32 matrix product, on all cores."""
    left, right, out = np.ones((3, 2048, 2048), dtype=np.float32)
    seconds, _ = best_of(lambda: np.matmul(left, right, out=out), budget=0.6)
    return len(out) ** 3 / seconds
