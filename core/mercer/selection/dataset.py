"""The rows that a model learns from, with everything that is known about each."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from mercer.arrays import Array, Floats, Indices, Mask
from mercer.card import Label
from mercer.errors import Notice
from mercer.kernels import Kernel, Precomputed, Rbf, Spectrum, text_columns
from mercer.options import Task
from mercer.rows import Rows
from mercer.selection.metrics import mean_and_deviation
from mercer.tables import Encoder, Scale, Table


class Encoding(NamedTuple):
    encoder: Encoder
    rows: Rows
    notices: list[Notice]


class Units(NamedTuple):
    """A target y is fitted as (y − origin) / size."""

    origin: float = 0.0
    size: float = 1.0


class _Needs(NamedTuple):
    """What a kernel asks of its encoding. Kernels that ask the same share one."""

    verbatim: bool
    scale: Scale | None
    text: bool | frozenset[str] | None
    unlabelled: bool


def balanced_weights(codes: Indices, weights: Floats, classes: int) -> Floats:
    """For each class, the factor that gives all the classes present the same total weight."""
    totals = np.bincount(codes, weights, classes)
    present = totals > 0
    return np.asarray(totals.sum() / (present.sum() * np.where(present, totals, np.inf)))


@dataclass(frozen=True, eq=False)
class Dataset:
    """No row is ever removed: one that takes no part has weight 0, so positions stay as sent.

    The `weights` that the methods take are this dataset's own, or those of a fold.
    """

    task: Task
    table: Table
    targets: Array
    weights: Floats
    scale: Scale | None = None
    classes: Array | None = None
    class_weight: Floats | Literal["balanced"] | None = None
    groups: Indices | None = None
    unlabelled: Mask | None = None
    _encodings: dict[_Needs, Encoding] = field(default_factory=dict, init=False, repr=False)

    @property
    def labels(self) -> list[Label]:
        return [] if self.classes is None else self.classes.tolist()

    def default_kernel(self) -> Kernel:
        """Rbf, or the spectrum kernel if the only feature is free text."""
        encoding = self._encode(_Needs(False, self.scale, None, False))
        kernel = Spectrum() if encoding.encoder.only_text else Rbf()
        self._encodings[self._needs(kernel)] = encoding
        return kernel

    def encoding(self, kernel: Kernel) -> Encoding:
        """The rows as `kernel` sees them, by an encoder that is learnt from all of them."""
        needs = self._needs(kernel)
        if needs not in self._encodings:
            self._encodings[needs] = self._encode(needs)
        return self._encodings[needs]

    def fold_rows(self, kernel: Kernel, weights: Floats) -> Rows:
        """The same rows, by an encoder that is learnt from those that have `weights`."""
        encoder, rows, _ = self.encoding(kernel)
        if not encoder.depends_on_rows:
            return rows
        seen = self._seen(weights, kernel.learns_from_unlabelled)
        return encoder.relearn(self.table, seen).encode(self.table)[0]

    def resolve(self, kernel: Kernel, rows: Rows, weights: Floats) -> Kernel:
        """`kernel` with its parameters fixed from the rows that have `weights`."""
        if kernel.learns_from_unlabelled:
            return kernel.resolve(rows.take(np.flatnonzero(self._seen(weights, True))))
        return kernel.resolve(rows, _unless_uniform(weights))

    def penalties(self, weights: Floats) -> Floats:
        """The price of an error in each row: its weight times its class's."""
        if self.class_weight is None:
            return weights
        if isinstance(self.class_weight, str):
            return weights * balanced_weights(self.targets, weights, len(self.labels))[self.targets]
        return weights * self.class_weight[self.targets]

    def units(self, weights: Floats) -> Units:
        """A regression target is standardised, unless `scale` is `none`."""
        if self.task != "regression" or self.scale == "none":
            return Units()
        mean, deviation = self.moments(weights)
        return Units(mean, deviation or 1.0)

    def moments(self, weights: Floats) -> tuple[float, float]:
        """The mean and the standard deviation of the target."""
        return mean_and_deviation(self.targets[weights > 0], weights[weights > 0])

    def take(self, indices: Indices) -> "Dataset":
        return Dataset(
            self.task,
            self.table.take(indices),
            self.targets[indices],
            self.weights[indices],
            self.scale,
            self.classes,
            self.class_weight,
            None if self.groups is None else self.groups[indices],
        )

    def _needs(self, kernel: Kernel) -> _Needs:
        return _Needs(
            verbatim=isinstance(kernel, Precomputed),
            scale=self.scale if kernel.tolerates_scaling else "none",
            text=kernel.reads_text and (frozenset(text_columns(kernel)) or True),
            unlabelled=kernel.learns_from_unlabelled,
        )

    def _encode(self, needs: _Needs) -> Encoding:
        if needs.verbatim:
            encoder = Encoder.verbatim(self.table, text=False)
        else:
            encoder = Encoder.learn(
                self.table,
                scale=needs.scale,
                weights=_unless_uniform(self._seen(self.weights, needs.unlabelled)),
                text=needs.text,
                keep_constant=self.task == "outlier",
            )
        return Encoding(encoder, *encoder.encode(self.table))

    def _seen(self, weights: Floats, with_unlabelled: bool) -> Floats:
        if with_unlabelled and self.unlabelled is not None:
            return weights + self.unlabelled
        return weights


def _unless_uniform(weights: Floats) -> Floats | None:
    return weights if np.count_nonzero(weights != weights[0]) else None
