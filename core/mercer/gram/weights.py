"""Weights on the sources, in the one form that the compiled loops read."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from mercer.arrays import Floats, Indices, Matrix
from mercer.jit import compiled


class Weights(NamedTuple):
    """Source j adds `values[k]` times its kernel value to output `columns[k]`.

    k runs from `starts[j]` to `starts[j + 1]`, as in a CSR matrix.
    """

    values: Floats
    columns: Indices
    starts: Indices
    outputs: int

    @classmethod
    def of(cls, weights: Matrix) -> Weights:
        if not isinstance(weights, np.ndarray):
            return cls(
                np.array(weights.data, np.float64),
                weights.indices.astype(np.intp),
                weights.indptr.astype(np.intp),
                weights.shape[1],
            )
        outputs = 1 if weights.ndim == 1 else weights.shape[1]
        values = np.array(weights, np.float64, order="C").ravel()
        if outputs == 1:
            return cls(values, np.zeros(len(values), np.intp), np.arange(len(values) + 1), 1)
        columns = np.tile(np.arange(outputs), len(weights))
        return cls(values, columns, np.arange(len(weights) + 1) * outputs, outputs)


@compiled
def accumulate(block: Floats, first: int, weights: Weights, totals: Floats) -> None:
    """Add to `totals` the weighted rows of a block, whose first row is source `first`."""
    for row in range(len(block)):
        values = block[row]
        for k in range(weights.starts[first + row], weights.starts[first + row + 1]):
            total, weight = totals[weights.columns[k]], weights.values[k]
            for target in range(len(total)):
                total[target] += weight * values[target]
