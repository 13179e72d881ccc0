"""What was done with each column, as a model's card tells it."""

from datetime import datetime, timedelta

import numpy as np
from pydantic import BaseModel, Field

from mercer.tables.features import NUMERIC, Feature, Kind
from mercer.tables.scaling import Scale, Scaling

_MOST_LEVELS = 50
_SCALED = {"standard": "standardised", "minmax": "scaled to [−1, 1]", "none": "used as it is"}
_TREATMENTS = {
    "boolean": "0 or 1",
    "category": "one 0-or-1 feature for each category",
    "text": "read by the string kernel",
    "identifier": "left out: nearly every row has a value of its own",
    "constant": "left out: every row has the same value",
    "empty": "left out: it has no values",
    "free_text": "left out: this kernel does not read text",
}


class ColumnReport(BaseModel):
    """One column of the training table, and what was done with it."""

    name: str
    kind: Kind
    treatment: str
    width: int = Field(description="How many features it became.")
    missing: int | None = Field(None, description="Gaps in a number, boolean or date column.")
    fill: float | str | None = Field(None, description="What a gap takes.")
    categories: list[str] | None = Field(
        None, description=f'The first {_MOST_LEVELS} categories. Gaps are the category "".'
    )


def report_columns(
    features: tuple[Feature, ...], scaling: Scaling | None, scale: Scale
) -> list[ColumnReport]:
    statistics = iter(
        []
        if scaling is None
        else zip(
            scaling.gaps.tolist(),
            scaling.fill.tolist(),
            np.isinf(scaling.spread).tolist(),
            strict=True,
        )
    )
    return [
        _numeric(feature, scale, *next(statistics, (0, None, False)))
        if feature.kind in NUMERIC
        else _other(feature)
        for feature in features
    ]


def report_matrix(width: int) -> ColumnReport:
    """One entry for all the columns of a matrix that is used as it is."""
    return ColumnReport(
        name=f"0 to {width - 1}", kind="number", treatment=_SCALED["none"], width=width
    )


def _numeric(
    feature: Feature, scale: Scale, gaps: int, fill: float | None, constant: bool
) -> ColumnReport:
    treatment = _TREATMENTS.get(feature.kind, _SCALED[scale])
    shown: float | str | None = fill
    if feature.kind == "date":
        treatment = f"days since 1970, {treatment}"
        shown = None if fill is None else _date(fill)
    return ColumnReport(
        name=feature.name,
        kind=feature.kind,
        treatment="constant, so it has no effect" if constant else treatment,
        width=1,
        missing=gaps,
        fill=shown,
    )


def _date(days: float) -> str:
    epoch = datetime(1970, 1, 1)
    within = min(max(days, (datetime.min - epoch).days), (datetime.max - epoch).days)
    return (epoch + timedelta(days=within)).date().isoformat()


def _other(feature: Feature) -> ColumnReport:
    is_category = feature.kind == "category"
    return ColumnReport(
        name=feature.name,
        kind=feature.kind,
        treatment=_TREATMENTS[feature.kind],
        width=len(feature.levels),
        fill=feature.fill if is_category else None,
        categories=list(feature.levels[:_MOST_LEVELS]) if is_category else None,
    )
