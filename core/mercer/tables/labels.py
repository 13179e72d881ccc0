"""The target column: its task, its classes and its numbers."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from mercer.arrays import Array, Floats, Indices, Mask
from mercer.errors import InvalidInput, Notice
from mercer.limits import require_within
from mercer.tables.column import Cells, Column, Numbers
from mercer.tables.features import UNSEEN, Feature
from mercer.tables.numerals import have_a_unit, is_code, is_number
from mercer.tables.respelling import respell
from mercer.tables.spelling import EXACT_INTEGERS, NUMBER_GAPS, Scalar, quote, spell, tidy

MISSING = -1

_MOST_CLASSES, _MOST_DOUBTFUL = 30, 200


@dataclass(frozen=True)
class Labels:
    """Labels keep the type that they were sent in."""

    column: Column

    def __len__(self) -> int:
        return len(self.column)

    def respelt(self) -> tuple[Labels, list[Notice]]:
        """These classes, with each that was typed in several ways given its commonest spelling."""
        classes, codes = self._distinct
        if not all(isinstance(label, str) for label in classes):
            return self, []
        counts = np.bincount(codes[codes != MISSING], minlength=len(classes)).tolist()
        usual, notices = respell(self.column.name, dict(zip(classes, counts, strict=True)))
        if not usual:
            return self, notices
        levels = [None, *(usual.get(label, label) for label in classes)]
        return Labels(Cells(self.column.name, None, levels, codes - MISSING)), notices

    @cached_property
    def missing(self) -> Mask:
        if isinstance(self.column, Numbers):
            return np.isnan(self.column.values)
        return self.codes < 0

    @cached_property
    def classes(self) -> Array:
        """The distinct labels, sorted: booleans, then numbers, then text."""
        classes = self._distinct[0]
        subject = f"Column {quote(self.column.name)}"
        require_within("max_classes", len(classes), subject, "Merge classes, use regression")
        if math.inf in classes or -math.inf in classes:
            self.numbers()  # This names the row.
        return np.array(classes, dtype=None if _share_a_number_type(classes) else object)

    @property
    def codes(self) -> Indices:
        """Each row's place in `classes`, or MISSING."""
        return self._distinct[1]

    def numbers(self) -> Floats:
        """The labels as a regression target, with NaN for gaps."""
        numbers = self.column.numbers()
        usable = np.isfinite(numbers) | self.missing
        if not usable.all():
            raise InvalidInput(
                "not_finite",
                f"Row {usable.argmin() + 1:,} of {quote(self.column.name)} is not a finite number. "
                "Correct it, or leave it empty to leave the row out.",
            )
        return numbers

    def infer_task(self) -> Literal["classification", "regression"]:
        if self.missing.all():
            raise InvalidInput(
                "no_labels", f"Column {quote(self.column.name)} holds no label. Fill it in."
            )
        if isinstance(self.column, Cells) and not self._is_numeric(self.column):
            texts = list(map(str, self._distinct[0]))
            if len(texts) > _MOST_CLASSES and have_a_unit(texts):
                raise InvalidInput(
                    "ambiguous_task",
                    f"Column {quote(self.column.name)} holds numbers with a unit, such as "
                    f"{quote(texts[0])}. Remove the unit, or set `task` to classification.",
                )
            return "classification"
        numbers = self.numbers()
        values, counts = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
        if len(values) <= 2:
            return "classification"
        if len(values) > _MOST_DOUBTFUL or (values != np.rint(values)).any():
            return "regression"
        if len(values) <= _MOST_CLASSES and 2 * (counts > 1).sum() > len(values):
            return "classification"
        raise InvalidInput(
            "ambiguous_task",
            f"Column {quote(self.column.name)} holds {len(values)} distinct whole numbers in "
            f"{counts.sum():,} rows, which may be classes or amounts. "
            "Set `task` to classification or regression.",
        )

    def match(self, classes: Sequence[Scalar] | Array) -> tuple[Indices, list[Scalar]]:
        """Codes among a model's `classes`, and the labels it lacks, whose codes follow them."""
        known = classes.tolist() if isinstance(classes, np.ndarray) else classes
        exact = {_identity(label): place for place, label in enumerate(known)}
        spelt = Feature(self.column.name, "category", levels=tuple(map(spell, known)))
        extra: list[Scalar] = []
        places = []
        for label in self._distinct[0]:
            place = exact.get(_identity(label))
            place = spelt.place(spell(label)) if place is None else place
            if place == UNSEEN:
                place = len(known) + len(extra)
                extra.append(label)
            places.append(place)
        return np.array([*places, MISSING], dtype=np.intp)[self.codes], extra

    @cached_property
    def _distinct(self) -> tuple[list[Any], Indices]:
        cells = self.column.cells
        labels = [_label(level) for level in cells.typed_levels()]
        identities = sorted({_identity(label) for label in labels if label is not None})
        places = {identity: place for place, identity in enumerate(identities)}
        codes = [MISSING if label is None else places[_identity(label)] for label in labels]
        return [label for _, label in identities], np.array(codes, dtype=np.intp)[cells.codes]

    def _is_numeric(self, cells: Cells) -> bool:
        """Whether the labels are numbers, or so nearly that the odd cells must be mistakes."""
        texts = [label for label in self._distinct[0] if isinstance(label, str)]
        count = len(self._distinct[0])
        if not texts:
            return not any(isinstance(label, bool) for label in self._distinct[0])
        words = [text for text in texts if not is_number(text) and text.lower() not in NUMBER_GAPS]
        if any(map(is_code, texts)) or len(words) > 0.2 * count:
            return False
        fractional = any(mark in text for text in texts for mark in ".," if text not in words)
        sent_as_text = cells.delimiter is None and len(texts) == count
        return count > _MOST_CLASSES or (fractional and not sent_as_text)


def _label(level: Scalar) -> Scalar:
    return tidy(level) or None if isinstance(level, str) else level


def _identity(label: Any) -> tuple[int, Any]:
    """A key that sorts labels of any type, and tells True from 1."""
    return 0 if isinstance(label, bool) else 2 if isinstance(label, str) else 1, label


def _share_a_number_type(labels: list[Any]) -> bool:
    types = set(map(type, labels))
    if types == {int}:
        return all(abs(label) < EXACT_INTEGERS for label in labels)
    return types in ({bool}, {float})
