"""A kernel and a learner with all their parameters chosen: one thing that could be fitted."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from mercer.arrays import Floats
from mercer.card import Parameters
from mercer.errors import InvalidInput
from mercer.kernels import Kernel, for_classes
from mercer.learners.approximate import Approximate
from mercer.learners.base import Fit, Learner, Sample
from mercer.learners.foresight import require_time
from mercer.learners.pca import KernelPCA
from mercer.learners.ridge import Ridge
from mercer.learners.svm import Classifier, OutlierDetector, Regressor
from mercer.monitor import Monitor
from mercer.options import TrainOptions
from mercer.selection.dataset import Dataset, Units

DEFAULT_TOL = 1e-3
DEFAULT_OUTLIER_NU = 0.05
DEFAULT_COMPONENTS = 2
EPSILON_PER_DEVIATION = 0.1


@dataclass(frozen=True)
class Candidate:
    """`parameters` are the learner's, as the user writes them and as the card shows them."""

    kernel: Kernel
    parameters: Mapping[str, float]
    learner: Learner

    def shown_parameters(self) -> Parameters:
        return {
            name: "inf" if math.isinf(value) else value for name, value in self.parameters.items()
        }

    def fit(
        self,
        dataset: Dataset,
        sample: Sample,
        weights: Floats,
        monitor: Monitor,
        start: Fit | None = None,
    ) -> tuple[Fit, Units]:
        """Fit the rows that have `weights`. The fit's outputs are in the units returned with it."""
        units = dataset.units(weights)
        targets = dataset.targets
        if dataset.task == "regression":
            targets = np.where(weights > 0, (targets - units.origin) / units.size, 0.0)
        penalties = dataset.penalties(weights)
        if isinstance(self.learner, Classifier | Regressor | OutlierDetector):
            require_time(self.learner, sample, targets, penalties, monitor)
        return self.learner.fit(sample, targets, penalties, start=start, monitor=monitor), units

    def fits_on_sample(self, fits: int) -> int:
        """How many of `fits` would reuse a sample's kernel values: none, if approximate."""
        return 1 if isinstance(self.learner, Approximate) else fits


def leaves_gamma_open(kernel: Kernel) -> bool:
    """Whether the kernel has a γ that is to be taken from the rows."""
    gamma = getattr(kernel, "gamma", 1.0)
    return not isinstance(gamma, float) and getattr(kernel, "sigma", None) is None


def is_fully_given(kernel: Kernel) -> bool:
    """Whether the kernel resolves to the same thing on any rows."""
    open_ended = kernel.learns_from_unlabelled or leaves_gamma_open(kernel)
    return not open_ended and all(map(is_fully_given, kernel.parts))


def make_candidate(
    dataset: Dataset, options: TrainOptions, kernel: Kernel, chosen: Mapping[str, float]
) -> Candidate:
    """The candidate with the `chosen` parameters, and otherwise the options' or the defaults."""
    if dataset.classes is not None:
        kernel = for_classes(kernel, len(dataset.classes))
    parameters = default_parameters(dataset, options)
    for name, default in parameters.items():
        given = chosen.get(name, getattr(options, name))
        parameters[name] = default if given is None else given
    learner = _learner(dataset, options, parameters)
    if options.approximate:
        landmarks = None if options.approximate is True else options.approximate
        learner = Approximate(learner, landmarks, options.seed)
    return Candidate(kernel, parameters, learner)


def default_parameters(dataset: Dataset, options: TrainOptions) -> dict[str, float]:
    """The parameters that the formulation has, with their defaults."""
    if dataset.task == "embedding":
        return {"components": DEFAULT_COMPONENTS}
    if dataset.task == "outlier":
        return {"nu": DEFAULT_OUTLIER_NU}
    if options.method == "ridge":
        return {"alpha": 1.0}
    if nu := options.nu or options.axes.get("nu", [None])[0]:
        return {"nu": nu} if dataset.task == "classification" else {"C": 1.0, "nu": nu}
    if dataset.task == "classification":
        return {"C": 1.0}
    return {"C": 1.0, "epsilon": EPSILON_PER_DEVIATION * dataset.moments(dataset.weights)[1]}


def _learner(dataset: Dataset, options: TrainOptions, parameters: Mapping[str, float]) -> Learner:
    tol = options.tol or DEFAULT_TOL
    labels = dataset.labels
    if dataset.task == "embedding":
        return KernelPCA(components=int(parameters["components"]))
    if dataset.task == "outlier":
        return OutlierDetector(nu=parameters["nu"], tol=tol)
    if options.method == "ridge":
        return Ridge(alpha=parameters["alpha"], classes=len(labels) or None)
    C, nu = parameters.get("C", 1.0), parameters.get("nu")
    if dataset.task == "classification":
        return Classifier(classes=len(labels), C=C, nu=nu, tol=tol, names=tuple(labels))
    if "epsilon" in parameters:
        _require_room(dataset, parameters["epsilon"])
    size = dataset.units(dataset.weights).size
    if options.tol is None:
        # The tolerance is in the target's units, so the default would swallow a small target.
        tol *= min(1.0, dataset.moments(dataset.weights)[1] / size)
    return Regressor(C=C, epsilon=parameters.get("epsilon", 0.0) / size, nu=nu, tol=tol)


def _require_room(dataset: Dataset, epsilon: float) -> None:
    """Refuse an ε so wide that a constant would be the best model."""
    targets = dataset.targets[dataset.weights > 0]
    half_range = targets.max() / 2 - targets.min() / 2
    if epsilon >= half_range:
        raise InvalidInput(
            "epsilon_too_large",
            f"`epsilon` {epsilon:g} covers every target, so the model would be a constant. It is "
            f"in the target's units: set it well below {half_range:g}, or leave it out.",
        )
