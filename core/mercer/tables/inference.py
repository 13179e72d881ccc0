"""Telling what each column holds: numbers, booleans, dates, categories, identifiers or text."""

import re
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from mercer.errors import InvalidInput, Notice
from mercer.tables.column import Cells, Column, Numbers
from mercer.tables.dates import is_date, shown_day_first
from mercer.tables.features import LEFT_OUT, TRUTHS, Feature, Kind
from mercer.tables.numerals import have_a_unit, is_code, is_number
from mercer.tables.respelling import respell
from mercer.tables.spelling import ANSWERS, NUMBER_GAPS, listing, quote
from mercer.tables.table import Table

TextChoice: TypeAlias = bool | Collection[str] | None
"""Whether the kernel reads text, or the columns that it reads as text. None: it is not chosen."""

Counts: TypeAlias = dict[str, int]

_FEW = 12
"""Up to this many distinct values may be categories, even if none of them repeats."""

_SAMPLE = 500
_IDENTIFIER_NAME = re.compile(r"(?i:^(unnamed: 0|index|row ?names?)$|(^|[\s_.-])id$)|[a-z]I[dD]$")
_LEFT_OUT_REASONS = {
    "identifier": "they look like identifiers: nearly every row has a value of its own",
    "free_text": "they hold free text, which only a string kernel reads (give `spectrum` those "
    "`columns` in a sum of kernels)",
}


def infer_features(
    table: Table, text: TextChoice, *, keep_constant: bool, keep_all: bool
) -> tuple[list[Feature], list[Notice]]:
    """A feature for each column, and what the user should hear about them."""
    named = set() if text is None or isinstance(text, bool) else set(map(table.find, text))
    if text is True and table.width == 1:
        named = {0}
    notices: list[Notice] = []
    features = [
        Feature(column.name, "text") if position in named else _feature(column, notices)
        for position, column in enumerate(table.columns())
    ]
    if text is True or (text is None and _is_text_alone(features, table)):
        features = _with_text(features, table)
    if keep_constant or keep_all:
        features = [_kept(*pair, keep_all) for pair in zip(features, table.columns(), strict=True)]
    _require_features(features)
    for kind, reason in _LEFT_OUT_REASONS.items():
        if names := [feature.name for feature in features if feature.kind == kind]:
            message = f"These columns were left out, because {reason}: {listing(names)}."
            notices.append(Notice(code=f"{kind}_column", message=message))
    return features, notices


def _feature(column: Column, notices: list[Notice]) -> Feature:
    if isinstance(column, Numbers):
        empty = np.isnan(column.values[0]) and np.isnan(column.values).all()
        return _number_feature(column) if not empty else Feature(column.name, "empty")
    cells = column.cells
    spellings, codes = cells.categories
    counts = dict(zip(spellings, np.bincount(codes).tolist(), strict=True))
    counts.pop("", None)
    values = {text: count for text, count in counts.items() if text.lower() not in NUMBER_GAPS}
    if not values:
        return Feature(cells.name, "category" if len(spellings) > 1 else "empty")
    lowered = {text.lower() for text in values} if len(values) <= _FEW else set()
    if lowered <= TRUTHS.keys() and lowered & ANSWERS.keys():
        return Feature(cells.name, "boolean")
    if not _holds_codes(values) and _holds(values, is_number, cells, notices):
        return _number_feature(cells)
    if _holds(values, is_date, cells, notices):
        return Feature(cells.name, "date", day_first=shown_day_first(cells.strings))
    if have_a_unit(values):
        raise InvalidInput(
            "bad_cell",
            f"Column {quote(cells.name)} holds numbers with a unit, such as "
            f"{listing(values, 2)} Remove the unit, or `ignore` the column.",
        )
    kind = _word_kind(counts) if len(spellings) > 1 else "constant"
    if kind == "category":
        notices += respell(cells.name, counts)[1]
    return Feature(cells.name, kind)


