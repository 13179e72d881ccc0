"""What the five estimators share: their input, their fit and their fitted attributes."""

import warnings
from dataclasses import replace
from operator import add
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse
from sklearn.base import BaseEstimator
from sklearn.utils import check_array, check_consistent_length, column_or_1d
from sklearn.utils.validation import check_is_fitted, validate_data

from mercer.arrays import Array, Floats
from mercer.errors import InvalidInput
from mercer.estimators.layout import Layout
from mercer.estimators.parameters import KernelChoice, Parameters
from mercer.kernels import Linear
from mercer.learners.base import Fit, Sample
from mercer.learners.svm import Classifier, OutlierDetector, Regressor
from mercer.monitor import Monitor
from mercer.rows import Rows
from mercer.tables import as_weights

Svm = Classifier | Regressor | OutlierDetector

_FEW_ROWS, _EXACT = 64, 1e-11
"""So few rows are solved to round-off, whatever `tol` is. It takes a few more steps, and
scikit-learn expects weighted rows to give the model of repeated ones to seven digits."""

_AS_VECTORS = {"accept_sparse": "csr", "dtype": np.float64, "order": "C"}


class Machine(BaseEstimator):  # type: ignore[misc]
    """A support vector machine. Subclasses choose the learner and read its outputs."""

    kernel: KernelChoice
    n_features_in_: int
    _layout: Layout

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_layout")

    @property
    def support_(self) -> Array:
        """The positions of the support vectors among the training rows."""
        return self._fitted().support

    @property
    def support_vectors_(self) -> Any:
        """The support vectors, or an empty array if the kernel is precomputed or a function."""
        return self._fitted().support_vectors

    @property
    def n_support_(self) -> Array:
        """The number of support vectors, for each class if there are classes."""
        return self._fitted().counts

    @property
    def dual_coef_(self) -> Any:
        """A column for each support vector, and a row for each class other than its own."""
        return self._fitted().dual_coefficients

    @property
    def intercept_(self) -> Floats:
        """The constant term of each decision function."""
        return self._fitted().intercepts

    @property
    def coef_(self) -> Any:
        """The weights of the features, for the linear kernel only."""
        if not isinstance(self._fitted().expansion.kernel, Linear):
            raise AttributeError("coef_ is only available when using a linear kernel")
        return self._fitted().normals

    def _fitted(self) -> Layout:
        if not self.__sklearn_is_fitted__():  # Asked first, as the full check is slow.
            check_is_fitted(self)
        return self._layout

    def _training_set(self, X: Any, y: Any, sample_weight: Any) -> tuple[Rows, Array, Floats]:
        """The rows, their targets (zeros, for an estimator that takes none) and their weights."""
        self._training_input = X if callable(self.kernel) else None
        rows = self._rows(X, reset=True)
        seen = X if callable(self.kernel) else rows.vectors
        self.shape_fit_ = getattr(seen, "shape", (len(rows),))
        targets = self._targets(y, len(rows))
        if sample_weight is None:
            return rows, targets, np.ones(len(rows))
        return rows, targets, as_weights(np.asarray(sample_weight), len(rows))

    def _targets(self, y: Any, rows: int) -> Array:
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        is_plain = type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind in "biuf"
        targets: Array = y if is_plain else column_or_1d(y, warn=True)
        if len(targets) != rows:
            check_consistent_length(range(rows), targets)
        return targets

    def _rows(self, X: Any, *, reset: bool = False) -> Rows:
        if callable(self.kernel):
            vectors = check_array(self.kernel(X, self._training_input), **_AS_VECTORS)
        elif self._needs_no_checks(X) and (reset or X.shape[1] == self.n_features_in_):
            vectors, self.n_features_in_ = X, X.shape[1]
        else:
            vectors = validate_data(self, X, reset=reset, **_AS_VECTORS)
        return Rows(csr_array(vectors) if issparse(vectors) else vectors)

    def _needs_no_checks(self, X: Any) -> bool:
        """On a small, plain array, scikit-learn's checks would take longer than the work."""
        return (
            type(X) is np.ndarray
            and (X.ndim, X.dtype, X.flags.c_contiguous) == (2, np.float64, True)
            and X.size > 0
            and not hasattr(self, "feature_names_in_")
            and bool(np.isfinite(X).all())
        )

    def _sample(self, parameters: Parameters, rows: Rows, weights: Floats, fits: int = 1) -> Sample:
        return Sample(parameters.kernel_for(rows.width).resolve(rows, weights), rows, fits)

    def _solve(self, learner: Svm, sample: Sample, targets: Array, weights: Floats) -> Fit:
        fit = learner.fit(sample, targets, weights, monitor=Monitor())
        if np.count_nonzero(weights) <= _FEW_ROWS:
            fit = _polished(learner, fit, targets, weights)
        for notice in fit.notices:
            warnings.warn(notice.message, stacklevel=3)
        return fit

    def _keep(self, fit: Fit, classes: int = 1) -> None:
        self._layout = Layout(fit.expansion(), classes)
        self.fit_status_ = 0
        self.n_iter_ = np.array(fit.steps, dtype=np.int32) if classes > 1 else fit.steps[0]

    def _outputs(self, X: Any) -> Floats:
        return self._fitted().expansion(self._rows(X))


def _polished(learner: Svm, fit: Fit, targets: Array, weights: Floats) -> Fit:
    """`fit` carried on to `_EXACT`, where round-off leaves room for that."""
    roundoff = fit.sample.gram().roundoff()[fit.support] @ abs(fit.coefficients)
    if learner.tol <= _EXACT or roundoff.max() > _EXACT / 10:
        return fit
    try:
        exact = replace(learner, tol=_EXACT).fit(
            fit.sample, targets, weights, start=fit, monitor=Monitor()
        )
    except InvalidInput:
        return fit
    return replace(exact, steps=tuple(map(add, fit.steps, exact.steps)))
