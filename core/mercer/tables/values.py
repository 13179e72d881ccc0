"""Tables, matrices and columns from values in memory: JSON, arrays and data frames."""

from collections.abc import Mapping, Sequence
from itertools import chain
from operator import itemgetter
from typing import Any, Literal, TypeAlias

import numpy as np
from scipy.sparse import csr_array, issparse

from mercer.arrays import Array, Floats
from mercer.errors import InvalidInput
from mercer.limits import require_within
from mercer.tables.blocks import number_block, require_finite
from mercer.tables.column import Column
from mercer.tables.scalars import column_of
from mercer.tables.spelling import quote
from mercer.tables.table import Table, header_of, require_size, table_of

Flat: TypeAlias = Literal["refuse", "row", "column"]
"""What a flat list of numbers is taken for."""

_ROW_TYPES = (list, tuple, np.ndarray)


def as_table(value: Any, field: str = "X", *, flat: Flat = "column") -> Table:
    """The table of a list of rows, records or strings, an array, a sparse matrix or a frame."""
    if isinstance(value, Table):
        table = value
    elif isinstance(value, np.ndarray):
        table = _from_array(value, field, flat)
    elif isinstance(value, list | tuple | range):
        table = _from_list(value, field, flat)
    else:
        table = _from_container(value, field, flat)
    if 0 in table.shape:
        lacking = "columns" if len(table) else "rows"
        raise InvalidInput("empty_input", f"{field} has no {lacking}. Send at least one.")
    return table


def as_matrix(value: Any, field: str) -> Floats:
    """A finite matrix. It is float32 if it was sent so, because its round-off is that type's."""
    table = as_table(value, field, flat="refuse")
    require_within("max_matrix_cells", len(table) * table.width, field)
    sent = table.matrix
    single = isinstance(sent, np.ndarray) and sent.dtype == np.float32
    matrix = np.asarray(sent) if single else number_block(table)
    require_finite(matrix, field, table.header if table.named else None)
    return matrix


def as_column(value: Any, field: str) -> Column:
    """The one column of a list, an array, a series or a table."""
    if isinstance(value, Column):
        return value
    if isinstance(value, np.ndarray) and value.ndim == 1 and len(value):
        return column_of(field, value)
    if isinstance(value, list) and value and not isinstance(value[0], (*_ROW_TYPES, Mapping)):
        return column_of(field, value)
    table = as_table(value, field)
    if table.width == 2 and table.names[0] == "Unnamed: 0":  # A series saved with its index.
        return table.column_at(1)
    if table.width != 1:
        raise InvalidInput(
            "wrong_width", f"{field} has {table.width:,} columns. Send one value for each row."
        )
    return (table if table.named else table.renamed((field,))).column_at(0)


def as_weights(value: Any, rows: int, field: str = "sample_weight") -> Floats:
    """A finite, non-negative weight for each of `rows`, not all of them zero."""
    weights = as_column(value, field).numbers()
    if len(weights) != rows:
        raise InvalidInput(
            "wrong_length",
            f"{field} has {len(weights):,} values, and X has {rows:,} rows. Send one for each.",
        )
    valid = np.isfinite(weights) & (weights >= 0)
    if not valid.all():
        row = int(valid.argmin())
        found = "missing" if np.isnan(weights[row]) else f"{weights[row]:g}"
        raise InvalidInput(
            "bad_weight", f"{field} is {found} in row {row + 1:,}. Send finite weights, 0 or more."
        )
    if not weights.any():
        raise InvalidInput("bad_weight", f"Every {field} is zero. Make some of them positive.")
    return weights


def _from_array(array: Array, field: str, flat: Flat) -> Table:
    if isinstance(array, np.ma.MaskedArray):
        return _from_list(array.tolist(), field, flat)
    array = np.asarray(array)
    numeric = array.dtype.kind in "fiu"
    if array.ndim == 1 and array.dtype.names:
        return _from_columns({name: array[name] for name in array.dtype.names}, field)
    if array.ndim == 1 and array.dtype.kind == "O":
        return _from_list(array.tolist(), field, flat)
    if array.ndim == 1:
        array = array[None, :] if numeric and _is_one_row(flat, field) else array[:, None]
    if array.ndim != 2:
        raise InvalidInput(
            "wrong_shape", f"{field} has {array.ndim} dimensions. Send rows × columns."
        )
    rows, width = array.shape
    require_size(rows, width, field)
    if numeric:
        return Table((rows, width), matrix=array)
    return table_of([column_of(str(at), array[:, at]) for at in range(width)], named=False)


def _is_one_row(flat: Flat, field: str) -> bool:
    if flat == "refuse":
        raise InvalidInput("wrong_shape", f"{field} is a flat list. Send a list of rows.")
    return flat == "row"


