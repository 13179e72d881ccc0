"""A many-class SVM's coefficients without their zeros: a row enters only its own class's pairs."""

import numpy as np
from scipy.sparse import coo_array

from mercer.arrays import Floats, Indices, Matrix
from mercer.learners.voting import pairs


def by_rival(coefficients: Matrix, classes: int) -> tuple[Indices, Floats]:
    """Each support vector's class, and its coefficient against each other class in turn."""
    cells = coo_array(coefficients, copy=True)
    cells.eliminate_zeros()
    first, second = pairs(classes)[cells.col].T
    is_second = cells.data > 0
    owners = np.zeros(cells.shape[0], dtype=np.intp)
    owners[cells.row] = np.where(is_second, second, first)
    compact = np.zeros((cells.shape[0], classes - 1))
    compact[cells.row, np.where(is_second, first, second - 1)] = cells.data
    return owners, compact
