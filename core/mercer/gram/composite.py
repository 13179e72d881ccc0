"""Gram matrices that are built from others: on mapped rows, summed, or multiplied."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from mercer.arrays import Floats, Indices, Matrix
from mercer.gram.base import Gram, Targets
from mercer.gram.square import Recipe
from mercer.rows import Rows

_LEAST_BLOCK_COST = 100


class MappedGram(Gram[Targets]):
    """k(φ(x), φ(z)), from a Gram matrix whose sources are already mapped."""

    def __init__(self, inner: Gram[Targets], mapping: Callable[[Rows], Rows]) -> None:
        self._inner, self._mapping = inner, mapping
        self.size, self.precision, self.cost = inner.size, inner.precision, inner.cost

    @property
    def recipe(self) -> Recipe | None:
        return self._inner.recipe

    def prepare(self, queries: Rows) -> Targets:
        return self._inner.prepare(self._mapping(queries))

    def subset(self, indices: Indices) -> Targets:
        return self._inner.subset(indices)

    def block(self, sources: Indices, targets: Targets) -> Floats:
        return self._inner.block(sources, targets)

    def square(self, indices: Indices) -> Floats:
        return self._inner.square(indices)

    def apply(self, sources: Indices, weights: Matrix, targets: Targets) -> Floats:
        return self._inner.apply(sources, weights, targets)

    def function(self, weights: Matrix) -> Callable[[Targets], Floats]:
        return self._inner.function(weights)

    def diagonal(self) -> Floats:
        return self._inner.diagonal()

    def roundoff(self) -> Floats:
        return self._inner.roundoff()


@dataclass(frozen=True)
class PartTargets:
    """The same rows, as each part has prepared them."""

    parts: list[Any]

    def __len__(self) -> int:
        return len(self.parts[0])


class _CombinedGram(Gram[PartTargets]):
    """A cell-by-cell function of several Gram matrices on the same sources."""

    def __init__(self, parts: Sequence[Gram[Any]]) -> None:
        self._parts = parts
        self.size = parts[0].size
        self.cost = sum(part.cost for part in parts)
        all_double = all(part.precision is np.float64 for part in parts)
        self.precision = np.float64 if all_double else np.float32

    @abstractmethod
    def _combine(self, values: Iterable[Floats]) -> Floats:
        """One array from an array for each part, any of which may be overwritten."""

    def prepare(self, queries: Rows) -> PartTargets:
        return PartTargets([part.prepare(queries) for part in self._parts])

    def subset(self, indices: Indices) -> PartTargets:
        return PartTargets([part.subset(indices) for part in self._parts])

    def block(self, sources: Indices, targets: PartTargets) -> Floats:
        pairs = zip(self._parts, targets.parts, strict=True)
        return self._combine_blocks(part.block(sources, own) for part, own in pairs)

    def square(self, indices: Indices) -> Floats:
        return self._combine_blocks(part.square(indices) for part in self._parts)

    def diagonal(self) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            return self._combine(part.diagonal().copy() for part in self._parts)

    def _combine_blocks(self, blocks: Iterable[Floats]) -> Floats:
        # Overflow is refused by whoever asked for the values.
        with np.errstate(over="ignore", invalid="ignore"):
            return self._combine(blocks).astype(self.precision, copy=False)


class SumGram(_CombinedGram):
    """Σ wᵢ kᵢ(x, z)."""

    def __init__(self, parts: Sequence[Gram[Any]], weights: Sequence[float]) -> None:
        super().__init__(parts)
        self._weights = weights

    def _combine(self, values: Iterable[Floats]) -> Floats:
        terms = (
            value if weight == 1 else np.multiply(value, weight, out=value)
            for value, weight in zip(values, self._weights, strict=True)
        )
        total = next(terms)
        for term in terms:
            total += term
        return total

    def apply(self, sources: Indices, weights: Matrix, targets: PartTargets) -> Floats:
        """The sum of the parts' products, so that each keeps its own fast path."""
        products = [partial(part.apply, sources, weights) for part in self._parts]
        return self._evaluate(products, targets)

    def function(self, weights: Matrix) -> Callable[[PartTargets], Floats]:
        return partial(self._evaluate, [part.function(weights) for part in self._parts])

    def _evaluate(self, terms: Sequence[Callable[[Any], Floats]], targets: PartTargets) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            return self._combine(term(own) for term, own in zip(terms, targets.parts, strict=True))

    def roundoff(self) -> Floats:
        errors = np.array([part.roundoff() for part in self._parts])
        return np.asarray(np.abs(self._weights) @ errors + super().roundoff())


class ProductGram(_CombinedGram):
    """Π kᵢ(x, z)."""

    def __init__(self, parts: Sequence[Gram[Any]]) -> None:
        super().__init__(parts)
        # Every part has to build its blocks here, even one whose own products need none.
        self.cost = sum(max(part.cost, _LEAST_BLOCK_COST) for part in parts)

    def _combine(self, values: Iterable[Floats]) -> Floats:
        factors = iter(values)
        total = next(factors)
        for factor in factors:
            total *= factor
        return total

    def roundoff(self) -> Floats:
        """Each part's error, times the largest that the other factors can be."""
        norms = np.sqrt(np.abs([part.diagonal() for part in self._parts]))
        largest = norms * norms.max(axis=1, keepdims=True, initial=0)
        errors = [
            part.roundoff() * np.delete(largest, index, axis=0).prod(axis=0)
            for index, part in enumerate(self._parts)
        ]
        return np.asarray(np.sum(errors, axis=0) + super().roundoff())
