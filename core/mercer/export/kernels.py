"""An expansion as ONNX operators."""

from collections.abc import Callable
from functools import reduce
from operator import add, mul

import numpy as np

from mercer import kernels
from mercer.arrays import Floats, Matrix
from mercer.export.graph import Tensor, not_exportable
from mercer.gram.linear import normals
from mercer.kernels.scales import unit_rows
from mercer.learners.expansion import Expansion
from mercer.learners.one_vs_one import by_rival
from mercer.learners.voting import pairs
from mercer.rows import Rows

_NO_FORMULA = {
    kernels.Spectrum: "compares strings",
    kernels.Subsequence: "compares strings",
    kernels.Cluster: "is learnt from the rows",
    kernels.Manifold: "is learnt from the rows",
}
_TINY = float(np.finfo(np.float64).tiny)
_NEAR_CENTRE = 1e6
"""While γ‖x − centre‖² is below this, ‖x‖² + ‖z‖² − 2⟨x, z⟩ leaves rbf nine good digits."""


def require_exportable(kernel: kernels.Kernel) -> None:
    if reason := _NO_FORMULA.get(type(kernel)):
        raise not_exportable(
            f"The {kernel.type} kernel {reason}, and only kernels on vectors go into ONNX"
        )
    for part in kernel.parts:
        require_exportable(part)


def outputs(expansion: Expansion, queries: Tensor, rival_classes: int = 0) -> Tensor:
    """Σⱼ coefficients[j]·k(supportⱼ, z) + intercepts. `rival_classes` marks a one-vs-one SVM."""
    kernel, support, coefficients = expansion.kernel, expansion.support, expansion.coefficients
    if not len(support):
        sums = queries @ np.zeros((support.width, len(expansion.intercepts)))
    elif isinstance(kernel, kernels.Linear | kernels.Precomputed):
        sums = queries @ normals(support.vectors, coefficients)
    elif rival_classes > 2:
        sums = _class_by_class(_values(kernel, support, queries), coefficients, rival_classes)
    else:
        sums = _values(kernel, support, queries) @ coefficients
    return sums + expansion.intercepts


def _class_by_class(values: Tensor, coefficients: Matrix, classes: int) -> Tensor:
    """The product with `coefficients`, in a size that grows with the classes, not their square."""
    owners, compact = by_rival(coefficients, classes)
    members = [np.flatnonzero(owners == code) for code in range(classes)]
    halves = values.graph.concatenate([values.take(rows) @ compact[rows] for rows in members])
    first, second = pairs(classes).T
    rivals = classes - 1
    return halves.take(first * rivals + second - 1) + halves.take(second * rivals + first)


def _values(kernel: kernels.Kernel, support: Rows, queries: Tensor) -> Tensor:
    """k(z, x), with a row for each query and a column for each support vector."""
    if isinstance(kernel, kernels.Sum | kernels.Product):
        parts = [_part(part, support, queries) for part in kernel.kernels]
        if isinstance(kernel, kernels.Product):
            return reduce(mul, parts)
        terms: list[Tensor] = list(map(mul, parts, kernel.weights or [1.0] * len(parts)))
        return reduce(add, terms)
    vectors = queries.graph.dense(support.vectors)
    match kernel:
        case kernels.Cosine():
            lengths = (queries * queries).sum(1, keep=True).op("Sqrt").op("Max", _TINY)
            return (queries / lengths) @ unit_rows(vectors).T
        case kernels.Polynomial():
            base = queries @ (float(kernel.gamma) * vectors.T) + float(kernel.coef0)
            return base.op("Pow", float(kernel.degree))
        case kernels.Sigmoid():
            return (queries @ (float(kernel.gamma) * vectors.T) + float(kernel.coef0)).op("Tanh")
        case kernels.Rbf():
            distances = _squared_distances(queries, vectors, float(kernel.gamma))
        case kernels.Laplacian():
            distances = _over_features(lambda z, x: (z - x).op("Abs"), queries, vectors)
        case kernels.Chi2():
            distances = _over_features(_chi_squared_term, queries, vectors)
        case kernels.Linear():
            return queries @ vectors.T
        case _:
            raise not_exportable(f"The {kernel.type} kernel has no form in ONNX")
    return (distances * -float(kernel.gamma)).op("Exp")


def _part(kernel: kernels.Kernel, support: Rows, queries: Tensor) -> Tensor:
    if kernel.columns is None:
        return _values(kernel, support, queries)
    positions = Rows(np.arange(support.width, dtype=np.float64)[None], spans=support.spans)
    coordinates = positions.select(kernel.columns).vectors[0]
    return _values(kernel, support.select(kernel.columns), queries.take(coordinates))


def _squared_distances(queries: Tensor, vectors: Floats, gamma: float) -> Tensor:
    centre = np.median(vectors, axis=0)
    centred = vectors - centre
    norms = np.einsum("ij,ij->i", centred, centred)
    if gamma * norms.max() > _NEAR_CENTRE:
        return _over_features(lambda z, x: _square(z - x), queries, vectors)
    moved = queries - centre
    distances: Tensor = moved @ (-2 * centred.T) + norms + _square(moved).sum(1, keep=True)
    return distances.op("Max", 0.0)


def _chi_squared_term(query: Tensor, support: Tensor) -> Tensor:
    return _square(query - support) / (query + support).op("Max", _TINY)


def _over_features(
    term: Callable[[Tensor, Tensor], Tensor], queries: Tensor, vectors: Floats
) -> Tensor:
    """Σᵢ term(zᵢ, xᵢ), a feature at a time, so that memory stays at queries × support."""
    zeros = queries.graph.op("Expand", np.zeros(len(vectors)), queries.take([0]).op("Shape"))
    columns = queries.op("Transpose").op("Unsqueeze", [2])
    return queries.graph.fold(lambda total, z, x: total + term(z, x), zeros, columns, vectors.T)


def _square(value: Tensor) -> Tensor:
    return value * value
