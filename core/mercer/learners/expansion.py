"""What every learner learns: f(z) = Σⱼ coefficients[j]·k(supportⱼ, z) + intercepts."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from mercer.arrays import Floats, Indices, Matrix, PlainData
from mercer.gram.base import Gram
from mercer.gram.formula import EXP
from mercer.gram.matrix import evaluate
from mercer.gram.vectors import VectorGram
from mercer.kernels import kernel_from_data
from mercer.kernels.base import Kernel
from mercer.rows import Rows, matrix_from_data, matrix_to_data

FLOAT32_FROM = 400  # With fewer support vectors, float64 is about as fast.


@dataclass(frozen=True, eq=False)
class Expansion:
    """`indices` place the support among the training rows. Outputs are good to `tolerance`."""

    kernel: Kernel
    support: Rows
    indices: Indices
    coefficients: Matrix
    intercepts: Floats
    tolerance: float = 0.0

    def __call__(self, queries: Rows) -> Floats:
        """One row of outputs for each query."""
        outputs = evaluate(*self._function, queries)
        outputs += self.intercepts
        return outputs

    @cached_property
    def _function(self) -> tuple[Gram[Any], Callable[[Any], Floats]]:
        gram = self._float32_gram() or self.kernel.support_gram(self.support, np.float64)
        return gram, gram.function(self.coefficients)

    def _float32_gram(self) -> Gram[Any] | None:
        """Only a kernel that decays with distance has round-off that no query can enlarge."""
        if not self.tolerance or len(self.support) < FLOAT32_FROM or self.kernel.reads_text:
            return None
        gram = self.kernel.support_gram(self.support, np.float32)
        if not (isinstance(gram, VectorGram) and gram.formula.profile == EXP):
            return None
        error = np.sqrt(np.max(gram.roundoff() ** 2 @ self.coefficients**2))
        return gram if error <= self.tolerance else None

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def to_data(self) -> PlainData:
        return {
            "kernel": self.kernel.to_data(),
            "support": self.support.to_data(),
            "indices": self.indices,
            "coefficients": matrix_to_data(self.coefficients),
            "intercepts": self.intercepts,
            "tolerance": self.tolerance,
        }

    @classmethod
    def from_data(cls, data: PlainData) -> Expansion:
        return cls(
            kernel_from_data(data["kernel"]),
            Rows.from_data(data["support"]),
            data["indices"],
            matrix_from_data(data["coefficients"]),
            data["intercepts"],
            data["tolerance"],
        )
