"""Kernel principal component analysis (Schölkopf, Smola and Müller 1998)."""

from dataclasses import dataclass, replace

import numpy as np

from mercer import threads
from mercer.arrays import Array, Floats
from mercer.errors import InvalidInput, Notice
from mercer.gram.linear import normals
from mercer.learners.base import Fit, Sample
from mercer.learners.definiteness import indefinite_notices
from mercer.learners.spectrum import dense_eigenpairs, lanczos_eigenpairs
from mercer.learners.symmetric import Symmetric
from mercer.monitor import Monitor

_ROUNDOFF = 1e-13
"""A variance this small, beside the kernel's magnitude, is zero."""


@dataclass(frozen=True)
class KernelPCA:
    """Coordinates along the directions of greatest weighted variance in feature space.

    Each axis points so that the training row furthest along it has a positive coordinate.
    """

    components: int = 2

    @threads.serial_blas()
    def fit(
        self,
        sample: Sample,
        targets: Array,
        weights: Floats,
        *,
        start: Fit | None = None,
        monitor: Monitor,
    ) -> Fit:
        rows = np.flatnonzero(weights)
        self.require_enough(len(rows), "rows")
        building, solving = monitor.split([1, 1])
        centred, centre = sample.centred
        matrix = Symmetric.of_kernel(centred, rows, "kernel PCA", building)
        shares = weights[rows] / weights.sum()
        means, magnitude = matrix @ shares, float(np.abs(matrix.diagonal()).max())
        variances, vectors = self._eigenpairs(matrix, shares, means, solving)
        kept = self.count_real(variances, magnitude)
        roots = np.sqrt(shares)[:, None]
        coefficients = roots * vectors[:, :kept] / np.sqrt(variances[:kept])
        coefficients *= orientation(vectors[:, :kept] / roots)
        # Coefficients that sum to zero centre the training rows; the intercept centres the query.
        coefficients -= np.outer(shares, coefficients.sum(axis=0))
        intercepts = -means @ coefficients
        if centre is not None:
            intercepts -= centre @ normals(sample.rows.vectors[rows], coefficients)
        return self.padded(
            Fit(sample, rows, coefficients, intercepts, 0, indefinite_notices(sample))
        )

    def require_enough(self, count: int, what: str) -> None:
        if self.components > count:
            raise InvalidInput(
                "invalid_option",
                f"`components` is {self.components}, but there are only {count} {what}. "
                f"Ask for at most {count} components.",
            )

    @staticmethod
    def count_real(variances: Floats, magnitude: float) -> int:
        """How many of the descending `variances` are more than round-off."""
        return int(np.count_nonzero(variances > _ROUNDOFF * magnitude))

    def padded(self, fit: Fit) -> Fit:
        """The fit with zeros for the components in which the rows do not vary, and a warning."""
        found = len(fit.intercepts)
        if found == self.components:
            return fit
        notice = Notice(
            code="zero_components",
            message=f"The rows vary in only {found} of the {self.components} components under "
            "this kernel, so the other coordinates are 0.",
        )
        extra = (0, self.components - found)
        return replace(
            fit,
            coefficients=np.pad(fit.coefficients, ((0, 0), extra)),
            intercepts=np.pad(fit.intercepts, extra),
            notices=(*fit.notices, notice),
        )

    def _eigenpairs(
        self, matrix: Symmetric, shares: Floats, means: Floats, monitor: Monitor
    ) -> tuple[Floats, Floats]:
        """Those of √p·K̃·√p, for the rows' shares p of the weight and K̃ centred on their mean."""
        roots = np.sqrt(shares)[:, None]

        def multiply(vectors: Floats) -> Floats:
            centred = roots * (vectors - roots * (roots.T @ vectors))
            images = matrix @ centred
            return np.asarray(roots * (images - shares @ images))

        found = lanczos_eigenpairs(multiply, len(matrix), self.components, monitor)
        if found is not None:
            return found
        full = matrix.full()
        full -= means
        full -= means[:, None] - shares @ means
        full *= roots
        full *= roots.T
        return dense_eigenpairs(full, self.components)


def orientation(coordinates: Floats) -> Floats:
    """For each column, the sign of its largest entry: the first, of any that tie."""
    sizes = np.abs(coordinates)
    furthest = (sizes >= (1 - 1e-9) * sizes.max(axis=0)).argmax(axis=0)
    return np.where(coordinates[furthest, np.arange(len(furthest))] < 0, -1.0, 1.0)
