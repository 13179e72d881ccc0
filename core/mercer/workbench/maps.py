"""A kernel's explicit feature map, checked against the kernel itself."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mercer.arrays import Floats
from mercer.errors import InvalidInput, Notice
from mercer.gram import feature_maps
from mercer.gram.base import Gram
from mercer.gram.matrix import full_matrix
from mercer.gram.vectors import as_dense
from mercer.kernels import Kernel, Linear, Polynomial, Rbf, parse_kernel
from mercer.limits import require_within
from mercer.rows import Rows
from mercer.tables import as_table
from mercer.workbench.matrices import Binding, KernelLike, bind

DEFAULT_ORDER = 8
MAX_ORDER = 100
_STRIP_ROWS = 256


@dataclass(frozen=True)
class FeatureMap:
    """φ(x) for each row, and the largest |⟨φ(x), φ(y)⟩ − k(x, y)| among the rows."""

    features: Floats
    terms: list[str]
    dimension: int
    max_error: float
    error_bound: float | None
    order: int | None
    kernel: Kernel
    warnings: tuple[Notice, ...]


def feature_map(kernel: KernelLike, X: object, order: int | None = None) -> FeatureMap:
    """The exact map of a linear or poly kernel, or the Taylor map of rbf cut at `order`."""
    kernel = parse_kernel(kernel)
    order = _checked_order(kernel, order)
    table = as_table(X, "X", flat="row")
    bound = bind(kernel, table)
    rows, series = bound.rows, _series(bound.kernel, order)
    dimension = feature_maps.require_buildable(series, len(rows), rows.width)
    subject, remedy = f"A feature map of dimension {dimension}", "Send fewer rows"
    require_within("max_matrix_work", len(rows) ** 2 * dimension, subject, remedy)
    require_within("max_memory_bytes", 32 * len(rows) * dimension, subject, remedy)
    gram = bound.gram(len(rows))
    vectors = as_dense(rows.vectors)
    features, terms = feature_maps.expand(series, vectors, _names(bound) if table.named else None)
    error = _largest_error(gram, rows, features)
    limit = None if order is None else feature_maps.rbf_error_bound(vectors, series.gamma, order)
    return FeatureMap(features, terms, dimension, error, limit, order, bound.kernel, bound.notices)


def _checked_order(kernel: Kernel, order: int | None) -> int | None:
    if not isinstance(kernel, Linear | Polynomial | Rbf):
        raise InvalidInput(
            "no_feature_map",
            f"`kernel` is {kernel.type}, and explicit maps are built for linear, poly and rbf. "
            "Choose one of those.",
        )
    if order is None:
        return DEFAULT_ORDER if isinstance(kernel, Rbf) else None
    if not isinstance(kernel, Rbf):
        raise InvalidInput(
            "no_effect", f"`order` has no effect on the exact map of {kernel.type}. Leave it out."
        )
    if not 0 <= order <= MAX_ORDER:
        raise InvalidInput("invalid_option", f"`order` must be from 0 to {MAX_ORDER}.")
    return order


def _series(kernel: Kernel, order: int | None) -> feature_maps.Series:
    if isinstance(kernel, Polynomial):
        return feature_maps.polynomial_series(float(kernel.gamma), kernel.coef0, kernel.degree)
    if isinstance(kernel, Rbf) and order is not None:
        return feature_maps.rbf_series(float(kernel.gamma), order)
    return feature_maps.polynomial_series(gamma=1, coef0=0, degree=1)


def _names(bound: Binding) -> list[str]:
    """A name for each coordinate. A category column has one coordinate for each level."""
    levels = {feature.name: feature.levels for feature in bound.encoder.features}
    names = [""] * bound.rows.width
    for name, span in bound.rows.spans.items():
        names[span.start : span.stop] = [f"{name}[{level}]" for level in levels.get(name, ())] or [
            name
        ]
    return names


def _largest_error(gram: Gram[Any], rows: Rows, features: Floats) -> float:
    strips = (slice(top, top + _STRIP_ROWS) for top in range(0, len(rows), _STRIP_ROWS))
    return max(
        float(np.abs(full_matrix(gram, rows.take(strip)) - features[strip] @ features.T).max())
        for strip in strips
    )
