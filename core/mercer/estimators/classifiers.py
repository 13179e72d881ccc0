"""C- and ν-support vector classification."""

from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import assert_all_finite, check_random_state
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets

from mercer.arrays import Array, Floats, Indices
from mercer.errors import InvalidInput
from mercer.estimators.base import Machine
from mercer.estimators.parameters import ClassifierParameters, Gamma, KernelChoice
from mercer.learners.svm import Classifier
from mercer.limits import require_within
from mercer.monitor import Monitor
from mercer.selection.calibration import Calibration, calibrate, require_rows
from mercer.selection.dataset import balanced_weights
from mercer.selection.decisions import Decisions, decide
from mercer.selection.folds import FOLDS

ClassWeight = Mapping[Any, float] | Literal["balanced"] | None


class _Classifier(ClassifierMixin, Machine):  # type: ignore[misc]
    probability: bool | Literal["deprecated"]
    class_weight: ClassWeight
    decision_function_shape: Literal["ovr", "ovo"]
    random_state: Any

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit a machine to each pair of classes. A weight counts as that many copies of its row."""
        parameters = ClassifierParameters.of(self)
        rows, labels, weights = self._training_set(X, y, sample_weight)
        codes = self._learn_classes(labels, weights)
        weights = np.where(codes < 0, 0, weights)
        codes = np.maximum(codes, 0)
        penalties = weights * self.class_weight_[codes]
        names, calibrated = tuple(self.classes_.tolist()), self._is_calibrated()
        if calibrated:
            require_rows(codes, penalties, names)
        learner = Classifier(
            len(names), C=parameters.C, nu=parameters.chosen_nu, tol=parameters.tol, names=names
        )
        sample = self._sample(parameters, rows, weights, 1 + FOLDS * calibrated)
        fit = self._solve(learner, sample, codes, penalties)
        self._calibration: Calibration | None = None
        if calibrated:
            self._calibration = calibrate(
                learner, fit, codes, penalties, names, seed=self._seed(), monitor=Monitor()
            )
        self._keep(fit, len(names))
        return self

    def predict(self, X: Any) -> Array:
        """The most probable class if calibrated, else the most votes, with ties to the margin."""
        codes = self._decide(X, calibrated=True).codes
        return self.classes_[codes]

    def decision_function(self, X: Any) -> Floats:
        """Positive for the second of two classes. For more, a column for each class or pair."""
        layout = self._fitted()
        if layout.classes == 2:
            return self._outputs(X)[:, 0]
        if self.decision_function_shape == "ovo":
            return layout.sign * self._outputs(X)
        return self._decide(X, calibrated=False).scores

    def _is_calibrated(self) -> bool:
        # "deprecated" is how scikit-learn's own estimators now spell the default.
        return bool(self.probability) and self.probability != "deprecated"

    def _require_probability(self) -> bool:
        if not self._is_calibrated():
            raise AttributeError("predict_proba is not available when probability=False")
        return True

    @available_if(_require_probability)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        """A probability for each of `classes_`, calibrated on held-out folds."""
        probabilities = self._decide(X, calibrated=True).probabilities
        if probabilities is None:
            raise NotFittedError("This model was fitted with probability=False. Fit it again.")
        return probabilities

    @available_if(_require_probability)  # type: ignore[untyped-decorator]
    def predict_log_proba(self, X: Any) -> Floats:
        """The logarithm of `predict_proba`."""
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(self.predict_proba(X)))

    @property
    def probA_(self) -> Floats:
        """For each pair, A in LIBSVM's P(first class) = 1 / (1 + exp(A·f + B))."""
        self._fitted()
        return -self._calibration.slopes if self._calibration else np.empty(0)

    @property
    def probB_(self) -> Floats:
        """For each pair, B in the same sigmoid."""
        self._fitted()
        return self._calibration.offsets if self._calibration else np.empty(0)

    def _learn_classes(self, labels: Array, weights: Floats) -> Indices:
        """Each row's class. A class with no weight is no class at all, and its rows get −1."""
        if labels.dtype.kind not in "biu":  # Skipped where it cannot fail, because it is slow.
            assert_all_finite(labels, input_name="y")
            check_classification_targets(labels)
        classes, codes = np.unique(labels, return_inverse=True)
        factors = self._class_factors(classes, codes, weights)
        present = np.bincount(codes, weights) * factors > 0
        if present.sum() < 2:
            raise InvalidInput(
                "one_class",
                f"Classification needs two classes, and these rows have {present.sum()} class "
                "with any weight. To learn from one class, use OneClassSVM.",
            )
        require_within("max_classes", int(present.sum()), "`y`", "Use SVR for a quantity")
        self.classes_: Array = classes[present]
        self.class_weight_: Floats = factors[present]
        return np.where(present, np.cumsum(present) - 1, -1)[codes]

    def _class_factors(self, classes: Array, codes: Indices, weights: Floats) -> Floats:
        if self.class_weight is None:
            return np.ones(len(classes))
        if self.class_weight == "balanced":
            return balanced_weights(codes, weights, len(classes))
        return np.asarray(compute_class_weight(dict(self.class_weight), classes=classes, y=classes))

    def _seed(self) -> int:
        if self.random_state is None or isinstance(self.random_state, int | np.integer):
            return int(self.random_state or 0)
        return int(check_random_state(self.random_state).randint(2**31))

    def _decide(self, X: Any, *, calibrated: bool) -> Decisions:
        layout, rows = self._fitted(), self._rows(X)
        calibration = self._calibration if calibrated else None
        return decide(
            lambda batch: layout.expansion(rows.take(batch)), len(rows), layout.classes, calibration
        )


class SVC(_Classifier):
    """C-support vector classification, in place of `sklearn.svm.SVC`."""

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: KernelChoice = "rbf",
        degree: int = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        probability: bool = False,
        tol: float = 1e-3,
        cache_size: float = 200,
        class_weight: ClassWeight = None,
        verbose: bool = False,
        max_iter: int = -1,
        decision_function_shape: Literal["ovr", "ovo"] = "ovr",
        break_ties: bool = False,
        random_state: Any = None,
    ) -> None:
        self.C, self.tol = C, tol
        self.kernel, self.degree, self.gamma, self.coef0 = kernel, degree, gamma, coef0
        self.class_weight = class_weight
        self.probability, self.random_state = probability, random_state
        self.decision_function_shape, self.break_ties = decision_function_shape, break_ties
        self.shrinking, self.cache_size = shrinking, cache_size
        self.verbose, self.max_iter = verbose, max_iter


class NuSVC(_Classifier):
    """ν-support vector classification, in place of `sklearn.svm.NuSVC`."""

    def __init__(
        self,
        *,
        nu: float = 0.5,
        kernel: KernelChoice = "rbf",
        degree: int = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        probability: bool = False,
        tol: float = 1e-3,
        cache_size: float = 200,
        class_weight: ClassWeight = None,
        verbose: bool = False,
        max_iter: int = -1,
        decision_function_shape: Literal["ovr", "ovo"] = "ovr",
        break_ties: bool = False,
        random_state: Any = None,
    ) -> None:
        self.nu, self.tol = nu, tol
        self.kernel, self.degree, self.gamma, self.coef0 = kernel, degree, gamma, coef0
        self.class_weight = class_weight
        self.probability, self.random_state = probability, random_state
        self.decision_function_shape, self.break_ties = decision_function_shape, break_ties
        self.shrinking, self.cache_size = shrinking, cache_size
        self.verbose, self.max_iter = verbose, max_iter
