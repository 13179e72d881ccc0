"""What learners are given, and what they return."""

from __future__ import annotations

import threading
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from mercer import threads
from mercer.arrays import Array, Floats, Indices, Matrix, Precision
from mercer.errors import Notice
from mercer.gram.base import KEEP_FROM_COST, Gram, tiles
from mercer.gram.choice import FLOAT32_DIGITS, robust_centre
from mercer.gram.matrix import full_matrix
from mercer.gram.stored import StoredGram
from mercer.kernels.base import Kernel
from mercer.kernels.vector import Linear
from mercer.learners.expansion import Expansion
from mercer.limits import limits
from mercer.monitor import Monitor
from mercer.rows import Rows

OUTPUT_ROWS = 8192
FEW_CELLS = 2**25
SMALL_DUAL = 4096  # Duals up to this size use so many of their rows that none is worth skipping.


class Sample:
    """Training rows under a resolved kernel, which about `fits` fits share, on any threads."""

    def __init__(self, kernel: Kernel, rows: Rows, fits: int = 1) -> None:
        self.kernel, self.rows, self.fits = kernel, rows, fits
        self._grams: dict[Precision, Gram[Any]] = {}
        self._shared: Gram[Any] | None = None
        self._lock, self._sharing = threading.Lock(), threading.Lock()

    def __len__(self) -> int:
        return len(self.rows)

    def __reduce__(self) -> tuple[Any, ...]:
        return Sample, (self.kernel, self.rows, self.fits)

    def gram(self, precision: Precision = np.float64) -> Gram[Any]:
        with self._lock:
            if precision not in self._grams:
                gram = self._grams[precision] = self.kernel.gram(self.rows, precision)
                self._grams.setdefault(gram.precision, gram)
            return self._grams[precision]

    def fastest_gram(self, monitor: Monitor, duals: int = 1) -> Gram[Any]:
        """In float32 if the kernel has it, and made once for all fits and `duals` if that pays."""
        with threads.holding(self._sharing):
            if self._shared is None:
                gram = self.gram(np.float32)
                if self._pays_to_share(gram, duals):
                    matrix = full_matrix(gram, None, monitor, self._storage(gram))
                    gram = StoredGram(matrix, gram.roundoff())
                self._shared = gram
            return self._shared

    def ready_gram(self) -> Gram[Any]:
        """The fastest that takes no time to make."""
        return self._shared or self.gram(np.float32)

    @cached_property
    def centred(self) -> tuple[Sample, Floats | None]:
        """This sample moved to the origin, and from where, if its kernel is linear.

        Coefficients that sum to zero are the same for both, and offsets no longer cancel.
        """
        vectors = self.rows.vectors
        if not (isinstance(self.kernel, Linear) and isinstance(vectors, np.ndarray)):
            return self, None
        centre = robust_centre(vectors)
        return Sample(self.kernel, Rows(vectors - centre), self.fits), centre

    def _storage(self, gram: Gram[Any]) -> Precision:
        """float32 if the values are within its range, which a Mercer kernel's diagonal shows."""
        largest = gram.diagonal().max(initial=0)
        is_in_range = 10.0**-FLOAT32_DIGITS < largest < 10.0**FLOAT32_DIGITS
        return np.float32 if self.kernel.is_mercer and is_in_range else gram.precision

    def _pays_to_share(self, gram: Gram[Any], duals: int) -> bool:
        cells, allowed = gram.size**2, limits()
        return (
            (self.fits > 1 or cells <= min(duals * SMALL_DUAL**2, FEW_CELLS))
            and gram.cost >= KEEP_FROM_COST
            and cells <= allowed.max_matrix_cells
            and cells * np.dtype(self._storage(gram)).itemsize <= allowed.kernel_cache_bytes // 2
        )


@dataclass(frozen=True, eq=False)
class Fit:
    """An expansion over the rows `support` of a sample, with what is known of its quality.

    `fitted` holds the predictions for the rows that took part, where they came at no cost.
    Outputs need only be good to `tolerance`. `steps` counts the solver's for each output, and
    `state` is whatever the same learner needs to start from here.
    """

    sample: Sample
    support: Indices
    coefficients: Matrix
    intercepts: Floats
    kkt_violation: float = 0.0
    notices: tuple[Notice, ...] = ()
    fitted: Array | None = None
    tolerance: float = 0.0
    steps: tuple[int, ...] = ()
    state: Any = None

    def outputs(self, indices: Indices) -> Floats:
        """The outputs at rows of the sample."""
        gram = self._output_gram()
        outputs = np.empty((len(indices), len(self.intercepts)))
        for span in tiles(len(indices), OUTPUT_ROWS):
            outputs[span] = gram.apply(self.support, self.coefficients, gram.subset(indices[span]))
        outputs += self.intercepts
        return outputs

    def expansion(self) -> Expansion:
        kernel = self.sample.kernel
        rows = kernel.support_rows(self.sample.rows, self.support)
        return Expansion(
            kernel, rows, self.support, self.coefficients, self.intercepts, self.tolerance
        )

    def _output_gram(self) -> Gram[Any]:
        if self.tolerance and len(self.support):
            gram = self.sample.ready_gram()
            roundoff = gram.roundoff()[self.support]
            if np.sqrt(np.max(roundoff**2 @ self.coefficients**2)) <= self.tolerance:
                return gram
        return self.sample.gram()


class Learner(Protocol):
    def fit(
        self,
        sample: Sample,
        targets: Array,
        weights: Floats,
        *,
        start: Fit | None = None,
        monitor: Monitor,
    ) -> Fit:
        """Rows of weight 0 take no part. `start` is a similar fit on the same sample."""
