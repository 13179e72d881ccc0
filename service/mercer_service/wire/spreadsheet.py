"""Predictions as a CSV table in which no text can act as a formula."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from typing import Any

from mercer.arrays import Array
from mercer.model import Prediction

CSV = "text/csv"

# A spreadsheet that is set to another separator starts a new cell at it, even inside quotes.
_FORMULA_START = re.compile(r"""(?:^|(?<=[;\t\r\n]))(?=[\s"]*[=+\-@＝＋－＠])""")
_HARMLESS = re.compile(r"[+-]?(?:\d+(?:[.,]\d*)?(?:[eE][+-]?\d+)?|\.\d+)?")


def prediction_table(prediction: Prediction, classes: Sequence[Any] | None) -> bytes:
    """The kept columns, then the prediction, the probabilities and the scores."""
    results = [
        *_columns("prediction", prediction.predictions, None),
        *_columns("probability", prediction.probabilities, classes),
        *_columns("score", prediction.scores, classes),
    ]
    taken = {name for name, _ in results}
    kept = [
        (f"kept_{name}" if name in taken else name, [_cell(value) for value in values])
        for name, values in (prediction.kept or {}).items()
    ]
    names, columns = zip(*kept, *results, strict=True)
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_cell, names))
    writer.writerows(zip(*columns, strict=True))
    return text.getvalue().encode()


def _columns(
    name: str, values: Array | None, classes: Sequence[Any] | None
) -> Iterator[tuple[str, list[Any]]]:
    """A column for each of an array's own, named by class or else numbered from 1."""
    if values is None:
        return
    if values.ndim == 2:
        for label, column in zip(classes or range(1, values.shape[1] + 1), values.T, strict=True):
            yield f"{name}_{_text(label)}", column.tolist()
    elif values.dtype.kind in "iuf":
        yield name, values.tolist()
    else:
        labels = values.tolist()
        cells = {label: _cell(label) for label in set(labels)}
        yield name, [cells[label] for label in labels]


def _text(value: object) -> object:
    return str(value).lower() if isinstance(value, bool) else value


def _cell(value: object) -> object:
    """An apostrophe tells a spreadsheet that what follows is text."""
    if isinstance(value, str) and not _HARMLESS.fullmatch(value):
        return _FORMULA_START.sub("'", value)
    return _text(value)
