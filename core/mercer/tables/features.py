"""What one column is to a model, and how its cells become numbers."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from mercer.arrays import Array, Floats, Indices, PlainData
from mercer.errors import InvalidInput, Notice
from mercer.tables.column import Cells, Column
from mercer.tables.dates import is_ambiguous_date, parse_date, shown_day_first
from mercer.tables.numerals import Mark
from mercer.tables.respelling import respell
from mercer.tables.spelling import ANSWERS, NUMBER_GAPS, Scalar, listing, loosen, quote, spell

Kind: TypeAlias = Literal[
    "number", "boolean", "date", "category", "text", "identifier", "constant", "empty", "free_text"
]

NUMERIC: tuple[Kind, ...] = ("number", "boolean", "date")
"""The kinds that become one coordinate each."""

LEFT_OUT: tuple[Kind, ...] = ("identifier", "constant", "empty", "free_text")

UNSEEN = -1

TRUTHS = dict.fromkeys(NUMBER_GAPS, math.nan) | ANSWERS | {"1": True, "0": False}
"""What a boolean column may hold."""


@dataclass(frozen=True)
class Feature:
    """`mark` and `day_first` are how the training file wrote its numbers and dates."""

    name: str
    kind: Kind
    mark: Mark | None = None
    day_first: bool | None = None
    levels: tuple[str, ...] = ()
    """A category's spellings, sorted. Gaps that training had are a level, spelt ""."""
    fill: str = ""
    """The level that a gap takes: its own, or else the commonest."""

    def numbers(self, column: Column) -> Floats:
        """The one coordinate of a numeric kind, with NaN for gaps."""
        if self.kind == "number":
            return column.numbers(self.mark)
        cells = column.cells
        if self.kind == "boolean":
            return cells.convert("true or false", "Correct it, or leave it empty", None, _truth)
        return cells.convert("a date", "Write it as 2024-01-31", self._date_order(cells), _days)

    def texts(self, column: Column) -> Array:
        """Each row's text, as an object array."""
        cells = column.cells
        texts = [level if isinstance(level, str) else spell(level) for level in cells.levels]
        return np.array(texts, dtype=object)[cells.codes]

    def with_levels(self, column: Column, weights: Floats | None) -> Feature:
        """This category with the levels of the rows that have weight."""
        spellings, codes = column.cells.categories
        counts = np.bincount(codes, weights, len(spellings)).tolist()
        present = {level: count for level, count in zip(spellings, counts, strict=True) if count}
        for rarer, usual in respell(self.name, present)[0].items():
            present[usual] += present.pop(rarer)
        levels = tuple(sorted(present))
        fill = "" if "" in present else max(levels, key=present.__getitem__)
        return replace(self, levels=levels, fill=fill)

    def codes(self, column: Column) -> tuple[Indices, list[Notice]]:
        """Each row's place among the levels, or UNSEEN."""
        cells = column.cells
        spellings = [spell(level) for level in cells.levels]
        places = [self.place(spelling) for spelling in spellings]
        codes = np.array(places, dtype=np.intp)[cells.codes]
        notices = []
        if UNSEEN in places:
            unseen = (text for text, at in zip(spellings, places, strict=True) if at == UNSEEN)
            message = (
                f"Column {quote(self.name)} has values that training never saw, in "
                f"{(codes == UNSEEN).sum():,} of {len(codes):,} rows: {listing(unseen)}. "
                "They count as none of its categories."
            )
            notices.append(Notice(code="unseen_category", message=message))
        if self.fill and "" in spellings:
            message = f"Gaps in column {quote(self.name)} took its commonest value."
            notices.append(Notice(code="missing_values", message=message))
        return codes, notices

    def place(self, spelling: str) -> int:
        """Where a spelling is among the levels. If it is not, one that is plainly it will do."""
        exact = self._places.get(spelling or self.fill)
        return self._loose_places.get(loosen(spelling), UNSEEN) if exact is None else exact

    @cached_property
    def _places(self) -> dict[str, int]:
        return {level: place for place, level in enumerate(self.levels)}

    @cached_property
    def _loose_places(self) -> dict[str, int]:
        loose = [loosen(level) for level in self.levels]
        counts = Counter(loose)
        return {level: place for place, level in enumerate(loose) if counts[level] == 1}

    def _date_order(self, cells: Cells) -> bool:
        for order in (shown_day_first(cells.strings), self.day_first):
            if order is not None:
                return order
        if (doubtful := cells.find(is_ambiguous_date)) is not None:
            raise InvalidInput(
                "ambiguous_date",
                f"{cells.place(doubtful)} may have its day or its month first, and no other cell "
                "says which. Write dates as 2024-01-31.",
            )
        return True

    def to_data(self) -> PlainData:
        return asdict(self) | {"levels": list(self.levels)}

    @classmethod
    def from_data(cls, data: PlainData) -> Feature:
        return replace(cls(**data), levels=tuple(data["levels"]))


def _truth(level: Scalar, style: None) -> float | None:
    return TRUTHS.get(spell(level).lower())


def _days(level: Scalar, day_first: bool) -> float | None:
    text = spell(level)
    return math.nan if text.lower() in NUMBER_GAPS else parse_date(text, day_first)
