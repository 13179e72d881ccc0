"""Nyström landmarks: the few rows whose span stands in for the whole feature space."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh, lapack

from mercer.arrays import Floats, Indices, Precision
from mercer.errors import InvalidInput
from mercer.gram.matrix import require_finite
from mercer.learners.base import Sample

_LEAST_PIVOT = 1e-13
"""A landmark this near to the span of the others, in relative squared distance, adds only noise."""

_FLOAT32_PIVOT = 1e-5


@dataclass(frozen=True)
class Landmarks:
    """Rows z of a sample, with the features φ(x) = L⁻¹k(z, x) that they span, where LLᵀ = k(z, z).

    Then ⟨φ(x), φ(y)⟩ is the Nyström approximation of k(x, y) (Williams and Seeger 2001).
    """

    indices: Indices
    whitening: Floats
    """L⁻¹, which is lower triangular."""

    magnitude: float
    """The largest k(z, z)."""

    precision: Precision
    """float32, if the landmarks lie so far apart that whitening leaves enough of its digits."""

    @classmethod
    def among(cls, sample: Sample, candidates: Indices) -> Landmarks:
        """The linearly independent `candidates`, as a pivoted Cholesky factorisation finds them."""
        matrix = require_finite(sample.gram().square(candidates))
        if not sample.kernel.is_mercer:
            matrix = _flipped(matrix)
        magnitude = float(matrix.diagonal().max())
        factor, pivots, rank, _ = lapack.dpstrf(matrix.T, _LEAST_PIVOT * magnitude, lower=True)
        if rank == 0:
            raise InvalidInput(
                "degenerate_kernel",
                "The kernel is zero on every landmark. Check the features and the kernel's "
                "parameters, or raise `approximate`.",
            )
        whitening, _ = lapack.dtrtri(np.tril(factor[:rank, :rank]), lower=True)
        are_well_apart = factor[rank - 1, rank - 1] ** 2 >= _FLOAT32_PIVOT * magnitude
        precision = np.float32 if are_well_apart else np.float64
        return cls(candidates[pivots[:rank] - 1], whitening, magnitude, precision)

    def __len__(self) -> int:
        return len(self.indices)

    def coefficients(self, direction: Floats) -> Floats:
        """α such that Σⱼ αⱼ·k(zⱼ, x) = ⟨direction, φ(x)⟩."""
        return self.whitening.T @ direction


def _flipped(matrix: Floats) -> Floats:
    """The matrix with each eigenvalue made positive, which defines a norm for any kernel."""
    values, vectors = eigh(matrix, driver="evd")
    root = vectors * np.sqrt(np.abs(values))
    return np.asarray(root @ root.T)
