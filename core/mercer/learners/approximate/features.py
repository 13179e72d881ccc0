"""Products with the matrix Φ of Nyström features, a tile of rows at a time."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from mercer import threads
from mercer.arrays import Floats, Indices, Precision
from mercer.gram.base import KEEP_FROM_COST, tiles
from mercer.learners.approximate.landmarks import Landmarks
from mercer.learners.base import Sample
from mercer.limits import limits
from mercer.monitor import Monitor

TILE_ROWS = 2048
_PANEL = 128


class Features:
    """Φ has a row φ(x) for each of `rows`. Weights may cover just the leading rows.

    Products with a vector whiten that vector, and so cost only the kernel values.
    """

    def __init__(
        self,
        sample: Sample,
        landmarks: Landmarks,
        rows: Indices,
        precision: Precision,
        monitor: Monitor,
    ) -> None:
        self.landmarks = landmarks
        self._rows = rows
        self._monitor = monitor
        self._gram = sample.gram(precision)
        self.precision = self._gram.precision
        self._whitening = landmarks.whitening.astype(self.precision, copy=False)
        self._landmark_targets = self._gram.subset(landmarks.indices)
        self._kept = self._all_values() if self._keeping_pays() else None

    def __len__(self) -> int:
        return len(self._rows)

    def outputs(self, direction: Floats, count: int | None = None) -> Floats:
        """Φ·direction, on the first `count` rows: a whole number of tiles, or all."""
        coefficients = self.landmarks.coefficients(direction)
        spans = tiles(count or len(self), TILE_ROWS)
        if (kept := self._kept) is not None:
            rounded = coefficients.astype(self.precision)
            parts = self._spread(lambda tile: kept[tile] @ rounded, spans)
        else:
            parts = self._spread(
                lambda targets: self._gram.apply(self.landmarks.indices, coefficients, targets),
                self._tile_targets[: len(spans)],
            )
        return np.concatenate(parts, dtype=np.float64)

    def combine(self, weights: Floats) -> Floats:
        """Φᵀ·weights. Rows of weight 0 cost nothing."""

        def part(places: Indices) -> Floats:
            if self._kept is not None:
                return np.asarray(self._kept[places].T @ weights[places].astype(self.precision))
            return self._gram.apply(self._rows[places], weights[places], self._landmark_targets)

        used = np.flatnonzero(weights.reshape(len(weights), -1).any(axis=1))
        total = self._sum(part, used, (len(self.landmarks), *weights.shape[1:]))
        return self.landmarks.whitening @ total

    def moments(
        self, weights: Floats, centre: Floats | None = None, progress: Monitor | None = None
    ) -> Floats:
        """Σᵢ weightᵢ·ψᵢψᵢᵀ for ψ = (φ − centre, 1). Rows of weight 0 cost nothing."""
        size = len(self.landmarks)

        def part(places: Indices) -> Floats:
            if progress is not None:
                progress.report(places[0] / len(weights))
            scaled = self._whiten(self._values(places))
            if centre is not None:
                scaled[:size] -= centre[:, None].astype(self.precision)
            scaled *= np.sqrt(np.abs(weights[places])).astype(self.precision)
            return scaled @ scaled.T

        total = self._sum(part, np.flatnonzero(weights > 0), (size + 1, size + 1))
        if weights.min() < 0:
            total -= self._sum(part, np.flatnonzero(weights < 0), total.shape)
        return total

    def matrix(self) -> Floats:
        """Φ itself, for rows that are few."""
        spans = tiles(len(self), TILE_ROWS // 4)
        return np.vstack(self._spread(lambda span: self._whiten(self._values(span))[:-1].T, spans))

    def roundoff(self, direction: Floats) -> float:
        """About how far rounding moves the `outputs` of `direction`."""
        length = float(np.linalg.norm(self.landmarks.coefficients(direction)))
        return float(np.finfo(self.precision).epsneg) * self.landmarks.magnitude * length

    def _values(self, places: Indices | slice) -> Floats:
        if self._kept is not None:
            return self._kept[places]
        return self._gram.block(self._rows[places], self._landmark_targets)

    def _whiten(self, values: Floats) -> Floats:
        """A column (φ, 1) for each row of kernel values. Panels skip the triangle of zeros."""
        size = len(self.landmarks)
        whitened = np.empty((size + 1, len(values)), self.precision)
        for start in range(0, size, _PANEL):
            stop = min(start + _PANEL, size)
            panel = self._whitening[start:stop, :stop]
            np.matmul(panel, values[:, :stop].T, out=whitened[start:stop])
        whitened[size] = 1
        return whitened

    @cached_property
    def _tile_targets(self) -> list[Any]:
        return self._spread(
            lambda tile: self._gram.subset(self._rows[tile]), tiles(len(self), TILE_ROWS)
        )

    def _keeping_pays(self) -> bool:
        # Fits that run side by side, as folds and class pairs do, share the budget.
        budget = limits().kernel_cache_bytes * threads.available() // threads.cores()
        size = len(self) * len(self.landmarks) * np.dtype(self.precision).itemsize
        return self._gram.cost >= KEEP_FROM_COST and size <= budget

    def _all_values(self) -> Floats:
        values = np.empty((len(self), len(self.landmarks)), self.precision)

        def fill(tile: slice) -> None:
            values[tile] = self._gram.block(self._rows[tile], self._landmark_targets)

        self._spread(fill, tiles(len(self), TILE_ROWS))
        return values

    def _sum(
        self, part: Callable[[Indices], Floats], places: Indices, shape: tuple[int, ...]
    ) -> Floats:
        """The sum of `part` over tiles of `places`, with one running total for each thread."""

        def add_up(share: int) -> Floats:
            total = np.zeros(shape)
            for tile in spans[share::shares]:
                self._monitor.check()
                total += part(places[tile])
            return total

        shares = min(threads.available(), 1 + len(places) // _PANEL)
        spans = tiles(len(places), min(TILE_ROWS, 1 + len(places) // shares))
        first, *others = threads.spread(add_up, range(shares))
        for other in others:
            first += other
        return first

    def _spread(self, work: Callable[[Any], Any], items: list[Any]) -> list[Any]:
        def checked(item: Any) -> Any:
            self._monitor.check()
            return work(item)

        return threads.spread(checked, items)
