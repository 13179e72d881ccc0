"""Progress, cancellation and deadlines for long work."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence

from mercer.errors import Cancelled, InvalidInput


class Monitor:
    """Follows one piece of work, and the parts that it is split into, on any thread.

    The callbacks run many times a second, so they must be cheap.
    """

    def __init__(
        self,
        on_progress: Callable[[float], None] | None = None,
        should_stop: Callable[[], bool] | None = None,
        time_limit: float | None = None,
    ) -> None:
        self._on_progress = on_progress
        self._should_stop = should_stop
        self._deadline = math.inf if time_limit is None else time.monotonic() + time_limit
        self._parent: Monitor | None = None
        self._share = 1.0
        self._done = 0.0

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def check(self) -> None:
        """Raise if the work is cancelled or out of time."""
        if self._should_stop is not None and self._should_stop():
            raise Cancelled("cancelled", "The work was cancelled.")
        if self.seconds_left < 0:
            raise InvalidInput(
                "not_converged",
                "The fit did not finish within its time limit. Raise `time_limit`, lower `C`, "
                "scale the features, or use `approximate`, with fewer landmarks if it is set.",
            )

    def report(self, fraction: float) -> None:
        """Note that `fraction` of this work is done, then `check`. Progress never goes back."""
        if fraction > self._done:
            self._advance(fraction - self._done)
        self.check()

    def split(self, costs: Sequence[float]) -> list[Monitor]:
        """One monitor for each part of the work that is left, weighted by `costs`."""
        share_per_cost = (1 - self._done) / (sum(costs) or 1)
        return [self._part(cost * share_per_cost) for cost in costs]

    def within(self, time_limit: float | None) -> Monitor:
        """A monitor for all the work that is left, with a deadline no later than this one's."""
        part = self._part(1 - self._done)
        if time_limit is not None:
            part._deadline = min(self._deadline, time.monotonic() + time_limit)
        return part

    def _part(self, share: float) -> Monitor:
        part = Monitor(should_stop=self._should_stop)
        part._parent, part._share, part._deadline = self, share, self._deadline
        return part

    def _advance(self, amount: float) -> None:
        self._done += amount
        if self._parent is not None:
            self._parent._advance(amount * self._share)
        elif self._on_progress is not None:
            self._on_progress(min(self._done, 1.0))
