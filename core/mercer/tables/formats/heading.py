"""Finding the header among the first rows of a sheet or a delimited file."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TypeAlias

from mercer.errors import Notice
from mercer.tables.column import Cells, Column
from mercer.tables.dates import is_date
from mercer.tables.formats.totals import refuse_totals
from mercer.tables.numerals import is_number, parse_number
from mercer.tables.spelling import NUMBER_GAPS, quote, spell
from mercer.tables.table import Table, header_of, require_size, table_of

Row: TypeAlias = Sequence[str]

HEAD_ROWS = 40
"""How many rows are looked at."""

_BODY_ROWS = 12


@dataclass(frozen=True)
class Heading:
    """Rows from `start` on are data. `first_row` is the header, or else the first of them."""

    start: int
    first_row: tuple[str, ...]
    is_header: bool
    notices: tuple[Notice, ...] = ()

    def table(self, columns: Sequence[Column], notices: Sequence[Notice] = ()) -> Table:
        """The table of the data's columns, without those that are blank from top to bottom."""
        pairs = zip(self.first_row, columns, strict=True)
        kept = [(cell, column) for cell, column in pairs if cell or not self._is_margin(column)]
        cells = tuple(cell for cell, _ in kept)
        names = header_of(cells if self.is_header else range(len(kept)))
        named = [replace(column, name=name) for name, (_, column) in zip(names, kept, strict=True)]
        table = table_of(
            named, named=self.is_header, first_row=cells, notices=(*self.notices, *notices)
        )
        require_size(*table.shape, "The file")
        refuse_totals(table)
        return table.with_header_as_row() if _names_recur(table) else table

    def _is_margin(self, column: Column) -> bool:
        """Without a header, an empty column still holds a place, unless many rows agree."""
        if not self.is_header and len(column) < _BODY_ROWS:
            return False
        return isinstance(column, Cells) and not any(map(spell, column.levels))


def find_heading(rows: Sequence[Row]) -> Heading:
    """The heading of stripped, non-blank rows. Titles are passed over only above a header."""
    if len(rows) == 1:  # A query of one row. If it is a header, the model will know its names.
        return Heading(0, tuple(rows[0]), False)
    width = _usual_width(rows)
    filled = max(sum(map(bool, row[:width])) for row in rows[:_BODY_ROWS])
    titles = next((at for at, row in enumerate(rows) if not _is_title(row, width, filled)), 0)
    body = [row for row in rows[titles + 1 :] if len(row) == width][:_BODY_ROWS]
    if titles and body and _is_header(rows[titles], body):
        message = f"The header was found below a title, {quote(' '.join(rows[0]).strip())}."
        notices = (Notice(code="title_skipped", message=message),)
        return Heading(titles + 1, _fitted(rows[titles], width), True, notices)
    first, body = rows[0], [row for row in rows[1:] if len(row) == width][:_BODY_ROWS]
    if _fits(first, width, body) and _is_header(_fitted(first, width), body):
        return Heading(1, _fitted(first, width), True, _number_header_notices(first))
    is_ragged_header = len(first) != width and not _has_values(first)
    return Heading(int(is_ragged_header), tuple(first), is_ragged_header)


def blank_rows_notice(count: int) -> Notice:
    return Notice(code="empty_rows", message=f"Rows with no cell filled were skipped: {count:,}.")


def _usual_width(rows: Sequence[Row]) -> int:
    counts = Counter(map(len, rows))
    return max(counts, key=lambda width: (counts[width] * (width > 1), width))


def _is_title(row: Row, width: int, filled: int) -> bool:
    count = sum(map(bool, row))
    if len(row) != width:
        return count < filled
    return filled > 1 and (count == 1 or 2 * count <= filled)


def _fits(header: Row, width: int, body: Sequence[Row]) -> bool:
    """Whether a header has the body's width, but for a delimiter at the end of either."""
    return not any(header[width:]) and not any(any(row[len(header) :]) for row in body)


def _fitted(header: Row, width: int) -> tuple[str, ...]:
    return (*header[:width], *[""] * (width - len(header)))


def _is_value(cell: str) -> bool:
    return is_number(cell) or is_date(cell)


def _has_values(row: Row) -> bool:
    return any(map(_is_value, row))


def _is_gap(cell: str) -> bool:
    return cell.lower() in NUMBER_GAPS


def _is_header(first: Row, body: Sequence[Row]) -> bool:
    """A header has words where the body has numbers or dates."""
    if not _has_values(first):
        above_values = (
            _is_value(cell) and not _is_gap(name)
            for row in body
            for name, cell in zip(first, row, strict=False)
        )
        return any(above_values) or not _is_text_data(first, body)
    columns = [[cell for cell in column if not _is_gap(cell)] for column in zip(*body, strict=True)]
    tops = [
        name
        for name, column in zip(first, columns, strict=False)
        if column and not _is_gap(name) and _is_value(column[0]) and _is_value(column[-1])
    ]
    words = sum(not _is_value(name) for name in tops)
    if words:
        return 2 * words >= len(tops) or _rises(_numbers(first))
    return _counts_columns(first, body)


def _is_text_data(first: Row, body: Sequence[Row]) -> bool:
    """Whether a row of words is one more row of a table of words."""
    if all(map(_is_gap, first)):
        return True
    if len(set(filter(None, first))) < sum(map(bool, first)):
        return any(set(first) & set(row) for row in body)
    for position, name in enumerate(first):
        column = [row[position] for row in body if position < len(row)]
        if name and name in column:
            return True
        if len(name) >= 15 and column and all(len(cell) == len(name) for cell in column):
            return True
    return False


def _counts_columns(first: Row, body: Sequence[Row]) -> bool:
    """Whether numbers name the columns, as years, wavelengths or pandas' 0, 1, 2 do."""
    numbers = _numbers(first)
    if len(body) < 5 or not _rises(numbers):
        return numbers == [0] and len(body) >= 5 and not _has_values([row[-1] for row in body])
    rows = [row for row in map(_numbers, body) if len(row) >= len(numbers)]
    columns = list(zip(*(row[-len(numbers) :] for row in rows), strict=True))
    if numbers == list(range(len(numbers))) and numbers not in rows:
        fractional = all(any(value % 1 for value in column) for column in columns)
        return len(numbers) >= 4 or (fractional and not any("." in cell for cell in first))
    even = len(numbers) >= 3 and len({b - a for a, b in pairwise(numbers)}) == 1
    apart = (not min(c) <= top <= max(c) for top, c in zip(numbers, columns, strict=False))
    return (even or len(numbers) >= 8) and not any(map(_rises, rows)) and all(apart)


def _numbers(row: Row) -> list[float]:
    parsed = (parse_number(cell, "," if "," in cell else ".") for cell in row)
    return [number for number in parsed if number is not None and number == number]


def _rises(numbers: list[float]) -> bool:
    return len(numbers) >= 2 and all(a < b for a, b in pairwise(numbers))


def _number_header_notices(header: Row) -> tuple[Notice, ...]:
    if not all(map(_is_value, filter(None, header))):
        return ()
    message = "The first row holds numbers, but unlike the rest, so it was taken as the header."
    return (Notice(code="numeric_header", message=message),)


def _names_recur(table: Table) -> bool:
    """Whether a supposed header only holds values that come up again, far down their columns."""
    return table.named and all(
        isinstance(column, Cells)
        and column.name in column.levels
        and not _has_values(column.strings[:_BODY_ROWS])
        for column in table.columns()
    )
