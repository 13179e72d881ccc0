"""Rows and columns, however they arrived."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from mercer.arrays import Array, Indices, Matrix
from mercer.errors import InvalidInput, Notice
from mercer.limits import require_within
from mercer.tables.column import Column, Numbers
from mercer.tables.scalars import column_of
from mercer.tables.spelling import fold, listing, quote, tidy


@dataclass(eq=False, repr=False)
class Table:
    """Columns, or one `matrix` of numbers whose columns are made only when they are asked for.

    A table is not changed once it is made. Without a `header`, columns are named "0", "1", ...
    """

    shape: tuple[int, int]
    header: tuple[str, ...] | None = None
    matrix: Matrix | None = None
    json_rows: Sequence[Sequence[Any]] | None = None
    """The rows as they were sent, whose values keep their types."""
    built: dict[int, Column] = field(default_factory=dict)
    labels: Column | None = None
    """A LIBSVM file's own labels."""
    index_base: int | None = None
    """The index that a LIBSVM file was taken to start from."""
    first_row: tuple[str, ...] | None = None
    """A file's first row, which was judged to be or not to be its header."""
    source_names: tuple[str, ...] | None = None
    """The columns that there were before any was dropped."""
    unnamed: bool = False
    """Whether `header` only keeps the positions that the columns had."""
    notices: tuple[Notice, ...] = ()

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        return f"Table({len(self):,} rows, {self.width:,} columns)"

    @property
    def width(self) -> int:
        return self.shape[1]

    @property
    def named(self) -> bool:
        return self.header is not None and not self.unnamed

    @property
    def names(self) -> tuple[str, ...]:
        return self._positions_as_names if self.header is None else self.header

    @property
    def nbytes(self) -> int:
        if self.matrix is None and self.json_rows is None:
            return sum(column.nbytes for column in self.built.values())
        if self.matrix is None or self.json_rows is not None:
            return 40 * len(self) * self.width
        return int(self.matrix.size * (8 if isinstance(self.matrix, np.ndarray) else 12))

    def position(self, name: str) -> int | None:
        """Where the column is. Letter case counts only where two columns differ by it alone."""
        if (exact := self._positions.get(name)) is not None:
            return exact
        if name == "-1":
            return self.width - 1
        return self._folded_positions.get(fold(name))

    def find(self, name: str, field: str = "X") -> int:
        """Where the column is, or an error that lists the columns there are."""
        if (position := self.position(name)) is not None:
            return position
        known = (
            f"Its columns are {listing(self.names, 20)}."
            if self.named
            else f"It has no header: add one, or name a column by its position, from 0 to "
            f"{self.width - 1} (-1 is the last)."
        )
        if len(self) == 1 and not self.named and self.first_row and name in self.first_row:
            known = "It has a header, but no rows below it."
        role = "" if field == "X" else f" for `{field}`"
        raise InvalidInput("unknown_column", f"X has no column {quote(name)}{role}. {known}")

    def column(self, name: str, field: str = "X") -> Column:
        return self.column_at(self.find(name, field))

    def column_at(self, position: int) -> Column:
        if position not in self.built:
            name = self.names[position]
            if self.json_rows is not None:
                self.built[position] = column_of(name, [row[position] for row in self.json_rows])
            else:
                self.built[position] = Numbers(name, None, self._matrix_column(position))
        return self.built[position]

    def columns(self) -> list[Column]:
        return [self.column_at(position) for position in range(self.width)]

    def select(self, names: Iterable[str], field: str = "X") -> Table:
        """The table with only these columns, in its own order."""
        return self._with_columns(sorted({self.find(name, field) for name in names}))

    def drop(self, names: Iterable[str], field: str = "X") -> Table:
        dropped = {self.find(name, field) for name in names}
        if not dropped:
            return self
        return self._with_columns([at for at in range(self.width) if at not in dropped])

    def take(self, indices: Indices) -> Table:
        """The rows at `indices`."""
        rows = self.json_rows
        return replace(
            self,
            shape=(len(indices), self.width),
            matrix=None if self.matrix is None else self.matrix[indices],
            json_rows=None if rows is None else [rows[at] for at in indices.tolist()],
            built={at: column.take(indices) for at, column in self.built.items()},
            labels=None if self.labels is None else self.labels.take(indices),
            first_row=None,
        )

    def renamed(self, names: tuple[str, ...], notices: Iterable[Notice] = ()) -> Table:
        built = {at: replace(column, name=names[at]) for at, column in self.built.items()}
        noted = (*self.notices, *notices)
        return replace(
            self, header=names, unnamed=False, built=built, first_row=None, notices=noted
        )

    def with_header_as_row(self) -> Table:
        """The file's table, had its first row been taken for data."""
        cells = enumerate(zip(self.columns(), self.first_row or (), strict=True))
        columns = [column.cells.below(first, str(at)) for at, (column, first) in cells]
        return table_of(columns, named=False, notices=self.notices)

    def _with_columns(self, kept: list[int]) -> Table:
        if not kept:
            raise InvalidInput(
                "no_features", "X has no column left to learn from. Send or keep more."
            )
        if self.index_base is not None:
            raise InvalidInput(
                "unknown_column",
                "A LIBSVM file has its own labels and no named columns. Remove the options that "
                "name columns, or send a table.",
            )
        as_block = self.matrix is not None and self.json_rows is None
        return Table(
            (len(self), len(kept)),
            tuple(self.names[at] for at in kept),
            self.matrix[:, kept] if self.matrix is not None and as_block else None,
            built={} if as_block else dict(enumerate(map(self.column_at, kept))),
            labels=self.labels,
            source_names=self.source_names or self.names,
            unnamed=not self.named,
            notices=self.notices,
        )

    def _matrix_column(self, position: int) -> Array:
        assert self.matrix is not None
        if isinstance(self.matrix, np.ndarray):
            return self.matrix[:, position]
        return np.ravel(self.matrix[:, [position]].toarray())

    @cached_property
    def _positions_as_names(self) -> tuple[str, ...]:
        require_within("max_columns", self.width, "A table whose columns are named")
        return tuple(map(str, range(self.width)))

    @cached_property
    def _positions(self) -> dict[str, int]:
        return dict(zip(self.names, range(self.width), strict=True))

    @cached_property
    def _folded_positions(self) -> dict[str, int]:
        folded = [fold(name) for name in self.names]
        counts = Counter(folded)
        return {name: position for position, name in enumerate(folded) if counts[name] == 1}


def table_of(columns: Sequence[Column], *, named: bool = True, **details: Any) -> Table:
    """The table of equally long columns. `details` are more of its fields."""
    shape = (len(columns[0]) if columns else 0, len(columns))
    header = tuple(column.name for column in columns) if named else None
    return Table(shape, header, built=dict(enumerate(columns)), **details)


def header_of(cells: Iterable[object]) -> tuple[str, ...]:
    """Distinct column names. A blank one is named as pandas names it."""
    names = tuple(
        " ".join(tidy(str(cell)).split()) or f"Unnamed: {position}"
        for position, cell in enumerate(cells)
    )
    if len(set(names)) < len(names):
        name = Counter(names).most_common(1)[0][0]
        raise InvalidInput(
            "duplicate_column", f"More than one column is named {quote(name)}. Rename them."
        )
    return names


def require_size(rows: int, columns: int, subject: str) -> None:
    """Refuse a table that is past a limit, before it is built."""
    require_within("max_rows", rows, subject)
    require_within("max_columns", columns, subject, "Send wide data as LIBSVM text")
    require_within("max_memory_bytes", 8 * rows * columns, subject)