def _from_list(rows: Sequence[Any], field: str, flat: Flat) -> Table:
    if not rows:
        return Table((0, 0))
    require_within("max_rows", len(rows), field)
    if isinstance(rows[0], _ROW_TYPES):
        _require_all(rows, _ROW_TYPES, "a list", field)
        return _from_rows(rows, None, field)
    if isinstance(rows[0], Mapping):
        _require_all(rows, Mapping, "an object", field)
        return _from_records(rows, field)
    if not any(isinstance(value, str) for value in rows) and _is_one_row(flat, field):
        return _from_rows([rows], None, field)
    return table_of([column_of("0", rows)], named=False)


def _require_all(rows: Sequence[Any], types: Any, form: str, field: str) -> None:
    if all(issubclass(found, types) for found in set(map(type, rows))):
        return
    row = next(at for at, value in enumerate(rows) if not isinstance(value, types))
    raise InvalidInput(
        "ragged_rows",
        f"{field}[{row}] (row {row + 1:,}) is {quote(rows[row])}, but the first row is {form}. "
        "Send every row in one form.",
    )


def _from_rows(rows: Sequence[Sequence[Any]], header: tuple[str, ...] | None, field: str) -> Table:
    width = len(rows[0])
    if len(set(map(len, rows))) > 1:
        row = next(at for at, values in enumerate(rows) if len(values) != width)
        raise InvalidInput(
            "ragged_rows",
            f"{field}[{row}] (row {row + 1:,}) has {len(rows[row]):,} values, but the first row "
            f"has {width:,}. Give every row as many, with null for a missing value.",
        )
    require_size(len(rows), width, field)
    return Table((len(rows), width), header, _json_matrix(rows, width), json_rows=rows)


def _json_matrix(rows: Sequence[Sequence[Any]], width: int) -> Floats | None:
    """The rows as one block, if the first is all numbers and the rest can be read as numbers."""
    if not set(map(type, rows[0])) <= {int, float, np.float64}:
        return None
    try:
        values = np.fromiter(chain.from_iterable(rows), np.float64, len(rows) * width)
    except (TypeError, ValueError, OverflowError):
        return None
    return values.reshape(len(rows), width)


def _from_records(records: Sequence[Mapping[Any, Any]], field: str) -> Table:
    keys = tuple(dict.fromkeys(chain.from_iterable(records)) if len(records) > 1 else records[0])
    require_size(len(records), len(keys), field)
    rows: list[Sequence[Any]]
    if len(keys) > 1 and min(map(len, records)) == len(keys):
        rows = list(map(itemgetter(*keys), records))
    else:
        rows = [[record.get(key) for key in keys] for record in records]
    plain = set(map(type, keys)) == {str}
    return _from_rows(rows, keys if plain else header_of(keys), field)


def _from_container(value: Any, field: str, flat: Flat) -> Table:
    if issparse(value):
        return _from_sparse(value, field)
    if hasattr(value, "iloc"):
        return _from_pandas(value, field)
    if isinstance(value, Mapping) and all(isinstance(v, _ROW_TYPES) for v in value.values()):
        return _from_columns(value, field)
    if hasattr(value, "__arrow_c_stream__") and hasattr(value, "columns"):
        from mercer.tables.formats.arrow import from_frame

        return from_frame(value)
    if hasattr(value, "__array__"):
        return _from_array(np.asarray(value), field, flat)
    raise InvalidInput(
        "wrong_shape",
        f"{field} is {quote(value)}. Send a list of rows: lists of numbers, objects or strings.",
    )


def _from_columns(columns: Mapping[Any, Any], field: str) -> Table:
    lengths = {len(values) for values in columns.values()}
    if len(lengths) > 1:
        raise InvalidInput(
            "ragged_rows",
            f"The columns of {field} have from {min(lengths):,} to {max(lengths):,} values. "
            "Give every column as many, with null for a missing value.",
        )
    require_size(max(lengths, default=0), len(columns), field)
    return table_of(list(map(column_of, header_of(columns), columns.values())))


def _from_sparse(value: Any, field: str) -> Table:
    if value.ndim != 2 or value.dtype.kind not in "fiub":
        raise InvalidInput("wrong_shape", f"{field} must be a sparse matrix of real numbers.")
    require_within("max_rows", value.shape[0], field)
    require_within("max_width", value.shape[1], field)
    matrix = csr_array(value, dtype=np.float64)
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return Table(matrix.shape, matrix=matrix)


def _from_pandas(frame: Any, field: str) -> Table:
    if frame.ndim == 1:
        frame = frame.to_frame()
    require_size(len(frame), frame.shape[1], field)
    named = list(frame.columns) != list(range(frame.shape[1]))
    header = header_of(frame.columns)
    types = set(frame.dtypes)
    if len(types) == 1 and _is_plain_number(types.pop()):
        return Table(frame.shape, header if named else None, frame.to_numpy())
    arrays = [
        series.to_numpy()
        if _is_plain_number(series.dtype)
        else series.astype(object).where(series.notna(), None).to_numpy()
        for _, series in frame.items()
    ]
    return table_of(list(map(column_of, header, arrays)), named=named)


def _is_plain_number(dtype: object) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "fiu"
