"""ε- and ν-support vector regression."""

from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils import assert_all_finite

from mercer.arrays import Floats
from mercer.errors import InvalidInput
from mercer.estimators.base import Machine
from mercer.estimators.parameters import Gamma, KernelChoice, Parameters
from mercer.learners.svm import Regressor
from mercer.selection.metrics import mean_and_deviation


class _Regressor(RegressorMixin, Machine):  # type: ignore[misc]
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the targets as they are. A weight counts as that many copies of its row."""
        parameters = Parameters.of(self)
        rows, targets, weights = self._training_set(X, y, sample_weight)
        targets = targets.astype(np.float64)
        assert_all_finite(targets, input_name="y")
        deviation = mean_and_deviation(targets[weights > 0], weights[weights > 0])[1]
        # `tol` is in the target's units, where it would swallow a target that varies little.
        tol = parameters.tol * min(1.0, deviation or 1.0)
        learner = Regressor(parameters.C, parameters.epsilon, parameters.chosen_nu, tol)
        fit = self._solve(learner, self._sample(parameters, rows, weights), targets, weights)
        if not len(fit.support) and np.ptp(targets[weights > 0]) > 0:
            raise InvalidInput(
                "epsilon_too_large",
                f"Every target is within `epsilon` = {parameters.epsilon:g} of one constant. "
                f"Lower it to a fraction of their standard deviation, {deviation:g}, or scale `y`.",
            )
        self._keep(fit)
        return self

    def predict(self, X: Any) -> Floats:
        """The value for each row."""
        return self._outputs(X)[:, 0]


class SVR(_Regressor):
    """ε-support vector regression, in place of `sklearn.svm.SVR`."""

    def __init__(
        self,
        *,
        kernel: KernelChoice = "rbf",
        degree: int = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        C: float = 1.0,
        epsilon: float = 0.1,
        shrinking: bool = True,
        cache_size: float = 200,
        verbose: bool = False,
        max_iter: int = -1,
    ) -> None:
        self.C, self.epsilon, self.tol = C, epsilon, tol
        self.kernel, self.degree, self.gamma, self.coef0 = kernel, degree, gamma, coef0
        self.shrinking, self.cache_size = shrinking, cache_size
        self.verbose, self.max_iter = verbose, max_iter


class NuSVR(_Regressor):
    """ν-support vector regression, in place of `sklearn.svm.NuSVR`."""

    def __init__(
        self,
        *,
        nu: float = 0.5,
        C: float = 1.0,
        kernel: KernelChoice = "rbf",
        degree: int = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        tol: float = 1e-3,
        cache_size: float = 200,
        verbose: bool = False,
        max_iter: int = -1,
    ) -> None:
        self.C, self.nu, self.tol = C, nu, tol
        self.kernel, self.degree, self.gamma, self.coef0 = kernel, degree, gamma, coef0
        self.shrinking, self.cache_size = shrinking, cache_size
        self.verbose, self.max_iter = verbose, max_iter
