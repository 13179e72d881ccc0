"""From columns to the rows that a kernel sees, learnt at training and stored in the model."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from mercer.arrays import Floats, Indices, Matrix, PlainData
from mercer.errors import InvalidInput, Notice
from mercer.limits import require_within
from mercer.rows import Rows
from mercer.tables import blocks
from mercer.tables.features import LEFT_OUT, NUMERIC, Feature
from mercer.tables.inference import TextChoice, infer_features
from mercer.tables.layout import Layout
from mercer.tables.one_hot import with_one_hot
from mercer.tables.report import ColumnReport, report_columns, report_matrix
from mercer.tables.scaling import Scale, Scaling
from mercer.tables.spelling import listing
from mercer.tables.table import Table


@dataclass(frozen=True)
class Encoder:
    """The coordinates are the numeric columns, filled and scaled, and then the categories.

    A plain matrix has no `features`. Without a `scaling`, numbers pass as they are, and gaps fail.
    """

    layout: Layout
    features: tuple[Feature, ...]
    scale: Scale = "none"
    scaling: Scaling | None = None
    sparse: bool = False
    """Whether a plain matrix is kept sparse."""
    keep_constant: bool = False
    notices: tuple[Notice, ...] = ()

    @classmethod
    def learn(
        cls,
        table: Table,
        *,
        scale: Scale | None = None,
        weights: Floats | None = None,
        text: TextChoice = None,
        keep_constant: bool = False,
    ) -> Encoder:
        """The default `scale` is standard, but none for data that is wide and sparse."""
        plan = cls._plan(table, text, keep_constant, keep_all=False)
        if plan.sparse and scale in (None, "none"):
            return plan
        return plan._fitted(table, weights, scale or "standard")

    @classmethod
    def verbatim(cls, table: Table, *, text: TextChoice = None) -> Encoder:
        """An encoder that scales, fills and leaves out nothing."""
        return cls._plan(table, text, keep_constant=True, keep_all=True).relearn(table, None)

    def relearn(self, table: Table, weights: Floats | None) -> Encoder:
        """The same kinds of column, with all else learnt from the rows that have weight."""
        if self.scaling is None:
            return replace(self, features=self._with_levels(table, weights))
        return self._fitted(table, weights, self.scale)

    def align(self, table: Table, field: str = "X") -> Table:
        """A query with its columns named as the model's are."""
        return self.layout.align(table, self.features, field)

    def encode(self, table: Table, field: str = "X") -> tuple[Rows, list[Notice]]:
        table = self.layout.align(table, self.features, field)
        notices = list(table.notices)
        if self.sparse:
            return Rows(blocks.sparse_block(table, field)), notices
        vectors: Matrix = self._scaled(self._numbers(table, field), field, notices)
        if self._categories:
            codes = []
            for feature in self._categories:
                places, noted = feature.codes(table.column(feature.name, field))
                codes.append(places)
                notices += noted
            vectors = with_one_hot(vectors, codes, self._category_starts, self.width)
        texts = {one.name: one.texts(table.column(one.name, field)) for one in self._texts}
        return Rows(vectors, texts, self.spans), notices

    @property
    def input_width(self) -> int:
        return self.layout.width

    @cached_property
    def width(self) -> int:
        """How many coordinates a row becomes."""
        return sum(map(len, self.spans.values())) if self.features else self.input_width

    @cached_property
    def spans(self) -> dict[str, range]:
        """The coordinates of each column."""
        if not self.features:
            return {} if self.sparse else _position_spans(self.input_width)
        spans, start = {}, 0
        for feature in (*self._numeric, *self._categories):
            spans[feature.name] = range(start, start := start + (len(feature.levels) or 1))
        return spans

    @property
    def only_text(self) -> bool:
        return bool(self._texts) and not self.width

    @property
    def depends_on_rows(self) -> bool:
        """Whether other rows of the training table could have given another encoding of it."""
        if self._categories or self.scaling is None:
            return bool(self._categories)
        return bool(self.scaling.gaps.any() or (self.scale != "none" and self.width))

    @property
    def report(self) -> list[ColumnReport]:
        if not self.features and self.scaling is None:
            return [report_matrix(self.input_width)]
        features = self.features or tuple(Feature(name, "number") for name in self.spans)
        return report_columns(features, self.scaling, self.scale)

    def to_data(self) -> PlainData:
        return {
            "layout": self.layout.to_data(),
            "features": [feature.to_data() for feature in self.features],
            "scale": self.scale,
            "scaling": self.scaling and self.scaling.to_data(),
            "sparse": self.sparse,
            "keep_constant": self.keep_constant,
        }

    @classmethod
    def from_data(cls, data: PlainData) -> Encoder:
        return cls(
            Layout.from_data(data["layout"]),
            tuple(map(Feature.from_data, data["features"])),
            data["scale"],
            data["scaling"] and Scaling.from_data(data["scaling"]),
            data["sparse"],
            data["keep_constant"],
        )

    @classmethod
    def _plan(cls, table: Table, text: TextChoice, keep_constant: bool, keep_all: bool) -> Encoder:
        """The kinds of the columns, with nothing yet learnt from their values."""
        matrix = table.matrix
        sparse = blocks.is_wide_and_sparse(matrix)
        features: list[Feature] = []
        notices: list[Notice] = []
        if not sparse and (matrix is None or table.header is not None):
            features, notices = infer_features(
                table, text, keep_constant=keep_constant, keep_all=keep_all
            )
        layout = Layout.of(table, features)
        return cls(layout, tuple(features), "none", None, sparse, keep_constant, tuple(notices))

    def _fitted(self, table: Table, weights: Floats | None, scale: Scale) -> Encoder:
        block = self._numbers(table, "X")
        blocks.require_finite(block, "X", self._numeric_names, gaps_allowed=True)
        kinds = [feature.kind for feature in self._numeric]
        unscaled = np.array(kinds) == "boolean" if "boolean" in kinds else None
        scaling = Scaling.learn(
            block, weights, scale, unscaled=unscaled, keep_constant=self.keep_constant
        )
        features = self._with_levels(table, weights)
        fitted = Encoder(
            self.layout, features, scale, scaling, False, self.keep_constant, self.notices
        )
        require_within("max_width", fitted.width, "X", "Leave out columns with many categories")
        return fitted

    def _with_levels(self, table: Table, weights: Floats | None) -> tuple[Feature, ...]:
        return tuple(
            one.with_levels(table.column(one.name), weights) if one.kind == "category" else one
            for one in self.features
        )

    def _numbers(self, table: Table, field: str) -> Floats:
        """The numeric columns, with NaN for gaps."""
        if not self.features or (table.matrix is not None and table.header == self._plain_names):
            return blocks.number_block(table)
        positions = [table.position(name) for name in self._used_names]
        if None in positions:
            lacking = (name for name in self._used_names if table.position(name) is None)
            raise InvalidInput(
                "missing_column",
                f"{field} lacks columns that the model needs: {listing(lacking, 20)}. "
                f"It has {listing(table.names, 20)}. Add them, with null for a missing value.",
            )
        if table.matrix is not None and self._plain_names:
            return blocks.densify(table.matrix)[:, np.array(positions)]
        columns = [feature.numbers(table.column(feature.name)) for feature in self._numeric]
        return blocks.side_by_side(columns, len(table))

    def _scaled(self, block: Floats, field: str, notices: list[Notice]) -> Floats:
        scaling, names = self.scaling, self._numeric_names
        if scaling is None:
            blocks.require_finite(block, field, names)
            return np.ascontiguousarray(block)
        scaled = np.ascontiguousarray(block) if self.scale == "none" else scaling.apply(block)
        if np.count_nonzero(np.isfinite(scaled)) == scaled.size:
            return scaled
        blocks.require_finite(block, field, names, gaps_allowed=True)
        missing = np.isnan(block)
        # The card tells of gaps that training had, but NaN in a bare matrix may be an accident.
        surprising = missing.any(axis=0) & ((scaling.gaps == 0) | (not self.features))
        if surprising.any():
            columns = listing(names[at] if names else at for at in surprising.nonzero()[0].tolist())
            message = f"Gaps in {field} took the training median, in these columns: {columns}."
            notices.append(Notice(code="missing_values", message=message))
        scaled = scaling.apply(np.where(missing, scaling.fill, block))
        blocks.require_no_overflow(scaled, field, names)
        return scaled

    @cached_property
    def _numeric(self) -> list[Feature]:
        return [feature for feature in self.features if feature.kind in NUMERIC]

    @cached_property
    def _categories(self) -> list[Feature]:
        return [feature for feature in self.features if feature.kind == "category"]

    @cached_property
    def _texts(self) -> list[Feature]:
        return [feature for feature in self.features if feature.kind == "text"]

    @cached_property
    def _category_starts(self) -> Indices:
        return np.array([self.spans[feature.name].start for feature in self._categories])

    @cached_property
    def _used_names(self) -> tuple[str, ...]:
        return tuple(feature.name for feature in self.features if feature.kind not in LEFT_OUT)

    @cached_property
    def _numeric_names(self) -> list[str] | None:
        """Names for messages, if the columns have any."""
        return [feature.name for feature in self._numeric] if self.layout.named else None

    @cached_property
    def _plain_names(self) -> tuple[str, ...]:
        """The columns, if all are numbers, so that a query's matrix can be taken whole."""
        plain = all(one.kind == "number" or one.kind in LEFT_OUT for one in self.features)
        return self._used_names if plain else ()


@lru_cache(maxsize=8)
def _position_spans(width: int) -> dict[str, range]:
    return {str(position): range(position, position + 1) for position in range(width)}
