"""The columns that a model was trained on, and matching a query's columns to them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from mercer.arrays import PlainData
from mercer.errors import InvalidInput, Notice
from mercer.tables.features import LEFT_OUT, UNSEEN, Feature
from mercer.tables.spelling import fold, listing, spell
from mercer.tables.table import Table

_BY_POSITION = Notice(
    code="matched_by_position",
    message="The training rows had no column names, so these columns were matched by their order.",
)


@dataclass(frozen=True)
class Layout:
    """`width` columns. `orders` are their names in each order that a headerless query may have."""

    width: int
    named: bool = False
    orders: tuple[tuple[str, ...], ...] = ()
    index_base: int | None = None

    @classmethod
    def of(cls, table: Table, features: Sequence[Feature]) -> Layout:
        if not features:
            return cls(table.width, index_base=table.index_base)
        used = tuple(feature.name for feature in features if feature.kind not in LEFT_OUT)
        orders = dict.fromkeys((table.names, used, table.source_names or table.names))
        return cls(table.width, table.named, tuple(orders))

    def align(self, table: Table, features: Sequence[Feature], field: str) -> Table:
        """The query with the names, or else the width, that the model's columns have."""
        if table.index_base is not None:
            table = self._reindexed(table, field)
        if not self.orders:
            self._require_width(table, [self.width], field)
            if not table.named:
                return table
            return replace(table, unnamed=True, notices=(*table.notices, _BY_POSITION))
        if table.header in self.orders:
            return table
        if table.first_row is not None:
            table = self._with_true_header(table, features, field)
        if table.named and (self.named or table.position(self.orders[0][0]) is not None):
            return table
        self._require_width(table, [len(order) for order in self.orders], field)
        names = next(order for order in self.orders if len(order) == table.width)
        return table.renamed(names, [_BY_POSITION] if table.named else [])

    def _require_width(self, table: Table, widths: list[int], field: str) -> None:
        if table.width in widths:
            return
        names = f": {listing(self.orders[0], 20)}" if self.named else ""
        raise InvalidInput(
            "wrong_width",
            f"{field} has rows of width {table.width:,}, but {self.width:,} columns are "
            f"expected{names}. Send a list of rows, each with those columns.",
        )

    def _with_true_header(self, table: Table, features: Sequence[Feature], field: str) -> Table:
        """The file, with the judgement of its first row corrected by what the model knows."""
        cells = table.first_row or ()
        known = {fold(feature.name) for feature in features if feature.kind not in LEFT_OUT}
        is_header = self.named and known <= set(map(fold, cells))
        if is_header and not table.named:
            if len(table) == 1:
                raise InvalidInput("empty_input", f"{field} has no rows below its header.")
            return table.take(np.arange(1, len(table))).renamed(cells)
        if not table.named or known & set(map(fold, cells)):
            return table
        by_name = {feature.name: feature for feature in features}
        order = next((order for order in self.orders if len(order) == len(cells)), None)
        if order is None or not all(map(_could_hold, map(by_name.get, order), cells)):
            return table
        return table.with_header_as_row()

    def _reindexed(self, table: Table, field: str) -> Table:
        """A LIBSVM file, which states neither its first index nor its width, given the model's."""
        matrix = csr_array(table.matrix)
        assert table.index_base is not None
        shift = 0 if self.index_base is None else table.index_base - self.index_base
        if shift < 0:
            raise InvalidInput(
                "wrong_index_base",
                f"{field} has feature index 0, but the training file counted from 1. "
                "Number the features alike in both.",
            )
        shape = (len(table), max(table.width + shift, self.width))
        matrix = csr_array((matrix.data, matrix.indices + shift, matrix.indptr), shape=shape)
        notices = table.notices
        if shape[1] > self.width:
            message = (
                f"{field} has feature indices past the {self.width:,} features that training had. "
                "They were ignored."
            )
            matrix = matrix[:, : self.width]
            notices += (Notice(code="unseen_feature", message=message),)
        return replace(
            table, shape=matrix.shape, matrix=matrix, built={}, index_base=None, notices=notices
        )

    def to_data(self) -> PlainData:
        return {
            "width": self.width,
            "named": self.named,
            "orders": [list(order) for order in self.orders],
            "index_base": self.index_base,
        }

    @classmethod
    def from_data(cls, data: PlainData) -> Layout:
        orders = tuple(map(tuple, data["orders"]))
        return cls(data["width"], data["named"], orders, data["index_base"])


def _could_hold(feature: Feature | None, cell: str) -> bool:
    """Whether a cell is more likely a value of the feature than another name for it."""
    if feature is None or feature.kind in LEFT_OUT or not spell(cell):
        return True
    if feature.kind == "category":
        return feature.place(spell(cell)) != UNSEEN
    if feature.kind == "text":
        return not cell.isidentifier() or len(cell) >= 15
    return feature.kind == "boolean" and cell.lower() in ("yes", "no")
