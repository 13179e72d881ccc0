"""Arrow's tables as ours: Parquet files, and frames such as Polars'."""

from typing import Any

import numpy as np
import pyarrow as pa

from mercer.arrays import Array, Floats, Indices
from mercer.limits import require_within
from mercer.tables.column import Column, Numbers
from mercer.tables.formats.unpacking import unreadable
from mercer.tables.scalars import Unusable, column_of
from mercer.tables.table import Table, header_of, require_size, table_of

_FEW_ROWS = 64


def read_parquet(content: bytes) -> Table:
    from pyarrow.parquet import ParquetFile

    try:
        file = ParquetFile(pa.BufferReader(content))
        facts = file.metadata
        require_size(facts.num_rows, facts.num_columns, "The file")
        inflated = sum(facts.row_group(at).total_byte_size for at in range(facts.num_row_groups))
        require_within("max_body_bytes", inflated, "The file")
        # As dictionaries, repeated strings take no more room than they do in the file.
        texts = [column.path for column in file.schema if column.physical_type == "BYTE_ARRAY"]
        file = ParquetFile(pa.BufferReader(content), metadata=facts, read_dictionary=texts)
        return from_frame(file.read())
    except (pa.ArrowException, OSError, OverflowError, UnicodeDecodeError) as error:
        raise unreadable("Parquet", error) from error


def from_frame(frame: Any) -> Table:
    table = frame if isinstance(frame, pa.Table) else pa.table(frame)
    require_size(table.num_rows, table.num_columns, "The table")
    pairs = zip(header_of(table.column_names), table.columns, strict=True)
    columns = [_column(*pair) for pair in pairs if not pair[0].startswith("__index_level_")]
    types = set(table.schema.types)
    if types == {pa.float32()} and columns:
        names = tuple(column.name for column in columns)
        matrix = np.array([column.numbers() for column in columns], dtype=np.float32).T
        return Table((len(matrix), len(names)), names, matrix)
    return table_of(columns)


def _column(name: str, array: pa.ChunkedArray) -> Column:
    kind = array.type
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        return Numbers(name, None, to_floats(array))
    if pa.types.is_integer(kind):
        if array.null_count:
            return Numbers(name, None, to_floats(array), whole=True)
        return Numbers(name, None, _to_numpy(array))
    if pa.types.is_null(kind):
        return Numbers(name, None, np.full(len(array), np.nan))
    if pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType):
        return Unusable(name, None, len(array), "Each value")
    if pa.types.is_timestamp(kind):
        array = array.cast(pa.timestamp("us"), safe=False)
    values, codes = _distinct(array)
    return column_of(name, values).take(codes)


def to_floats(array: pa.ChunkedArray) -> Floats:
    """Numbers as float64, with NaN for nulls."""
    return _to_numpy(array if array.type == pa.float64() else array.cast(pa.float64(), safe=False))


def _to_numpy(array: pa.ChunkedArray, null: float = np.nan) -> Array:
    """Read from the buffers, because Arrow's own conversion first imports pandas."""
    kind = "f" if pa.types.is_floating(array.type) else str(array.type)[0]
    width = array.type.byte_width
    # Arrow's pool has pages at hand that the parser has just freed, and new ones cost more.
    values = np.frombuffer(pa.allocate_buffer(len(array) * width), f"{kind}{width}")
    start = 0
    for chunk in filter(len, array.chunks):
        validity, data = chunk.buffers()
        part, stop = values[start : start + len(chunk)], chunk.offset + len(chunk)
        part[:] = np.frombuffer(data, values.dtype, stop)[chunk.offset :]
        if chunk.null_count:
            valid = np.unpackbits(np.frombuffer(validity, np.uint8), bitorder="little")
            part[valid[chunk.offset : stop] == 0] = null
        start += len(chunk)
    return values


def distinct_texts(array: pa.ChunkedArray) -> tuple[list[str], Indices]:
    """Strings, and each row's place among them. Only of many rows are they made distinct."""
    if len(array) <= _FEW_ROWS:
        return array.to_pylist(), np.arange(len(array))
    return _distinct(array)


def _distinct(array: pa.ChunkedArray) -> tuple[list[Any], Indices]:
    if not len(array):
        return [], np.zeros(0, dtype=np.intp)
    encoded = array.dictionary_encode().combine_chunks()
    values, indices = encoded.dictionary.to_pylist(), encoded.indices
    codes = _to_numpy(pa.chunked_array([indices.cast(pa.int64())]), null=len(values))
    return [*values, None] if indices.null_count else values, codes