def _number_feature(column: Column) -> Feature:
    mark = column.own_mark if isinstance(column, Cells) else column.mark
    if len(column) > _FEW and _IDENTIFIER_NAME.search(column.name):
        numbers = column.numbers()
        if (numbers == np.round(numbers)).all() and len(np.unique(numbers)) == len(numbers):
            return Feature(column.name, "identifier")
    return Feature(column.name, "number", mark)


def _holds_codes(values: Counts) -> bool:
    """Whether these are digits that only look like numbers, as postal codes do."""
    return any(len(text) < 16 or text[0] == "0" for text in filter(is_code, values)) and all(
        text.isalnum() for text in values
    )


def _holds(values: Counts, test: Callable[[str], bool], cells: Cells, notes: list[Notice]) -> bool:
    """Whether the column is meant to pass `test`. If so, a cell that fails is an error later."""
    step = len(values) // _SAMPLE + 1
    sample = dict(list(values.items())[::step])
    odd = {text: count for text, count in sample.items() if not test(text)}
    passing, odd_share = len(sample) - len(odd), sum(odd.values()) / sum(sample.values())
    if not odd or not passing:
        return not odd
    is_scale = passing <= _FEW and min(odd.values()) >= 3 and odd_share >= 0.05  # 1, 2, 3, "4+"
    few_odd = odd_share <= 0.2 or (len(odd) <= 3 and (passing > _FEW or odd_share < 0.5))
    if few_odd and not is_scale:
        return True
    if odd_share < 0.5:
        meaning = "numbers" if test is is_number else "dates"
        message = (
            f"Column {quote(cells.name)} was not read as {meaning}, because many of its cells "
            f"are none: {listing(odd, 4)}."
        )
        notes.append(Notice(code="mixed_column", message=message))
    return False


def _word_kind(counts: Counts) -> Kind:
    singles = sum(count == 1 for count in counts.values())
    if 2 * singles <= sum(counts.values()):
        return "category"
    if _is_prose(list(counts)):
        return "free_text"
    return "identifier" if len(counts) > _FEW else "category"


def _is_prose(texts: list[str]) -> bool:
    """Whether these are sentences or sequences. Keys, hashes and addresses have digits or signs."""
    sample = texts[:: len(texts) // _SAMPLE + 1]
    if sum(len(text.split()) for text in sample) >= 3 * len(sample):
        return True
    joined = "".join(text[:200] for text in sample)
    return len(joined) >= 15 * len(sample) and sum(map(str.isalpha, joined)) >= 0.95 * len(joined)


def _is_text_alone(features: list[Feature], table: Table) -> bool:
    """Whether text is all there is to learn from."""
    if table.width == 1 and features[0].kind in ("category", "constant"):
        return not table.named or _is_prose(table.column_at(0).cells.categories[0])
    return all(feature.kind in LEFT_OUT for feature in features)


def _with_text(features: list[Feature], table: Table) -> list[Feature]:
    """The features, with the columns that are most like text read as text."""
    if any(feature.kind == "text" for feature in features):
        return features
    for kind in ("free_text", "identifier", "category", "constant"):
        chosen = [
            feature.kind == kind and _has_words(column)
            for feature, column in zip(features, table.columns(), strict=True)
        ]
        if any(chosen):
            pairs = zip(features, chosen, strict=True)
            return [replace(one, kind="text") if is_chosen else one for one, is_chosen in pairs]
    return features


def _has_words(column: Column) -> bool:
    return isinstance(column, Cells) and not all(map(is_number, column.strings))


def _kept(feature: Feature, column: Column, keep_all: bool) -> Feature:
    if feature.kind == "constant" or (keep_all and feature.kind == "identifier"):
        return replace(feature, kind="category" if _has_words(column) else "number")
    return replace(feature, kind="number") if keep_all and feature.kind == "empty" else feature


def _require_features(features: list[Feature]) -> None:
    if all(feature.kind in LEFT_OUT for feature in features):
        found = ", ".join(
            f"{quote(feature.name)} is {feature.kind.replace('_', ' ')}" for feature in features[:8]
        )
        raise InvalidInput(
            "no_features",
            f"No column of X is a feature for this kernel: {found}. Send numbers or categories, "
            "or use a string kernel such as `spectrum` for text.",
        )
