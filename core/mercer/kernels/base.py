"""What every kernel is: an immutable value that can build its Gram matrix."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from mercer.arrays import Floats, Indices, PlainData, Precision
from mercer.gram.base import Gram
from mercer.rows import Rows


class Kernel(BaseModel, ABC):
    """An inner product k(x, y) = ⟨φ(x), φ(y)⟩, or a function that is used as one."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True
    )

    type: str
    columns: tuple[str, ...] | None = Field(
        None,
        min_length=1,
        exclude_if=lambda columns: columns is None,
        description="On a part of a sum or product: the columns that it reads.",
    )

    @property
    def parts(self) -> tuple["Kernel", ...]:
        """The kernels that this one is built from. Its properties follow from theirs."""
        return ()

    @property
    def is_mercer(self) -> bool:
        """Whether the parameters alone make every Gram matrix positive semidefinite."""
        return all(part.is_mercer for part in self.parts)

    @property
    def reads_text(self) -> bool:
        return any(part.reads_text for part in self.parts)

    @property
    def reads_vectors(self) -> bool:
        return any(part.reads_vectors for part in self.parts)

    @property
    def tolerates_scaling(self) -> bool:
        return all(part.tolerates_scaling for part in self.parts)

    @property
    def learns_from_unlabelled(self) -> bool:
        return any(part.learns_from_unlabelled for part in self.parts)

    def resolve(self, rows: Rows, weights: Floats | None = None) -> Self:
        """This kernel with every parameter that depends on the data fixed from `rows`."""
        return self

    @abstractmethod
    def gram(self, rows: Rows, precision: Precision = np.float64) -> Gram[Any]:
        """The resolved kernel with `rows` as its sources. It may exceed the `precision` asked."""

    def support_rows(self, rows: Rows, indices: Indices) -> Rows:
        """What a model must keep of these training rows, to compare new rows with them."""
        return rows.take(indices)

    def support_gram(self, support: Rows, precision: Precision) -> Gram[Any]:
        """The kernel with `support_rows` as its sources."""
        return self.gram(support, precision)

    def to_data(self) -> PlainData:
        return self.model_dump(exclude_none=True)
