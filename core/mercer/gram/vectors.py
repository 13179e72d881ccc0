"""What the Gram matrices of vector kernels share: their rows, formula and error model."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from mercer.arrays import Floats, Matrix, Precision, read_only
from mercer.errors import InvalidInput
from mercer.gram.base import Gram, Targets
from mercer.gram.formula import CHI_SQUARED, DOT, SQUARED_DISTANCE, Formula
from mercer.rows import Rows

EXPANSION_REACH = {np.float32: 300.0, np.float64: 1e4}  # The γ‖x‖² past which too much cancels.


class VectorGram(Gram[Targets]):
    """`norms` are the squared lengths of the sources, from the origin that the loops use."""

    def __init__(self, formula: Formula, width: int, norms: Floats, precision: Precision) -> None:
        self.formula = formula
        self.width = width
        self.norms = norms
        self.precision = precision
        self.size = len(norms)

    @property
    def expands(self) -> bool:
        """Whether ‖x − z‖² is taken as ‖x‖² + ‖z‖² − 2⟨x, z⟩, which is fast but can cancel."""
        return self.formula.measure == SQUARED_DISTANCE

    def diagonal(self) -> Floats:
        return self.formula.of(self.norms) if self.formula.measure == DOT else np.ones(self.size)

    def roundoff(self) -> Floats:
        formula, eps = self.formula, float(np.finfo(self.precision).eps)
        scaled = abs(formula.scale) * self.norms
        if formula.measure == DOT:
            lengths = (scaled + abs(formula.offset)) ** (formula.degree / 2)
            return np.asarray(eps * formula.degree * lengths * lengths.max(initial=0))
        if self.expands:
            return np.asarray(eps * (1 + np.minimum(scaled, EXPANSION_REACH[self.precision])))
        if self.precision is np.float64:  # Differences of the rows as given lose nothing.
            return np.full(self.size, eps)
        power = 0.5 if formula.measure == SQUARED_DISTANCE else 1.0
        return np.asarray(eps * (1 + abs(formula.scale) ** power * np.sqrt(self.norms)))

    def admit(self, queries: Rows) -> Matrix:
        """The vectors of new rows, once they are known to suit this kernel."""
        require_width(queries, self.width)
        if self.formula.measure == CHI_SQUARED:
            require_nonnegative(queries.vectors)
        return queries.vectors


def require_width(queries: Rows, width: int) -> None:
    if queries.width != width:
        raise InvalidInput(
            "wrong_width",
            f"The rows have {queries.width} features, but the kernel compares them with rows of "
            f"{width}. Send {width} values in each row.",
        )


def require_nonnegative(vectors: Matrix) -> None:
    if vectors.size and vectors.min() < 0:
        rows, columns = (vectors < 0).nonzero()
        raise InvalidInput(
            "negative_feature",
            f"The chi2 kernel needs features that are not negative, but row {rows[0] + 1}, "
            f"column {columns[0] + 1} is {vectors[rows[0], columns[0]]:g}. Send counts or "
            "frequencies, unscaled, or use the rbf or laplacian kernel.",
        )


def as_dense(vectors: Matrix) -> Floats:
    """Contiguous, read-only float64."""
    dense = vectors if isinstance(vectors, np.ndarray) else vectors.toarray()
    return read_only(dense.astype(np.float64, copy=False))


def as_sparse(vectors: Matrix) -> csr_array:
    """CSR in float64, with no cell listed twice."""
    sparse = csr_array(vectors, dtype=np.float64)
    if not sparse.has_canonical_format:
        sparse = sparse.copy()
        sparse.sum_duplicates()
    return sparse


def representatives(vectors: Any) -> Any:
    """Up to 64 evenly spaced rows: enough to find a centre."""
    return vectors[:: 1 + vectors.shape[0] // 64]
