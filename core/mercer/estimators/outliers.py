"""The one-class SVM."""

from typing import Any, Self

import numpy as np
from sklearn.base import OutlierMixin

from mercer.arrays import Array, Floats
from mercer.estimators.base import Machine
from mercer.estimators.parameters import Gamma, KernelChoice, Parameters
from mercer.learners.svm import OutlierDetector


class OneClassSVM(OutlierMixin, Machine):  # type: ignore[misc]
    """Outlier detection, in place of `sklearn.svm.OneClassSVM`."""

    def __init__(
        self,
        *,
        kernel: KernelChoice = "rbf",
        degree: int = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        nu: float = 0.5,
        shrinking: bool = True,
        cache_size: float = 200,
        verbose: bool = False,
        max_iter: int = -1,
    ) -> None:
        self.nu, self.tol = nu, tol
        self.kernel, self.degree, self.gamma, self.coef0 = kernel, degree, gamma, coef0
        self.shrinking, self.cache_size = shrinking, cache_size
        self.verbose, self.max_iter = verbose, max_iter

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Enclose all but about a share `nu` of the rows. `y` is ignored."""
        parameters = Parameters.of(self)
        rows, targets, weights = self._training_set(X, y, sample_weight)
        learner = OutlierDetector(nu=parameters.nu, tol=parameters.tol)
        self._keep(self._solve(learner, self._sample(parameters, rows, weights), targets, weights))
        self.offset_ = -self.intercept_
        return self

    def predict(self, X: Any) -> Array:
        """1 for an inlier, which a row on the boundary is, and −1 for an outlier."""
        return np.where(self.decision_function(X) >= 0, 1, -1)

    def decision_function(self, X: Any) -> Floats:
        """Negative for an outlier."""
        return self._outputs(X)[:, 0]

    def score_samples(self, X: Any) -> Floats:
        """The decision function before `offset_` is taken from it."""
        return self.decision_function(X) + self.offset_

    def _targets(self, y: Any, rows: int) -> Array:
        return np.zeros(rows)
