"""Columns from Python's and NumPy's own values."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date, time, timedelta
from decimal import Decimal
from types import NoneType
from typing import Any

import numpy as np

from mercer.arrays import Array, Floats, Indices
from mercer.errors import InvalidInput
from mercer.limits import require_within
from mercer.tables.column import Cells, Column, Numbers
from mercer.tables.numerals import Mark
from mercer.tables.spelling import EXACT_INTEGERS, Scalar, quote

_SCALAR_TYPES = (
    *(str, int, float, NoneType, Decimal, date, time, timedelta),
    *(np.integer, np.floating, np.bool_),
)


@dataclass(frozen=True, eq=False)
class Unusable(Column):
    """A column of nested or binary values. It is an error only if it is used."""

    rows: int
    example: str

    def __len__(self) -> int:
        return self.rows

    @property
    def nbytes(self) -> int:
        return 0

    @property
    def cells(self) -> Cells:
        raise InvalidInput(
            "bad_cell",
            f"{self.example} of column {quote(self.name)} is not a number, text or a boolean. "
            "Give each value a column of its own, or leave the column out.",
        )

    def take(self, indices: Indices) -> Unusable:
        return replace(self, rows=len(indices))

    def numbers(self, usual_mark: Mark | None = None) -> Floats:
        return self.cells.numbers()


def column_of(name: str, values: Sequence[Any] | Array) -> Column:
    """The column of a list or a one-dimensional array."""
    if isinstance(values, np.ndarray):
        if values.dtype.kind in "fiu":
            return Numbers(name, None, values)
        if values.dtype.kind == "M":
            values = values.astype("datetime64[us]")
        values = values.tolist()
    types = set(map(type, values))
    if types == {float}:
        return Numbers(name, None, np.array(values))
    if types <= {int, float, NoneType} and _fit_a_float(values):
        return Numbers(name, None, np.array(values, dtype=np.float64), whole=int in types)
    if not all(issubclass(found, _SCALAR_TYPES) for found in types):
        row = next(at for at, value in enumerate(values) if not isinstance(value, _SCALAR_TYPES))
        return Unusable(name, None, len(values), f"{quote(values[row])} in row {row + 1:,}")
    if types != {str}:
        values = list(map(_scalar, values))
    # True equals 1, so among numbers each boolean is told apart by a key of its own.
    keys = values if types == {str} else [(v,) if isinstance(v, bool) else v for v in values]
    places = {key: place for place, key in enumerate(dict.fromkeys(keys))}
    levels = [key[0] if isinstance(key, tuple) else key for key in places]
    require_short(level for level in levels if isinstance(level, str))
    return Cells(name, None, levels, np.fromiter(map(places.get, keys), np.intp, len(keys)))


def require_short(texts: Iterable[str]) -> None:
    longest = max(texts, key=len, default="")
    require_within("max_string_length", len(longest), f"The cell {longest[:20]!r}...", "Shorten it")


def _fit_a_float(values: Iterable[Any]) -> bool:
    return all(abs(value) < EXACT_INTEGERS for value in values if type(value) is int)


def _scalar(value: Any) -> Scalar:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, Decimal):
        value = float(value)
    return value if value == value else None
