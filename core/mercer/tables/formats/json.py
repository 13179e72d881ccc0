"""JSON and JSON Lines."""

import re
from typing import Any

import orjson

from mercer.limits import limits, require_within
from mercer.tables.formats.unpacking import require_few_lines, unreadable
from mercer.tables.table import Table, header_of
from mercer.tables.values import as_table

_LARGE = 2**18
_ONE_LIST_OF_ROWS = re.compile(rb"\s*\[\s*[\[{]")


def read_json(content: bytes) -> Table:
    """A list of rows, an object of columns, or an object around one list of rows."""
    if (start := _ONE_LIST_OF_ROWS.match(content)) and len(content) > 3 * limits().max_rows:
        # Each row opens as the first does, and counting is much quicker than parsing.
        require_within("max_rows", content.count(start[0][-1:], start.end() - 1), "The file")
    try:
        value = orjson.loads(content)
    except orjson.JSONDecodeError as error:
        if _starts_with_a_whole_line(content) and not _ONE_LIST_OF_ROWS.match(content):
            return read_jsonl(content)
        raise unreadable("JSON", error, "Correct it, with null for a missing value") from error
    return as_table(_unwrapped(value), "The file")


def read_jsonl(content: bytes) -> Table:
    require_few_lines(content, shortest=2)
    if len(content) > _LARGE and (table := _typed_records(content)) is not None:
        return table
    if _ONE_LIST_OF_ROWS.match(content):
        return read_json(content)
    rows = []
    for number, line in enumerate(content.splitlines(), 1):
        try:
            if line.strip():
                rows.append(orjson.loads(line))
        except orjson.JSONDecodeError as error:
            reason = f"line {number:,}: {error.msg}"
            raise unreadable("JSON Lines", reason, "Put one JSON value on each line") from error
    return as_table(rows, "The file")


def _typed_records(content: bytes) -> Table | None:
    """Records whose columns each have one plain type, which Arrow parses several times faster."""
    import pyarrow as pa
    from pyarrow import json as arrow_json

    from mercer.tables.formats.arrow import from_frame

    try:
        start = content[: content.rfind(b"\n", 0, _LARGE // 8) + 1]
        schema = arrow_json.read_json(pa.BufferReader(start)).schema
        # Arrow would turn dates into timestamps, and a label must stay the text that it was.
        fields = [f.with_type(pa.string()) if pa.types.is_timestamp(f.type) else f for f in schema]
        options = arrow_json.ParseOptions(pa.schema(fields), unexpected_field_behavior="error")
        return from_frame(arrow_json.read_json(pa.BufferReader(content), parse_options=options))
    except pa.ArrowException:
        return None


def _starts_with_a_whole_line(content: bytes) -> bool:
    try:
        return isinstance(orjson.loads(content[: content.find(b"\n") + 1]), dict | list)
    except orjson.JSONDecodeError:
        return False


def _unwrapped(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        return _split_records(value["columns"], value["data"])
    lists = [part for part in value.values() if isinstance(part, list)]
    if len(lists) == 1 and lists[0] and isinstance(lists[0][0], dict | list):
        return lists[0]
    if value and all(isinstance(part, dict) for part in value.values()):
        return _indexed_records(value)
    return value if lists else [value]


def _split_records(names: list[Any], rows: list[Any]) -> Any:
    """pandas' orient="split"."""
    table = as_table(rows, "The file")
    if table.width != len(names):
        raise unreadable("JSON", "its `columns` and its `data` differ in width")
    return table.renamed(header_of(names))


def _indexed_records(columns: dict[str, dict[str, Any]]) -> Any:
    """pandas' default, columns that map row numbers to values, or its transpose."""
    if all(map(str.isdigit, columns)) and not all(map(str.isdigit, next(iter(columns.values())))):
        return list(columns.values())
    index = next(iter(columns.values())).keys()
    if any(column.keys() != index for column in columns.values()):
        raise unreadable("JSON", "it is an object of unlike objects", "Save a list of records")
    return {name: [column[row] for row in index] for name, column in columns.items()}
