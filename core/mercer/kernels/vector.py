"""Kernels on vectors: each is a profile of a dot product or of a distance."""

import math
from abc import abstractmethod
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from mercer.arrays import Floats, Matrix, Precision
from mercer.errors import InvalidInput
from mercer.gram import formula as f
from mercer.gram.base import Gram
from mercer.gram.choice import vector_gram
from mercer.gram.linear import LinearGram
from mercer.gram.vectors import require_width
from mercer.kernels.base import Kernel
from mercer.kernels.scales import typical_distance, unit_rows, variance
from mercer.rows import Rows

Positive = Annotated[float, Field(gt=0, strict=True)]
Number = Annotated[float, Field(strict=True)]


class VectorKernel(Kernel):
    @property
    def reads_vectors(self) -> bool:
        return True


class Linear(VectorKernel):
    """k(x, y) = ⟨x, y⟩."""

    type: Literal["linear"] = "linear"

    def gram(self, rows: Rows, precision: Precision = np.float64) -> Gram[Any]:
        return LinearGram(rows.vectors)


class Cosine(VectorKernel):
    """k(x, y) = ⟨x, y⟩ / (‖x‖‖y‖), and 0 if either is the zero vector."""

    type: Literal["cosine"] = "cosine"

    def gram(self, rows: Rows, precision: Precision = np.float64) -> Gram[Any]:
        width = rows.width

        def embed(queries: Rows) -> Matrix:
            require_width(queries, width)
            return unit_rows(queries.vectors)

        return LinearGram(embed(rows), embed)


class GammaKernel(VectorKernel):
    """A kernel whose measure is scaled by γ."""

    gamma: Positive | Literal["scale"] = Field(
        "scale", description='γ. "scale" takes it from the spread of the rows.'
    )

    @abstractmethod
    def formula(self, gamma: float) -> f.Formula: ...

    def spread(self, rows: Rows, weights: Floats | None) -> float:
        """The measure's typical size, which "scale" divides by: features × variance."""
        return rows.width * variance(rows.vectors, weights)

    def resolve(self, rows: Rows, weights: Floats | None = None) -> Self:
        if self.gamma != "scale":
            return self
        gamma = 1 / (self.spread(rows, weights) or 1.0)
        if not 0 < gamma < math.inf:
            raise InvalidInput(
                "kernel_overflow",
                "The magnitude of the features puts `gamma` outside the range of float64. "
                "Scale the features.",
            )
        return self.model_copy(update={"gamma": gamma})

    def gram(self, rows: Rows, precision: Precision = np.float64) -> Gram[Any]:
        return vector_gram(self.formula(float(self.gamma)), rows.vectors, precision)


class Polynomial(GammaKernel):
    """k(x, y) = (γ⟨x, y⟩ + coef0)^degree."""

    type: Literal["poly"] = "poly"
    coef0: Number = Field(1.0, description="With 0, the lower-order terms are lost.")
    degree: int = Field(3, ge=1, le=1000)

    @property
    def is_mercer(self) -> bool:
        return self.coef0 >= 0

    def formula(self, gamma: float) -> f.Formula:
        return f.Formula(f.DOT, f.POWER, gamma, float(self.coef0), self.degree)


class Sigmoid(GammaKernel):
    """k(x, y) = tanh(γ⟨x, y⟩ + coef0), which is no inner product in general."""

    type: Literal["sigmoid"] = "sigmoid"
    coef0: Number = 0.0

    @property
    def is_mercer(self) -> bool:
        return False

    def formula(self, gamma: float) -> f.Formula:
        return f.Formula(f.DOT, f.TANH, gamma, float(self.coef0))


class Rbf(GammaKernel):
    """k(x, y) = exp(−γ‖x − y‖²)."""

    type: Literal["rbf"] = "rbf"
    sigma: Annotated[Positive, Field(ge=1e-150, le=1e150)] | None = Field(
        None,
        description="The width σ, in place of `gamma`: γ = 1/(2σ²).",
        exclude_if=lambda sigma: sigma is None,
    )

    @model_validator(mode="after")
    def _one_width(self) -> Self:
        # An echoed kernel has both, and must be accepted back.
        if self.sigma and self.gamma != "scale" and not math.isclose(self.gamma, self._from_sigma):
            raise ValueError("`gamma` and `sigma` disagree: give only one of them")
        return self

    @property
    def _from_sigma(self) -> float:
        return 0.5 / (self.sigma or 1.0) ** 2

    def resolve(self, rows: Rows, weights: Floats | None = None) -> Self:
        if self.sigma is None:
            return super().resolve(rows, weights)
        return self.model_copy(update={"gamma": self._from_sigma})

    def formula(self, gamma: float) -> f.Formula:
        return f.Formula(f.SQUARED_DISTANCE, f.EXP, -gamma)


class Laplacian(GammaKernel):
    """k(x, y) = exp(−γ‖x − y‖₁). By default 1/γ is the typical distance between rows."""

    type: Literal["laplacian"] = "laplacian"

    def spread(self, rows: Rows, weights: Floats | None) -> float:
        return typical_distance(f.MANHATTAN, rows.vectors, weights)

    def formula(self, gamma: float) -> f.Formula:
        return f.Formula(f.MANHATTAN, f.EXP, -gamma)


class Chi2(GammaKernel):
    """k(x, y) = exp(−γ Σ (xᵢ − yᵢ)²/(xᵢ + yᵢ)), for features that are not negative.

    By default 1/γ is the typical distance between rows.
    """

    type: Literal["chi2"] = "chi2"

    @property
    def tolerates_scaling(self) -> bool:
        return False

    def spread(self, rows: Rows, weights: Floats | None) -> float:
        return typical_distance(f.CHI_SQUARED, rows.vectors, weights)

    def formula(self, gamma: float) -> f.Formula:
        return f.Formula(f.CHI_SQUARED, f.EXP, -gamma)
