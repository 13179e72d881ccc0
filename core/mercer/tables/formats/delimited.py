"""CSV and TSV. The first rows decide the layout, and Arrow parses the rest."""

import csv
import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from mercer.errors import InvalidInput, Notice
from mercer.limits import require_within
from mercer.tables.column import Cells, Column, Numbers
from mercer.tables.formats import dialect
from mercer.tables.formats.arrow import distinct_texts, to_floats
from mercer.tables.formats.heading import HEAD_ROWS, Row, blank_rows_notice, find_heading
from mercer.tables.formats.unpacking import require_few_lines, unreadable
from mercer.tables.numerals import Mark, shown_mark
from mercer.tables.scalars import require_short
from mercer.tables.spelling import quote
from mercer.tables.table import Table, require_size
from mercer.threads import spread

_BLOCK = 2**18
_LONG_COLUMN = 2**15
_DISTINCT_STRINGS = pa.dictionary(pa.int32(), pa.string())
_LINE = re.compile(rb"[^\r\n][^\n]*\n?")
_SEPARATOR_LINE = re.compile(rb"sep=([\t;|,])\r?\n")
_USUAL_GAPS = ("", "NA", "N/A", "n/a", "NaN", "nan", "null", "NULL", "?", "#N/A")
_GAPS = [*_USUAL_GAPS, *(f" {gap}" for gap in _USUAL_GAPS)]
_WHOLE = r"[+-]?(?:0|[1-9]\d{0,11})"
_PLAIN = {
    mark: re.compile(rf"(?:(?:{number}|{'|'.join(map(re.escape, _USUAL_GAPS))})\n)*+", re.ASCII)
    for mark, number in {
        None: _WHOLE,
        ".": rf"{_WHOLE}(?=\n)|[+-]?\d*+(?:\.\d++(?:[eE][+-]?\d++)?|(?<=\d)[eE][+-]?\d++)",
        ",": rf"{_WHOLE}(?=\n)|[+-]?\d*+,\d++(?:[eE][+-]?\d++)?",
    }.items()
}


def read_csv(content: bytes) -> Table:
    return _read(content, "\t;|,")


def read_tsv(content: bytes) -> Table:
    """Commas in the text of one column are no delimiter, unless every line has as many."""
    lines = dialect.first_lines(content)
    regular = [mark for mark in ";|," if len({line.count(mark) for line in lines}) == 1]
    return _read(content, "".join(["\t", *regular]) if len(lines) > 2 else "\t")


def _read(content: bytes, candidates: str) -> Table:
    if declared := _SEPARATOR_LINE.match(content):
        content, candidates = b"\n" + content[declared.end() :], declared[1].decode()
    lines = dialect.first_lines(content)
    if lines and "\0" in lines[0]:
        raise unreadable("delimited text", "it holds binary data")
    delimiter, width = dialect.find_delimiter(lines, candidates)
    require_size(0, width, "The file")
    require_few_lines(content, spare=HEAD_ROWS, shortest=width)
    if lines and width == 1 and dialect.is_space_aligned(lines):
        content = b"\n".join(b"\t".join(line.split()) for line in content.splitlines())
        return _read(content, "\t")
    content, multiline = dialect.mend_quotes(content, delimiter, width)
    rows, ends = _head(content, delimiter)
    if not rows:
        raise InvalidInput("empty_input", "The file is empty. Send a table with at least one row.")
    heading = find_heading(rows)
    start = ends[heading.start - 1] if heading.start else 0
    body = _Body(content, start, delimiter, len(heading.first_row), multiline)
    is_small = len(rows) < HEAD_ROWS and len(content) < _BLOCK // 4
    return heading.table(*body.read(rows[heading.start :], is_small))


def _head(content: bytes, delimiter: str) -> tuple[list[Row], list[int]]:
    """The first rows that are not blank, stripped, and the offset at which each ends."""
    rows: list[Row] = []
    ends, offset = [], 0

    def decode(line: re.Match[bytes]) -> str:
        nonlocal offset
        offset = line.end()
        return line[0].decode(errors="replace").rstrip("\r\n").replace("\r", " ") + "\n"

    try:
        for row in csv.reader(map(decode, _LINE.finditer(content)), delimiter=delimiter):
            if any(cells := list(map(str.strip, row))):
                rows.append(cells)
                ends.append(offset)
            if len(rows) == HEAD_ROWS:
                break
    except csv.Error as error:
        require_within("max_string_length", csv.field_size_limit(), "The start of a cell")
        raise unreadable("delimited text", error) from error
    return rows, ends


