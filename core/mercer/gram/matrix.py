"""Whole kernel matrices, and their products with weights, in threaded tiles."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from mercer import threads
from mercer.arrays import Floats, Precision
from mercer.errors import InvalidInput
from mercer.gram.base import Gram, tiles
from mercer.limits import require_within
from mercer.monitor import Monitor
from mercer.rows import Rows

SIDE = 448  # Whole panels, but no power of two: transposing that would thrash the cache.
HEIGHT = 192
TILE_WORK, SHORTEST_SIDE = 2e10, 32  # Dear values go in smaller tiles, so that work can be stopped.
SPARSE_SIDE = 4096  # Preparing sparse targets has a fixed cost that grows with their width.


def full_matrix(
    gram: Gram[Any],
    queries: Rows | None = None,
    monitor: Monitor | None = None,
    precision: Precision | None = None,
) -> Floats:
    """K among the sources, exactly symmetric, or with a row for each of `queries`."""
    height = gram.size if queries is None else len(queries)
    subject = f"A kernel matrix of {height:,} × {gram.size:,}"
    require_within("max_matrix_cells", height * gram.size, subject, "Send fewer rows")
    matrix = np.empty((height, gram.size), precision or gram.precision)
    sources, monitor = np.arange(gram.size), monitor or Monitor()
    side = min(SIDE, max(SHORTEST_SIDE, math.isqrt(int(TILE_WORK / (1 + gram.cost)))))

    def fill(span: slice) -> None:
        monitor.check()
        if queries is None:
            targets, reach = gram.subset(sources[span]), span.start
            corner = require_finite(gram.square(sources[span]))
            matrix[span, span] = np.where(np.tri(len(corner), dtype=bool), corner, corner.T)
        else:
            targets, reach = gram.prepare(queries.take(span)), gram.size
        for tile in tiles(reach, min(HEIGHT, side)):
            monitor.check()
            block = require_finite(gram.block(sources[tile], targets))
            matrix[span, tile] = block.T
            if queries is None:
                matrix[tile, span] = block

    threads.spread(fill, tiles(height, side)[::-1])
    if queries is None:
        np.fill_diagonal(matrix, gram.diagonal())
    return matrix


def evaluate(gram: Gram[Any], function: Callable[[Any], Floats], queries: Rows) -> Floats:
    """One of the Gram's functions at new rows."""
    is_dense = isinstance(queries.vectors, np.ndarray)
    step = SIDE if is_dense and gram.cost else SPARSE_SIDE
    if len(queries) <= step:
        return require_finite(function(gram.prepare(queries)))
    spans = tiles(len(queries), step)
    try:
        parts = threads.spread(lambda span: function(gram.prepare(queries.take(span))), spans)
    except InvalidInput:
        gram.prepare(queries)  # Raises the same error, with its row counted from the start.
        raise
    return require_finite(np.concatenate(parts))


def require_finite(values: Floats) -> Floats:
    if not np.isfinite(values).all():
        raise InvalidInput(
            "kernel_overflow",
            "The kernel's magnitude on these rows overflows float64. Check them for huge values, "
            "scale the features, or lower `gamma` or `degree`.",
        )
    return values
