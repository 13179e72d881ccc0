"""Numbers and categories side by side, each category as one 0-or-1 coordinate per level."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from mercer.arrays import Floats, Indices, Matrix
from mercer.tables.blocks import require_room, stays_sparse
from mercer.tables.features import UNSEEN


def with_one_hot(numbers: Floats, codes: Sequence[Indices], starts: Indices, width: int) -> Matrix:
    """Category j of row i sets coordinate `starts[j] + codes[j][i]`, unless it is unseen."""
    rows, leading = numbers.shape
    levels = np.array(codes).T
    seen, coordinates = levels != UNSEEN, levels + starts
    if not stays_sparse(1, width, leading + len(codes)):
        require_room(rows, width)
        vectors = np.zeros((rows, width))
        vectors[:, :leading] = numbers
        vectors[seen.nonzero()[0], coordinates[seen]] = 1
        return vectors
    values = np.hstack([numbers, seen])
    indices = np.hstack([np.broadcast_to(np.arange(leading), numbers.shape), coordinates])
    filled = values != 0
    pointers = np.concatenate([[0], filled.sum(axis=1).cumsum()])
    return csr_array((values[filled], indices[filled], pointers), shape=(rows, width))