@dataclass
class _Body:
    """The data rows of a file, from offset `start` on."""

    content: bytes
    start: int
    delimiter: str
    width: int
    multiline: bool
    blank_rows: int = 0

    def read(self, head: list[Row], is_small: bool) -> tuple[list[Column], list[Notice]]:
        """Columns that start as plain numbers are parsed as such, unless the file is small."""
        head = [row for row in head if len(row) == self.width]
        mark = shown_mark(chain.from_iterable(head))
        point = mark or ("." if self.delimiter == "," else None)
        wholes = {} if is_small else self._plain_columns(head, point)
        number = pa.float64() if point else pa.int64()
        text = pa.string() if len(self.content) < _BLOCK // 4 else _DISTINCT_STRINGS
        types = [number if at in wholes else text for at in range(self.width)]
        arrays = self._arrays(types, point)
        if all(arrays[at].null_count for at in wholes) and self._drop_blank_rows():
            arrays = self._arrays(types, point)

        def column(at: int) -> Column:
            if arrays[at].type == number:
                return Numbers("", mark, to_floats(arrays[at]), wholes[at])
            return self._text_column(arrays[at], mark)

        positions = range(self.width)
        is_long = len(arrays[0]) > _LONG_COLUMN
        columns = spread(column, positions) if is_long else list(map(column, positions))
        return columns, [blank_rows_notice(self.blank_rows)] if self.blank_rows else []

    def _arrays(self, types: list[pa.DataType], point: Mark | None) -> list[pa.ChunkedArray]:
        try:
            return self._parse(types, point)
        except pa.ArrowInvalid:
            return [_cast(*pair, point) for pair in zip(self._parse_as_text(), types, strict=True)]

    def _plain_columns(self, head: list[Row], point: Mark | None) -> dict[int, bool]:
        """The columns that start as plain numbers, and whether those are whole."""
        texts = ["\n".join(column) + "\n" for column in zip(*head, strict=True)]
        wholes = {
            position: (point or ".") not in text
            for position, text in enumerate(texts)
            if text.strip() and _PLAIN[point].fullmatch(text)
        }
        if any(wholes.values()) and self._has_leading_zeros():
            return {position: whole for position, whole in wholes.items() if not whole}
        return wholes

    def _has_leading_zeros(self) -> bool:
        """Whether a cell such as 007 may come after the first rows."""
        codes = np.frombuffer(self.content, np.uint8)
        for start in range(max(self.start - 1, 0), len(codes), _BLOCK):
            chunk = codes[start : start + _BLOCK + 3]
            before = chunk[:-3]
            opens = (before == ord(self.delimiter)) | (before <= ord('"'))
            padded = opens & (chunk[1:-2] == ord("0")) & (chunk[2:-1] - ord("0") < 10)
            after = chunk[3:][padded]
            if after.tobytes().strip(b"-/.:"):  # Dates and times start so too.
                return True
        return False

    def _drop_blank_rows(self) -> bool:
        """Spreadsheets save an empty row as bare delimiters, which would be a row of gaps."""
        mark = self.delimiter.encode()
        if self.width == 1 or b"\n" + mark * min(self.width - 1, 2) not in self.content:
            return False
        blank = re.compile(rb"^%s[%s ]*+(?=\r?$)" % ((re.escape(mark),) * 2), re.MULTILINE)
        rest, self.blank_rows = blank.subn(b"", self.content[self.start :])
        self.content = self.content[: self.start] + rest
        return self.blank_rows > 0

    def _parse_as_text(self) -> list[pa.ChunkedArray]:
        """The careful way: in one block, past lines of spaces, and naming a ragged line."""
        ragged: list[arrow_csv.InvalidRow] = []

        def judge(row: arrow_csv.InvalidRow) -> str:
            if not row.text.strip(f" \t{self.delimiter}"):
                return "skip"
            ragged.append(row)
            return "error"

        try:
            return self._parse([pa.string()] * self.width, None, judge)
        except pa.ArrowInvalid as error:
            raise self._ragged(ragged[0]) if ragged else unreadable("text", error) from error

    def _parse(
        self,
        types: list[pa.DataType],
        point: Mark | None,
        judge: Callable[[arrow_csv.InvalidRow], str] | None = None,
    ) -> list[pa.ChunkedArray]:
        if self.start >= len(self.content):
            return [pa.chunked_array([], kind) for kind in types]
        names = list(map(str, range(self.width)))
        shared = max(min(len(self.content) // 16, 4 * _BLOCK), _BLOCK, 4096 * self.width)
        block = min(len(self.content) if judge else shared, 2**30)
        table = arrow_csv.read_csv(
            pa.BufferReader(pa.py_buffer(self.content)[self.start :]),
            arrow_csv.ReadOptions(
                column_names=names,
                block_size=block,
                use_threads=not judge and len(self.content) > _BLOCK // 4,
            ),
            arrow_csv.ParseOptions(
                delimiter=self.delimiter,
                newlines_in_values=self.multiline,
                invalid_row_handler=judge,
            ),
            arrow_csv.ConvertOptions(
                column_types=dict(zip(names, types, strict=True)),
                null_values=_GAPS,
                decimal_point=point or ".",
            ),
        )
        return list(table.columns)

    def _ragged(self, row: arrow_csv.InvalidRow) -> InvalidInput:
        pattern = re.compile(rb"^%s\r?$" % re.escape(row.text.encode()[:2000]), re.MULTILINE)
        found = pattern.search(self.content, self.start)
        offset = found.start() if found else self.content.find(row.text.encode(), self.start)
        line = self.content.count(b"\n", 0, offset) + 1
        return InvalidInput(
            "ragged_rows",
            f"Line {line:,} has {row.actual_columns:,} cells, but the table has {self.width:,} "
            f"columns: {quote(row.text)}. Give every row as many, quote a cell that holds the "
            "delimiter, and remove notes below the table.",
        )

    def _text_column(self, array: pa.ChunkedArray, mark: Mark | None) -> Cells:
        levels, codes = distinct_texts(array)
        require_short(levels)
        return Cells("", mark, list(map(str.strip, levels)), codes, self.delimiter)


def _cast(array: pa.ChunkedArray, kind: pa.DataType, point: Mark | None) -> pa.ChunkedArray:
    """A column of text as the numbers that it started as, if all of it is."""
    import pyarrow.compute as pc

    if not pa.types.is_primitive(kind):
        return array
    texts = pc.utf8_trim_whitespace(array)
    if point == ",":
        texts = pc.replace_substring(pc.replace_substring(texts, ".", "?"), ",", ".")
    try:
        return pc.if_else(pc.is_in(texts, pa.array(_USUAL_GAPS)), None, texts).cast(kind)
    except pa.ArrowInvalid:
        return array
