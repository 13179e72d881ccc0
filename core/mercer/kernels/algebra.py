"""Sums and products of kernels, each part on its own columns if it names them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, model_validator

from mercer.arrays import Floats, PlainData, Precision
from mercer.errors import InvalidInput
from mercer.gram.base import Gram
from mercer.gram.composite import MappedGram, ProductGram, SumGram
from mercer.kernels.base import Kernel
from mercer.rows import Rows

if TYPE_CHECKING:
    from mercer.kernels.union import Part


class Combination(Kernel):
    """A kernel that is a function of the values of its `kernels`."""

    kernels: tuple[Part, ...] = Field(min_length=1, description="The parts.")

    @property
    def parts(self) -> tuple[Kernel, ...]:
        return self.kernels

    def resolve(self, rows: Rows, weights: Floats | None = None) -> Self:
        resolved = tuple(part.resolve(_seen_by(part, rows), weights) for part in self.kernels)
        return self.model_copy(update={"kernels": resolved})

    def to_data(self) -> PlainData:
        return super().to_data() | {"kernels": [part.to_data() for part in self.kernels]}


class Sum(Combination):
    """Σ wᵢ kᵢ(x, y), which joins the parts' feature spaces end to end."""

    type: Literal["sum"] = "sum"
    weights: tuple[NonNegativeFloat, ...] | None = Field(
        None, description="One for each part. By default all are 1."
    )

    @model_validator(mode="after")
    def _check_weights(self) -> Self:
        if self.weights is not None and len(self.weights) != len(self.kernels):
            raise ValueError(
                f"`weights` needs one value for each of the {len(self.kernels)} `kernels`, "
                f"and has {len(self.weights)}"
            )
        if not self._terms:
            raise ValueError("`weights` needs at least one value above 0")
        return self

    @property
    def _all_weights(self) -> tuple[float, ...]:
        return self.weights or (1.0,) * len(self.kernels)

    @property
    def _terms(self) -> list[tuple[Kernel, float]]:
        return [term for term in zip(self.kernels, self._all_weights, strict=True) if term[1] > 0]

    @property
    def is_mercer(self) -> bool:
        return all(part.is_mercer for part, _ in self._terms)

    def resolve(self, rows: Rows, weights: Floats | None = None) -> Self:
        return super().resolve(rows, weights).model_copy(update={"weights": self._all_weights})

    def gram(self, rows: Rows, precision: Precision = np.float64) -> Gram[Any]:
        grams = [_part_gram(part, rows, precision) for part, _ in self._terms]
        return SumGram(grams, [weight for _, weight in self._terms])


class Product(Combination):
    """Π kᵢ(x, y), whose features are the products of one feature from each part."""

    type: Literal["product"] = "product"

    def gram(self, rows: Rows, precision: Precision = np.float64) -> Gram[Any]:
        return ProductGram([_part_gram(part, rows, precision) for part in self.kernels])


def _seen_by(part: Kernel, rows: Rows) -> Rows:
    seen = rows if part.columns is None else rows.select(part.columns)
    if part.reads_vectors and seen.texts and seen.width == 0:
        raise InvalidInput(
            "no_numbers",
            f"The {part.type} part of the kernel compares numbers, and is given only the text in "
            f"{', '.join(map(repr, seen.texts))}. Change its `columns`, or use spectrum on text.",
        )
    return seen


def _part_gram(part: Kernel, rows: Rows, precision: Precision) -> Gram[Any]:
    gram = part.gram(_seen_by(part, rows), precision)
    if part.columns is None:
        return gram
    return MappedGram(gram, lambda queries: _seen_by(part, queries))
