"""Blocks of numbers: building them from columns, and naming the cell that spoils one."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from mercer.arrays import Floats, Matrix, Sparse
from mercer.errors import InvalidInput
from mercer.limits import require_within
from mercer.tables.spelling import quote
from mercer.tables.table import Table

WIDE = 500
"""Past this many coordinates, mostly empty rows are kept sparse."""

_DENSE_SHARE = 0.1


def stays_sparse(rows: int, width: int, filled: int) -> bool:
    return width > WIDE and filled < _DENSE_SHARE * rows * width


def is_wide_and_sparse(matrix: Matrix | None) -> bool:
    if matrix is None or isinstance(matrix, np.ndarray):
        return False
    return stays_sparse(matrix.shape[0], matrix.shape[1], matrix.nnz)


def sparse_block(table: Table, field: str) -> Sparse:
    """All of a table as finite CSR."""
    dense = table.matrix is None or isinstance(table.matrix, np.ndarray)
    matrix = csr_array(number_block(table)) if dense else table.matrix
    require_finite(matrix, field)
    return matrix


def number_block(table: Table) -> Floats:
    """All of a table as dense float64, with NaN for gaps. It may be the table's own memory."""
    if table.matrix is None:
        return side_by_side([column.numbers() for column in table.columns()], len(table))
    return densify(table.matrix)


def densify(matrix: Matrix) -> Floats:
    if isinstance(matrix, np.ndarray):
        return matrix.astype(np.float64, copy=False)
    require_room(*matrix.shape)
    dense: Floats = matrix.toarray()
    return dense


def side_by_side(columns: Sequence[Floats], rows: int) -> Floats:
    return np.array(columns, dtype=np.float64).reshape(len(columns), rows).T


def require_room(rows: int, width: int) -> None:
    require_within("max_memory_bytes", 8 * rows * width, "The table, as dense features,")


def require_finite(
    matrix: Matrix, field: str, names: Sequence[str] | None = None, *, gaps_allowed: bool = False
) -> None:
    """Refuse a matrix with an infinity or a gap, by the first such cell."""
    values = matrix if isinstance(matrix, np.ndarray) else matrix.data
    spoilt = np.isinf(values) if gaps_allowed else ~np.isfinite(values)
    if spoilt.any():
        row, column = _cell(matrix, int(spoilt.argmax()))
        fault = "missing or NaN" if np.isnan(matrix[row, column]) else "infinite"
        place = _cell_name(field, row, column, names)
        raise InvalidInput("not_finite", f"{place} is {fault}. Send a finite number there.")


def require_no_overflow(scaled: Floats, field: str, names: Sequence[str] | None) -> None:
    finite = np.isfinite(scaled)
    if not finite.all():
        place = _cell_name(field, *_cell(scaled, int(finite.argmin())), names)
        raise InvalidInput(
            "overflow",
            f"{place} is so far from the training values that it overflows when scaled. "
            "Check its unit.",
        )


def _cell_name(field: str, row: int, column: int, names: Sequence[str] | None) -> str:
    if names:
        return f"The cell in row {row + 1:,} of column {quote(names[column])} of {field}"
    return f"{field}[{row}][{column}] (row {row + 1:,}, column {column + 1:,})"


def _cell(matrix: Floats | Sparse, stored: int) -> tuple[int, int]:
    if isinstance(matrix, np.ndarray):
        return divmod(stored, int(matrix.shape[1]))
    return int(np.searchsorted(matrix.indptr, stored, "right")) - 1, int(matrix.indices[stored])
