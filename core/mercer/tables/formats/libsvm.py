"""LIBSVM text: a label and then index:value pairs on each line."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from mercer.arrays import Array, Floats, Indices
from mercer.errors import InvalidInput
from mercer.limits import require_within
from mercer.tables.column import Numbers
from mercer.tables.formats.unpacking import require_few_lines
from mercer.tables.spelling import quote
from mercer.tables.table import Table
from mercer.threads import spread

_BLOCK = 2**18
_REMARKS = re.compile(rb"#[^\n]*|qid:\S*")
_NUMBER = rb"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"
_LABEL, _PAIR = re.compile(_NUMBER), re.compile(rb"(\d+):(%s)" % _NUMBER)


@dataclass(frozen=True)
class _Lines:
    """Some lines' labels (NaN where there is none), their numbers of pairs, and the pairs."""

    labels: Floats
    counts: Indices
    indices: Floats
    values: Floats


def read_libsvm(content: bytes) -> Table:
    require_few_lines(content)
    if b"#" in content or b"q" in content:
        content = _REMARKS.sub(b"", content)
    blocks = spread(lambda bounds: _parse(content, *bounds), _blocks(content))
    labels, counts, indices, values = (
        np.concatenate([getattr(block, part) for block in blocks])
        for part in ("labels", "counts", "indices", "values")
    )
    if not len(labels):
        raise InvalidInput("empty_input", "The file is empty. Send at least one line.")
    require_within("max_rows", len(labels), "The file")
    base = int(indices.min(initial=1))
    width = int(indices.max(initial=1)) + 1 - base
    require_within("max_width", width, "The file")
    pointers = np.concatenate([[0], counts.cumsum()]).astype(np.int32)
    matrix = csr_array((values, indices.astype(np.int32) - base, pointers), (len(labels), width))
    if not matrix.has_canonical_format:
        matrix.sum_duplicates()
        if matrix.nnz < len(values):
            raise _first_fault(content, 0, len(content))
    column = None if np.isnan(labels).all() else Numbers("label", None, labels, whole=True)
    return Table(matrix.shape, matrix=matrix, labels=column, index_base=base)


def _blocks(content: bytes) -> list[tuple[int, int]]:
    """Spans of whole lines."""
    bounds: list[tuple[int, int]] = []
    start = 0
    while not bounds or start < len(content):
        end = content.find(b"\n", start + _BLOCK) + 1 or len(content)
        bounds.append((start, end))
        start = end
    return bounds


def _parse(content: bytes, start: int, end: int) -> _Lines:
    """Every token is read as a number. The characters on its two sides say what it is."""
    codes = np.frombuffer(b"\n" + content[start:end] + b"\n", np.uint8)
    inside = (codes > ord(" ")) & (codes != ord(":"))
    edges = np.flatnonzero(inside[1:] != inside[:-1]) + 1
    opens, closes = edges[::2], edges[1::2]
    is_index, is_value = codes[closes] == ord(":"), codes[opens - 1] == ord(":")
    following = np.searchsorted(opens, np.flatnonzero(codes == ord("\n")))
    firsts = np.unique(following[following < len(opens)])
    labelled = ~is_index[firsts]
    pairs = np.count_nonzero(codes == ord(":"))
    try:
        numbers = _numbers(codes[inside], closes - opens)
    except pa.ArrowInvalid as error:
        raise _first_fault(content, start, end) from error
    indices, values = numbers[is_index], numbers[is_value]
    well_formed = (
        len(indices) == len(values) == pairs
        and len(numbers) == 2 * pairs + labelled.sum()
        and not (is_index & is_value).any()
        and np.isfinite(numbers).all()
        and (indices == np.floor(np.abs(indices))).all()
    )
    if not well_formed:
        raise _first_fault(content, start, end)
    counts = np.diff(firsts, append=len(numbers)) // 2
    return _Lines(np.where(labelled, numbers[firsts], np.nan), counts, indices, values)


def _numbers(characters: Array, lengths: Indices) -> Floats:
    offsets = np.concatenate([[0], lengths.cumsum()]).astype(np.int64)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(characters)]
    tokens = pa.Array.from_buffers(pa.large_string(), len(lengths), buffers)
    return np.frombuffer(pc.cast(tokens, pa.float64()).buffers()[1], np.float64, len(lengths))


def _first_fault(content: bytes, start: int, end: int) -> InvalidInput:
    first_line = content.count(b"\n", 0, start) + 1
    for number, line in enumerate(content[start:end].split(b"\n"), first_line):
        if fault := _fault(line.split()):
            return InvalidInput("bad_token", f"Line {number:,} {fault}.")
    return InvalidInput("bad_token", f"A line from {first_line:,} on is not LIBSVM text.")


def _fault(tokens: list[bytes]) -> str | None:
    seen = set()
    for position, token in enumerate(tokens):
        if position == 0 and _LABEL.fullmatch(token) and np.isfinite(float(token)):
            continue
        pair = _PAIR.fullmatch(token)
        if not pair or not np.isfinite(float(pair[2])):
            return (
                f"holds {quote(token.decode(errors='replace'))}. Write a numeric label and then "
                "index:value pairs of finite numbers, leaving out the features that are zero"
            )
        if float(pair[1]) in seen:
            return f"has index {pair[1].decode()} twice. Give each index once"
        seen.add(float(pair[1]))
    return None
