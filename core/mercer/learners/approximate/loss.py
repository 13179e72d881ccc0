"""The hinge and ε-insensitive losses, with corners rounded for Newton's method."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mercer.arrays import Floats, Indices


@dataclass(frozen=True)
class Loss:
    """For each row, ℓ(f) = max over lower ≤ β ≤ upper of β(target − f) − ε|β| − β²/2·slope.

    The slope is the row's cost over `width`. At width 0 this is the exact SVM's loss. Otherwise it
    is quadratic for errors up to `width`, the *band*, and then rises as the exact loss does.
    """

    targets: Floats
    lower: Floats
    upper: Floats
    epsilon: float = 0.0
    width: float = 1.0

    @classmethod
    def hinge(cls, signs: Floats, costs: Floats) -> Loss:
        return cls(signs, np.minimum(signs * costs, 0), np.maximum(signs * costs, 0))

    @classmethod
    def tube(cls, targets: Floats, costs: Floats, epsilon: float) -> Loss:
        return cls(targets, -costs, costs, epsilon)

    def __len__(self) -> int:
        return len(self.targets)

    @cached_property
    def slopes(self) -> Floats:
        return np.maximum(self.upper, -self.lower) / self.width

    def take(self, rows: Indices | slice) -> Loss:
        return replace(
            self, targets=self.targets[rows], lower=self.lower[rows], upper=self.upper[rows]
        )

    def duals(self, outputs: Floats) -> Floats:
        """β = −ℓ′(f), which are the dual coefficients once f is optimal."""
        errors: Floats = self.targets - outputs
        if self.epsilon:
            errors -= errors.clip(-self.epsilon, self.epsilon)
        errors *= self.slopes
        np.clip(errors, self.lower, self.upper, out=errors)
        return errors

    def curvatures(self, duals: Floats) -> Floats:
        """ℓ″(f): the slope for rows in the band, and 0 for the rest."""
        return np.where(
            (self.lower < duals) & (duals < self.upper) & (duals != 0), self.slopes, 0.0
        )


@dataclass(frozen=True)
class Minimum:
    """The w and b that minimise ½‖w‖² + Σᵢ ℓᵢ(fᵢ), and the outputs fᵢ = ⟨w, φᵢ⟩ + b."""

    direction: Floats
    intercept: float
    outputs: Floats
    violation: float
