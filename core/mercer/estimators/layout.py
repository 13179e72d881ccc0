"""An expansion in the order and with the signs of scikit-learn's fitted attributes."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array, csr_matrix, issparse
from sklearn import get_config

from mercer.arrays import Array, Floats, Matrix
from mercer.gram.linear import normals
from mercer.kernels import Precomputed
from mercer.learners.expansion import Expansion
from mercer.learners.one_vs_one import by_rival


class Layout:
    """Each attribute is worked out when it is first read, since most programs read none.

    Support vectors are grouped by class. With more than two classes, LIBSVM's decision for a pair
    is positive for its first class, which is the opposite of ours.
    """

    def __init__(self, expansion: Expansion, classes: int = 1) -> None:
        self.expansion, self.classes = expansion, classes
        self.sign = -1.0 if classes > 2 else 1.0

    @cached_property
    def support(self) -> Array:
        return self.expansion.indices[self._order].astype(np.int32)

    @cached_property
    def support_vectors(self) -> Any:
        if isinstance(self.expansion.kernel, Precomputed):
            return np.empty((0, 0))
        return self._like_the_rows(self.expansion.support.vectors[self._order])

    @cached_property
    def counts(self) -> Array:
        return np.bincount(self._by_rival[0], minlength=self.classes).astype(np.int32)

    @cached_property
    def dual_coefficients(self) -> Any:
        return self._like_the_rows(self.sign * self._by_rival[1][self._order].T)

    @cached_property
    def intercepts(self) -> Floats:
        return self.sign * self.expansion.intercepts

    @cached_property
    def normals(self) -> Any:
        """A linear kernel's weight vector for each output."""
        directions = normals(self.expansion.support.vectors, self.expansion.coefficients)
        return self._like_the_rows(self.sign * directions.T)

    @cached_property
    def _by_rival(self) -> tuple[Array, Floats]:
        coefficients = self.expansion.coefficients
        if self.classes > 1:
            return by_rival(coefficients, self.classes)
        return np.zeros(coefficients.shape[0], dtype=np.intp), csr_array(coefficients).toarray()

    @cached_property
    def _order(self) -> Array:
        return np.lexsort((self.expansion.indices, self._by_rival[0]))

    def _like_the_rows(self, matrix: Matrix) -> Any:
        """Sparse if the training rows were, in the interface that scikit-learn is set to."""
        expansion = self.expansion
        if isinstance(expansion.kernel, Precomputed) or not issparse(expansion.support.vectors):
            return matrix
        wants_arrays = get_config().get("sparse_interface") == "sparray"
        return csr_array(matrix) if wants_arrays else csr_matrix(matrix)
