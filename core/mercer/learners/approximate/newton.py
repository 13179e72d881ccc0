"""A linear SVM on Nyström features, by Newton's method in the primal.

Minimise ½‖w‖² + Σᵢ ℓᵢ(⟨w, φᵢ⟩ + b). The objective is piecewise quadratic, and only the rows in the
loss's band enter its Hessian, so a step costs one pass over the kernel values and little else.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.optimize import brentq

from mercer.arrays import Floats, Precision
from mercer.errors import InvalidInput
from mercer.learners.approximate.features import TILE_ROWS, Features
from mercer.learners.approximate.loss import Loss, Minimum
from mercer.learners.linear_systems import inverse_of
from mercer.monitor import Monitor

WIDTH = 0.1
"""The width of the band: in units of the margin, or of the target's standard deviation."""

_WIDTHS = (2.0, 0.5, WIDTH)
_GROWTH = 4
_ROUGH_TOL = 0.1
_MAX_STEPS = 500


def minimise(
    features_in: Callable[[Precision], Features], loss: Loss, tol: float, monitor: Monitor
) -> Minimum:
    """Solve on ever more of the rows, which are in random order, with an ever narrower band."""
    stages = _stages(len(loss))
    newton = _Newton(features_in(np.float32), tol)
    for (count, width), part in zip(stages, monitor.split([n for n, _ in stages]), strict=True):
        stage = replace(loss.take(slice(count)), width=width)
        goal = tol if (count, width) == stages[-1] else _ROUGH_TOL
        while (solution := newton.run(stage, goal, part)) is None:
            if newton.features.precision == np.float64:
                raise InvalidInput(
                    "not_converged",
                    "The approximate fit is too ill-conditioned to reach `tol`. "
                    "Lower `C`, scale the features, or raise `tol`.",
                )
            newton = _Newton(features_in(np.float64), tol, newton.point)
        part.report(1)
    assert solution is not None
    return solution


def _stages(rows: int) -> list[tuple[int, float]]:
    """The number of rows and the band's width at each stage."""
    counts = [rows]
    while (fewer := counts[0] // _GROWTH // TILE_ROWS * TILE_ROWS) > TILE_ROWS:
        counts.insert(0, fewer)
    length = max(len(counts), len(_WIDTHS))
    counts += [rows] * (length - len(counts))
    widths = [*_WIDTHS, *[WIDTH] * (length - len(_WIDTHS))]
    return list(zip(counts, widths, strict=True))


class _Newton:
    """The point (w, b), and the sums over rows that its gradient and Hessian need.

    The sums are corrected by the rows whose terms changed, which are soon very few.
    """

    def __init__(self, features: Features, tol: float, point: Floats | None = None) -> None:
        size = len(features.landmarks)
        self.features = features
        self.point = np.zeros(size + 1) if point is None else point
        self._tol = tol
        self._outputs: Floats = np.zeros(0)

    def run(self, loss: Loss, goal: float, monitor: Monitor) -> Minimum | None:
        """Step until the violation is within `goal`. None if rounding does not allow it."""
        self._start(loss)
        for steps in range(_MAX_STEPS):
            step = self._step(loss)
            if step is None:
                return None
            violation = self._move(loss, step)
            if self.features.roundoff(self.point[:-1]) > self._tol / 2:
                return None
            if violation <= goal:
                return Minimum(self.point[:-1], self.point[-1], self._outputs, violation)
            monitor.report(steps / (steps + 3))
        return None

    def _start(self, loss: Loss) -> None:
        size = len(self.point) - 1
        if len(self._outputs) != len(loss):
            self._outputs = self._outputs_of(self.point, len(loss))
        self._duals: Floats = np.zeros(len(loss))
        self._pull = np.zeros(size)
        self._curvatures: Floats = np.zeros(len(loss))
        # The intercept is free, but needs some curvature for when the band is empty.
        self._base = np.append(np.ones(size), 1e-4 * loss.slopes.mean())
        self._hessian = np.diag(self._base)

    def _step(self, loss: Loss) -> Floats | None:
        """−H⁻¹g, for g = (w − Φᵀβ, −Σβ) and H = I + Σᵢ ℓᵢ″·(φᵢ, 1)(φᵢ, 1)ᵀ."""
        duals = loss.duals(self._outputs)
        self._pull += self.features.combine(duals - self._duals)
        self._duals = duals
        self._update_hessian(loss.curvatures(duals))
        try:
            solve = inverse_of(self._hessian)
        except np.linalg.LinAlgError:
            return None
        return solve(np.append(self._pull - self.point[:-1], duals.sum()))

    def _update_hessian(self, curvatures: Floats) -> None:
        change: Floats = curvatures - self._curvatures
        if np.count_nonzero(change) >= np.count_nonzero(curvatures):
            self._hessian, change = np.diag(self._base), curvatures
        self._hessian += self.features.moments(change)
        self._curvatures = curvatures

    def _move(self, loss: Loss, step: Floats) -> float:
        """Go along `step` to the minimum, at most all the way, and return the violation before it.

        That is how far the whole step would move any output, or the duals in proportion.
        """
        shift = self._outputs_of(step, len(loss))
        change = loss.duals(self._outputs + shift) - self._duals
        length = self._step_length(loss, step, shift, change)
        self.point = self.point + length * step
        self._outputs += length * shift
        dual_shift = np.abs(change).sum() / (np.abs(self._duals).sum() or 1)
        return float(max(np.abs(shift).max(), dual_shift))

    def _step_length(self, loss: Loss, step: Floats, shift: Floats, change: Floats) -> float:
        # Duals are monotone along the step, so those that end where they began never move.
        moving = np.flatnonzero(change)
        at_start = self.point[:-1] @ step[:-1] - self._duals @ shift
        bend = step[:-1] @ step[:-1]
        loss, shift = loss.take(moving), shift[moving]
        outputs, duals = self._outputs[moving], self._duals[moving]

        def derivative(length: float) -> float:
            moved = loss.duals(outputs + length * shift) - duals
            return float(at_start + length * bend - moved @ shift)

        if at_start >= 0 or derivative(1) <= 0:
            return 1.0
        return float(brentq(derivative, 0, 1, xtol=1e-300, rtol=1e-4, disp=False))

    def _outputs_of(self, point: Floats, count: int) -> Floats:
        return np.asarray(self.features.outputs(point[:-1], count) + point[-1])
