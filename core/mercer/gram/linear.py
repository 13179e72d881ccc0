"""The Gram matrix of explicit features, whose products go through one weight vector."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mercer.arrays import Floats, Indices, Matrix
from mercer.gram.base import Gram
from mercer.gram.choice import stays_sparse, vector_gram
from mercer.gram.formula import DOT, POWER, Formula
from mercer.gram.square import Recipe
from mercer.gram.vectors import as_dense, as_sparse, require_width
from mercer.rows import Rows

DENSE_WEIGHT_CELLS = 2**24
ZERO_SUM = 1e-12  # Of the weights' sizes: a smaller sum is a zero that was rounded.


@dataclass
class Explicit:
    """Targets as they are, and packed for blocks only if a block is asked for."""

    vectors: Matrix
    packer: Gram[Any]

    def __len__(self) -> int:
        return int(self.vectors.shape[0])

    @cached_property
    def packed(self) -> Any:
        return self.packer.prepare(Rows(self.vectors))


class LinearGram(Gram[Explicit]):
    """k(x, z) = ⟨φ(x), φ(z)⟩, where `features` is φ of the sources and `embed` is φ of new rows."""

    precision = np.float64
    cost = 0.0  # A product costs (sources + targets) × features, so keeping values never pays.

    def __init__(self, features: Matrix, embed: Callable[[Rows], Matrix] | None = None) -> None:
        self._features = as_sparse(features) if stays_sparse(features) else as_dense(features)
        self._embed = embed or self._unchanged
        self._blocks = vector_gram(Formula(DOT, POWER), self._features, np.float64)
        self.size = self._blocks.size

    @property
    def recipe(self) -> Recipe | None:
        return self._blocks.recipe

    def prepare(self, queries: Rows) -> Explicit:
        return Explicit(self._embed(queries), self._blocks)

    def subset(self, indices: Indices) -> Explicit:
        return Explicit(self._features[indices], self._blocks)

    def block(self, sources: Indices, targets: Explicit) -> Floats:
        return self._blocks.block(sources, targets.packed)

    def square(self, indices: Indices) -> Floats:
        return self._blocks.square(indices)

    def apply(self, sources: Indices, weights: Matrix, targets: Explicit) -> Floats:
        return _project(targets, normals(self._features[sources], weights))

    def function(self, weights: Matrix) -> Callable[[Explicit], Floats]:
        directions = normals(self._features, weights)
        return lambda targets: _project(targets, directions)

    def diagonal(self) -> Floats:
        return self._blocks.norms

    def _unchanged(self, queries: Rows) -> Matrix:
        require_width(queries, self._blocks.width)
        return queries.vectors


def normals(features: Matrix, weights: Matrix) -> Matrix:
    """w = Σⱼ weights[j]·φ(xⱼ) for each output, left sparse only if it is too large to be dense."""
    if isinstance(features, np.ndarray) and len(features):
        # Taken from one of the rows, so that an offset cancels exactly where the weights sum to 0.
        sums = weights.sum(axis=0)
        sums = sums * (np.abs(sums) > ZERO_SUM * abs(weights).sum(axis=0))
        return np.asarray(
            (features - features[0]).T @ weights + np.multiply.outer(features[0], sums)
        )
    product = features.T @ weights
    if isinstance(product, np.ndarray):
        return product
    return product.toarray() if np.prod(product.shape) <= DENSE_WEIGHT_CELLS else product.tocsr()


def _project(targets: Explicit, directions: Matrix) -> Floats:
    with np.errstate(over="ignore", invalid="ignore"):  # Callers check the result.
        values = targets.vectors @ directions
    return values if isinstance(values, np.ndarray) else np.asarray(values.toarray())
