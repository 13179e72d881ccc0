"""Filling and scaling of number columns, in which a weight counts as that many rows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from mercer.arrays import Array, Floats, Indices, Mask, PlainData

Scale: TypeAlias = Literal["standard", "minmax", "none"]

_ROUND_OFF = 2 * np.finfo(np.float64).eps
_SAMPLE_CELLS, _SAMPLE_ROWS = 2**19, 1024


@dataclass(frozen=True)
class Scaling:
    """x ↦ (x − center) / spread, after gaps take `fill`. An infinite spread silences a column."""

    fill: Floats
    center: Floats
    spread: Floats
    gaps: Indices
    """How many gaps each column had when this was learnt."""

    @classmethod
    def learn(
        cls,
        block: Floats,
        weights: Floats | None,
        scale: Scale,
        *,
        unscaled: Mask | None = None,
        keep_constant: bool = False,
    ) -> Scaling:
        """From a block with NaN for gaps and no infinity. Rows of weight 0 take no part."""
        if weights is not None:
            if not weights.all():
                block, weights = block[weights > 0], weights[weights > 0]
            heaviest = weights.max()
            weights = None if weights.min() == heaviest else weights / heaviest
        missing = np.isnan(block)
        width = block.shape[1]
        fill = _sampled_medians(block, weights)
        gaps = np.zeros(width, dtype=np.intp)
        if missing.any():
            gaps = missing.sum(axis=0)
            fill[gaps > 0] = _medians(block[:, gaps > 0], weights)
            block = np.where(missing, fill, block)
        if scale == "none":
            return cls(fill, np.zeros(width), np.ones(width), gaps)
        center, spread, constant = _center_and_spread(block, weights, scale)
        if unscaled is not None:
            center[unscaled], spread[unscaled] = 0, 1
        spread[constant] = 1 if keep_constant else np.inf
        return cls(fill, center, spread, gaps)

    def apply(self, block: Floats) -> Floats:
        """The scaled block, in row order. Gaps, infinities and overflows come out not finite."""
        with np.errstate(all="ignore"):
            scaled: Floats = np.subtract(block, self.center, order="C")
            scaled /= self.spread
        return scaled

    def to_data(self) -> PlainData:
        return {"fill": self.fill, "center": self.center, "spread": self.spread, "gaps": self.gaps}

    @classmethod
    def from_data(cls, data: PlainData) -> Scaling:
        return cls(data["fill"], data["center"], data["spread"], data["gaps"])


def _center_and_spread(
    block: Floats, weights: Floats | None, scale: Scale
) -> tuple[Floats, Floats, Mask]:
    low, high = block.min(axis=0) / 2, block.max(axis=0) / 2
    middle, reach = high + low, high - low
    constant = reach <= _ROUND_OFF * np.abs(middle)
    reach[constant] = 1
    if scale == "minmax":
        return middle, reach, constant
    # Moments are taken on [−1, 1], where no offset cancels and no square overflows.
    unit = np.subtract(block, middle, order="C")  # So that any layout is summed alike.
    unit /= reach
    shares = np.full(len(block), 1 / len(block)) if weights is None else weights / weights.sum()
    mean = np.einsum("i,ij->j", shares, unit)
    unit -= mean
    variance = np.einsum("i,ij->j", shares, np.square(unit, out=unit))
    spread = reach * np.sqrt(variance)
    return middle + reach * mean, spread, constant | (spread == 0)


def _sampled_medians(block: Floats, weights: Floats | None) -> Floats:
    """Medians of evenly spaced rows. In a column with no gap they only serve a query's gaps."""
    step = -(-len(block) // max(_SAMPLE_ROWS, _SAMPLE_CELLS // max(block.shape[1], 1)))
    return _medians(block[::step], None if weights is None else weights[::step])


def _medians(block: Floats, weights: Floats | None) -> Floats:
    """The median of each column's numbers, and 0 for a column that has none."""
    lower: Array
    upper: Array
    if weights is None:
        ordered = np.sort(block, axis=0)
        if not np.isnan(ordered[-1]).any():
            return _midway(ordered[(len(block) - 1) // 2], ordered[len(block) // 2])
        counts = len(block) - np.isnan(ordered).sum(axis=0)
        lower, upper = (counts - 1) // 2, counts // 2
    else:
        order = np.argsort(block, axis=0)
        ordered = np.take_along_axis(block, order, axis=0)
        below = np.cumsum(np.where(np.isnan(ordered), 0, weights[order]), axis=0)
        half, slack = below[-1] / 2, below[-1] * 1e-12
        lower, upper = (below >= half - slack).argmax(axis=0), (below > half + slack).argmax(axis=0)
    columns = np.arange(block.shape[1])
    return np.nan_to_num(_midway(ordered[lower, columns], ordered[upper, columns]))


def _midway(low: Floats, high: Floats) -> Floats:
    return low / 2 + high / 2  # The sum could overflow.
