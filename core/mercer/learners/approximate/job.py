"""One approximate fit: its rows, and the features that its landmarks give them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mercer.arrays import Floats, Indices, Precision
from mercer.learners.approximate.features import Features
from mercer.learners.approximate.landmarks import Landmarks
from mercer.learners.base import Sample
from mercer.monitor import Monitor


@dataclass(frozen=True)
class Job:
    """The `rows` that take part, shuffled, with their weights and the candidate landmarks."""

    sample: Sample
    rows: Indices
    weights: Floats
    candidates: Indices
    monitor: Monitor

    @cached_property
    def landmarks(self) -> Landmarks:
        self.monitor.check()
        return Landmarks.among(self.sample, self.candidates)

    def features(self, precision: Precision) -> Features:
        return Features(self.sample, self.landmarks, self.rows, precision, self.monitor)

    def unshuffled(self, values: Floats) -> Floats:
        """Values for the `rows`, placed among those of the sample."""
        placed = np.zeros((len(self.sample), *values.shape[1:]))
        placed[self.rows] = values
        return placed
