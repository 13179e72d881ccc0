"""An encoder as ONNX operators: one input for each column, or one for a plain matrix."""

from collections.abc import Iterator

import numpy as np

from mercer.export.graph import DOUBLE, ML, STRING, Graph, Tensor
from mercer.tables import Encoder
from mercer.tables.features import NUMERIC, UNSEEN, Feature
from mercer.tables.spelling import GAPS, spell

ROWS = "rows"


def unused_prefix(encoder: Encoder) -> str:
    """A start for made-up names that no column's name has."""
    prefix = "_"
    while any(feature.name.startswith(prefix) for feature in encoder.features):
        prefix += "_"
    return prefix


def encode(graph: Graph, encoder: Encoder) -> Tensor:
    """Declare the inputs, and give the coordinates that the kernel sees."""
    if not encoder.features:
        return _scaled(graph.input("X", DOUBLE, [ROWS, encoder.input_width]), encoder)
    numbers, categories = [], []
    for feature in encoder.features:
        if feature.kind in NUMERIC:
            numbers.append(graph.input(feature.name, DOUBLE, [ROWS, 1]))
        elif feature.kind == "category":
            categories.append(_one_hot(graph.input(feature.name, STRING, [ROWS, 1]), feature))
    scaled = [_scaled(graph.concatenate(numbers), encoder)] if numbers else []
    return graph.concatenate(scaled + categories)


def _scaled(numbers: Tensor, encoder: Encoder) -> Tensor:
    if (scaling := encoder.scaling) is None:
        return numbers
    filled = numbers.op("IsNaN").op("Where", scaling.fill, numbers)
    return (filled - scaling.center) / scaling.spread


def _one_hot(texts: Tensor, feature: Feature) -> Tensor:
    """ONNX looks text up exactly, so the encoder is asked where each likely spelling belongs."""
    spellings = sorted({text for level in (*feature.levels, *GAPS) for text in _spellings(level)})
    places = texts.op(
        "LabelEncoder",
        domain=ML,
        keys_strings=spellings,
        values_int64s=[feature.place(spell(text)) for text in spellings],
        default_int64=UNSEEN,
    )
    return places.op("Equal", np.arange(len(feature.levels))).as_double()


def _spellings(level: str) -> Iterator[str]:
    for text in (level, level.lower(), level.upper(), level.title(), level.replace("nan", "NaN")):
        yield from (text, f" {text}", f"{text} ")
    if level.removeprefix("-").isdigit():
        yield f"{level}.0"
