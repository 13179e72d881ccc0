"""One column of a table, kept as it was sent until something asks what it means."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from mercer.arrays import Array, Floats, Indices
from mercer.errors import InvalidInput
from mercer.tables.numerals import Mark, is_ambiguous, is_code, parse_number, shown_mark
from mercer.tables.spelling import BOOLEANS, EXACT_INTEGERS, GAPS, Scalar, quote, spell


@dataclass(frozen=True, eq=False)
class Column(ABC):
    """`mark` is the decimal mark that the column's file shows, if it shows one."""

    name: str
    mark: Mark | None

    @abstractmethod
    def __len__(self) -> int: ...

    @property
    @abstractmethod
    def nbytes(self) -> int: ...

    @property
    @abstractmethod
    def cells(self) -> Cells:
        """This column as its distinct values."""

    @abstractmethod
    def take(self, indices: Indices) -> Column: ...

    @abstractmethod
    def numbers(self, usual_mark: Mark | None = None) -> Floats:
        """The column in float64, with NaN for gaps. `usual_mark` settles what the file does not."""

    def tolist(self) -> list[Scalar]:
        """The values as JSON scalars, with None for gaps."""
        typed = self.cells.typed_levels()
        return [typed[code] for code in self.cells.codes.tolist()]

    def groups(self) -> Indices:
        """A number for each row, equal where the values are."""
        return self.cells.categories[1]


@dataclass(frozen=True, eq=False)
class Numbers(Column):
    """Numbers with NaN for gaps. If `whole`, those with no fraction were written as integers."""

    values: Array
    whole: bool = False

    def __len__(self) -> int:
        return len(self.values)

    @property
    def nbytes(self) -> int:
        return self.values.nbytes

    @cached_property
    def cells(self) -> Cells:
        distinct = np.unique(self.values)
        levels = distinct.tolist()
        if levels and math.isnan(levels[-1]):
            levels[-1] = None
        if self.whole:
            levels = _as_integers(levels)
        return Cells(self.name, self.mark, levels, np.searchsorted(distinct, self.values))

    def take(self, indices: Indices) -> Numbers:
        return replace(self, values=self.values[indices])

    def numbers(self, usual_mark: Mark | None = None) -> Floats:
        return self.values.astype(np.float64, copy=False)


@dataclass(frozen=True, eq=False)
class Cells(Column):
    """Row i holds `levels[codes[i]]`. Cells with a `delimiter` are a text file's, and untyped."""

    levels: Sequence[Scalar]
    codes: Indices
    delimiter: str | None = None

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def nbytes(self) -> int:
        return self.codes.nbytes + sum(len(str(level)) + 56 for level in self.levels)

    @property
    def cells(self) -> Cells:
        return self

    def take(self, indices: Indices) -> Cells:
        codes = self.codes[indices]
        used = np.bincount(codes, minlength=len(self.levels)) > 0
        if used.all():
            return replace(self, codes=codes)
        levels = list(compress(self.levels, used))
        return replace(self, levels=levels, codes=(used.cumsum() - 1)[codes])

    def below(self, first: str, name: str) -> Cells:
        """These cells with one more on top."""
        codes = np.concatenate([[0], self.codes + 1])
        return replace(self, name=name, levels=[first, *self.levels], codes=codes)

    @cached_property
    def categories(self) -> tuple[list[str], Indices]:
        """The distinct spellings, where a gap's is empty, and each row's place among them."""
        places: dict[str, int] = {}
        merged = [places.setdefault(spell(level), len(places)) for level in self.levels]
        return list(places), np.array(merged, dtype=np.intp)[self.codes]

    @cached_property
    def strings(self) -> list[str]:
        """The levels that are text, stripped."""
        return [level.strip() for level in self.levels if isinstance(level, str)]

    @cached_property
    def own_mark(self) -> Mark | None:
        return shown_mark(self.strings) or self.mark

    def numbers(self, usual_mark: Mark | None = None) -> Floats:
        mark = self._settle_mark(usual_mark)
        remedy = "Correct it, or leave the cell empty to have it filled"
        return self.convert(f"a number with {mark!r} as its decimal mark", remedy, mark, _number)

    def convert(
        self, meaning: str, remedy: str, style: Any, parse: Callable[[Scalar, Any], float | None]
    ) -> Floats:
        """Each row through `parse`, which gives None for a level that is not of that `meaning`."""
        if (parse, style) not in self._conversions:
            parsed = [parse(level, style) for level in self.levels]
            if None in parsed:
                odd = np.array([number is None for number in parsed])[self.codes]
                others = f" (nor are {odd.sum() - 1:,} more cells)" if odd.sum() > 1 else ""
                place = self.place(int(self.codes[odd.argmax()]))
                raise InvalidInput("bad_cell", f"{place} is not {meaning}{others}. {remedy}.")
            self._conversions[parse, style] = np.array(parsed, dtype=np.float64)[self.codes]
        return self._conversions[parse, style]

    @cached_property
    def _conversions(self) -> dict[tuple[object, object], Floats]:
        return {}

    def place(self, level: int) -> str:
        """A level and where it first stands, for a message."""
        row = int((self.codes == level).argmax()) + 1
        return f"{quote(self.levels[level])} in row {row:,} of column {quote(self.name)}"

    def find(self, test: Callable[[str], bool]) -> int | None:
        """The first level that is text and passes `test`."""
        texts = ((at, level) for at, level in enumerate(self.levels) if isinstance(level, str))
        return next((at for at, text in texts if test(text.strip())), None)

    def _settle_mark(self, usual_mark: Mark | None) -> Mark:
        if self.own_mark:
            return self.own_mark
        doubtful = self.find(is_ambiguous)
        if doubtful is None:
            return "."
        has_point = "." in str(self.levels[doubtful])
        if has_point and self.delimiter == ",":
            return "."
        if usual_mark:
            return usual_mark
        if has_point and self.delimiter != ";":
            return "."
        raise InvalidInput(
            "ambiguous_number",
            f"{self.place(doubtful)} may hold a decimal mark or a thousands separator, and no "
            "other cell says which. Save the numbers with a decimal point and no separators.",
        )

    def typed_levels(self) -> Sequence[Scalar]:
        """The levels in the type that they were sent in. A text file's are told by their form."""
        if self.delimiter is None:
            return self.levels
        texts = [None if text.lower() in GAPS else text for text in self.strings]
        filled = [text for text in texts if text is not None]
        if all(text.lower() in BOOLEANS for text in filled):
            return [text and BOOLEANS[text.lower()] for text in texts]
        mark = self.own_mark or "."
        if any(is_code(text) or not _is_finite(parse_number(text, mark)) for text in filled):
            return list(texts)
        mark = self._settle_mark(None)
        numbers: list[Any] = [text and parse_number(text, mark) for text in texts]
        return numbers if any(mark in text for text in filled) else _as_integers(numbers)


def _number(level: Scalar, mark: Mark) -> float | None:
    if isinstance(level, float):
        return level
    return math.nan if level is None else parse_number(str(level).strip(), mark)


def _is_finite(number: float | None) -> bool:
    return number is not None and math.isfinite(number)


def _as_integers(numbers: list[Any]) -> list[Any]:
    return [
        int(number)
        if number is not None and abs(number) < EXACT_INTEGERS and not number % 1
        else number
        for number in numbers
    ]
