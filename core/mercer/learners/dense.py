"""The whole kernel matrix, for the learners that need all of it at once."""

import numpy as np

from mercer import threads
from mercer.arrays import Floats, Indices
from mercer.gram.matrix import require_finite
from mercer.learners.base import Sample
from mercer.limits import require_within
from mercer.monitor import Monitor

_TILE_CELLS = 2**18


def kernel_matrix(sample: Sample, rows: Indices, method: str, monitor: Monitor) -> Floats:
    """The float64 matrix among `rows`, or a refusal if `method` could not hold it."""
    subject, remedy = f"Exact {method} on {len(rows):,} rows", "Set `approximate`"
    require_within("max_matrix_cells", len(rows) ** 2, subject, remedy)
    require_within("max_memory_bytes", 12 * len(rows) ** 2, subject, remedy)
    gram = sample.gram(np.float64)
    targets = gram.subset(rows)
    matrix = np.empty((len(rows), len(rows)))
    height = max(64, _TILE_CELLS // len(rows))

    def fill(start: int) -> None:
        monitor.report(start / len(rows))
        matrix[start : start + height] = require_finite(
            gram.block(rows[start : start + height], targets)
        )

    threads.spread(fill, range(0, len(rows), height))
    return matrix
