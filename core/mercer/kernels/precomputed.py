"""A kernel that arrives as its values."""

from typing import Any, Literal, Self

import numpy as np
from scipy.sparse import csr_array

from mercer.arrays import Floats, Indices, Matrix, Precision
from mercer.errors import InvalidInput
from mercer.gram.base import Gram, tiles
from mercer.gram.linear import LinearGram
from mercer.gram.stored import StoredGram
from mercer.gram.vectors import as_dense
from mercer.kernels.base import Kernel
from mercer.limits import require_within
from mercer.rows import Rows

EXPECTED = "With the precomputed kernel, `X` is the kernel matrix among the training rows"
ASYMMETRY = 1e-5  # Relative to the diagonal: room for a matrix that was computed in float32.
TILE = 128


class Precomputed(Kernel):
    """`X` is the kernel matrix: train × train, then query × train."""

    type: Literal["precomputed"] = "precomputed"

    @property
    def is_mercer(self) -> bool:
        return False

    @property
    def reads_vectors(self) -> bool:
        return True

    @property
    def tolerates_scaling(self) -> bool:
        return False

    def resolve(self, rows: Rows, weights: Floats | None = None) -> Self:
        if rows.width != len(rows):
            raise InvalidInput(
                "invalid_gram",
                f"{EXPECTED}, so it must be square, but it is {len(rows)} × {rows.width}.",
            )
        require_within("max_matrix_cells", len(rows) ** 2, "The precomputed matrix")
        matrix = as_dense(rows.vectors)
        diagonal = np.abs(matrix.diagonal()).max(initial=0)
        if diagonal <= ASYMMETRY * np.abs(matrix[:TILE]).max(initial=0) > 0:
            raise InvalidInput(
                "invalid_gram",
                f"{EXPECTED}, but its diagonal is zero, as in a matrix of distances. "
                "Send similarities, such as exp(−γ·distance²).",
            )
        _require_symmetric(matrix, ASYMMETRY * diagonal)
        return self

    def gram(self, rows: Rows, precision: Precision = np.float64) -> Gram[Any]:
        return StoredGram(as_dense(rows.vectors))

    def support_rows(self, rows: Rows, indices: Indices) -> Rows:
        """Unit vectors: the dot product of a query's row with one picks out its kernel value."""
        parts = (np.ones(len(indices)), indices, np.arange(len(indices) + 1))
        return Rows(csr_array(parts, shape=(len(indices), rows.width)))

    def support_gram(self, support: Rows, precision: Precision) -> Gram[Any]:
        def values(queries: Rows) -> Matrix:
            if queries.width != support.width:
                raise InvalidInput(
                    "wrong_width",
                    f"With the precomputed kernel, each row of `X` holds the kernel values against "
                    f"all {support.width} training rows, but these rows have {queries.width}.",
                )
            return queries.vectors

        return LinearGram(support.vectors, values)


def _require_symmetric(matrix: Floats, tolerance: float) -> None:
    spans = tiles(len(matrix), TILE)
    for number, across in enumerate(spans):
        for down in spans[: number + 1]:
            gaps = matrix[across, down] - matrix[down, across].T
            if gaps.max() > tolerance or gaps.min() < -tolerance:
                row, column = np.unravel_index(np.abs(gaps).argmax(), gaps.shape)
                i, j = across.start + row, down.start + column
                raise InvalidInput(
                    "invalid_gram",
                    f"{EXPECTED}, so it must be symmetric, but row {i + 1}, column {j + 1} is "
                    f"{matrix[i, j]:g} and its mirror is {matrix[j, i]:g}.",
                )
