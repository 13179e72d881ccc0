"""Runs each library in a process of its own, so that a runaway can be stopped."""

import multiprocessing
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from typing import Any, Self

import psutil

from benchmarks.harness import MERCER, Result, Timing, Value, best_of, settle


class Watch:
    """What a contender times its steps with. A step's name is the title of its table."""

    def __init__(self, pipe: Connection, side: str, budget: float) -> None:
        self._pipe, self._side, self._budget = pipe, side, budget

    def time(self, step: str, work: Callable[[], Value], side: str | None = None) -> Value:
        """Time `work`, for this contender's side unless another is named."""
        settle()
        self._pipe.send(("start", (step, side or self._side)))
        seconds, value = best_of(work, self._budget)
        self._pipe.send(("seconds", seconds))
        return value

    def score(self, value: float) -> None:
        """Give the test score of the steps since the last score."""
        self._pipe.send(("score", float(value)))

    def floor(self, seconds: float) -> None:
        """Give the least time that the last step could take on this machine."""
        self._pipe.send(("floor", seconds))


@dataclass(frozen=True)
class Contender:
    """`play(watch, *arguments)`, which must pickle. A side's fastest contender counts."""

    side: str
    play: Callable[..., None]
    arguments: tuple[Any, ...] = ()


@dataclass
class _Record:
    """The timings of one contender, by step and side, as they come in."""

    timings: dict[tuple[str, str], Timing] = field(default_factory=dict)
    running: Timing | None = None
    started: float = 0.0

    def note(self, kind: str, value: Any, cap: float) -> None:
        if kind == "start":
            self.running = self.timings[value] = Timing(cap, capped=True)
            self.started = time.monotonic()
        elif kind == "seconds" and self.running:
            self.running.seconds, self.running.capped = value, False
            self.running = None
        elif kind == "floor":
            next(reversed(self.timings.values())).floor_seconds = value
        elif kind == "score":
            for timing in self.timings.values():
                timing.score = value if timing.score is None else timing.score


class _Worker:
    def __init__(self, side: str, budget: float) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs, side, budget))
        self._process.start()
        theirs.close()

    @property
    def alive(self) -> bool:
        return self._process.is_alive()

    def play(self, contender: Contender, cap: float, memory: bool) -> _Record:
        record = _Record()
        self._pipe.send(contender)
        while True:
            if self._pipe.poll(0.02 if memory else 0.5):
                kind, value = self._pipe.recv()
                if kind == "failed":
                    print(f"  {contender.side} failed: {value}", file=sys.stderr)
                    record.timings = {k: t for k, t in record.timings.items() if not t.capped}
                if kind in ("done", "failed"):
                    return record
                record.note(kind, value, cap)
            elif record.running and time.monotonic() - record.started > cap:
                self.stop()
                return record
            elif record.running and memory:
                resident = psutil.Process(self._process.pid).memory_info().rss
                record.running.peak_bytes = max(record.running.peak_bytes or 0, resident)

    def stop(self) -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(self._process.pid)
            for member in [*process.children(recursive=True), process]:
                member.kill()
        self._process.join()


def _serve(pipe: Connection, side: str, budget: float) -> None:
    warnings.simplefilter("ignore")
    if side == MERCER:
        from mercer.warmup import warm_up

        warm_up()
    with suppress(EOFError):
        while True:
            contender = pipe.recv()
            try:
                contender.play(Watch(pipe, side, budget), *contender.arguments)
            except Exception as error:  # One side's refusal must not end a long run.
                pipe.send(("failed", f"{type(error).__name__}: {error}"))
            else:
                settle()
                pipe.send(("done", None))


class Arena:
    """Times contenders one at a time. A step is stopped after `cap` seconds."""

    def __init__(self, cap: float, budget: float = 0.25) -> None:
        self._cap, self._budget = cap, budget
        self._workers: dict[str, _Worker] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self._workers.values():
            if worker.alive:
                worker.stop()

    def compare(
        self, case: str, contenders: Sequence[Contender], *, memory: bool = False
    ) -> Iterator[Result]:
        """A result for each step. With `memory`, also the peak resident size of each process."""
        steps: dict[str, dict[str, Timing]] = {}
        settle()
        for contender in contenders:
            record = self._worker(contender.side).play(contender, self._cap, memory)
            for (step, side), timing in record.timings.items():
                best = steps.setdefault(step, {}).setdefault(side, timing)
                if timing.seconds < best.seconds:
                    steps[step][side] = timing
        for step, timings in steps.items():
            yield Result(step, case, timings)

    def _worker(self, side: str) -> _Worker:
        if side not in self._workers or not self._workers[side].alive:
            self._workers[side] = _Worker(side, self._budget)
        return self._workers[side]
