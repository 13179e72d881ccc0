"""The unit of work in a search: one kernel on one fold, with each C starting from the last."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from mercer.card import Metrics
from mercer.errors import InvalidInput
from mercer.kernels import Kernel
from mercer.learners.base import Fit
from mercer.monitor import Monitor
from mercer.options import MetricName
from mercer.selection.calibration import Calibration
from mercer.selection.candidates import Candidate
from mercer.selection.dataset import Units
from mercer.selection.decisions import judge, predict_rows
from mercer.selection.metrics import as_loss
from mercer.selection.validation import Folds

_HOPELESS = 1.03
"""A loss this many times the chain's least shows that raising C further only overfits."""


class Chain(NamedTuple):
    """Candidates by their position in the search. An `impatient` chain may leave some untried."""

    fold: int
    candidates: dict[int, Candidate]
    metric: MetricName
    impatient: bool
    fits_per_fold: int


def link(
    candidates: Mapping[int, Candidate], folds: Iterable[int], metric: MetricName, impatient: bool
) -> list[Chain]:
    """Chains that cover `candidates` on `folds`, with those that share a sample side by side."""
    families: dict[Kernel, dict[float | None, dict[int, Candidate]]] = defaultdict(dict)
    for position, candidate in sorted(candidates.items(), key=lambda entry: _strain(entry[1])):
        parameters = candidate.parameters
        tube = parameters.get("epsilon", parameters.get("nu")) if "C" in parameters else None
        families[candidate.kernel].setdefault(tube, {})[position] = candidate
    return [
        Chain(fold, members, metric, impatient, sum(map(len, family.values())))
        for family in families.values()
        for fold in folds
        for members in family.values()
    ]


def _strain(candidate: Candidate) -> float:
    """How closely the candidate follows the rows. Loose fits are quick, and start the next well."""
    parameters = candidate.parameters
    return parameters.get("C") or 1 / (parameters.get("alpha") or parameters["nu"])


def run_chain(folds: Folds, chain: Chain, monitor: Monitor) -> dict[int, Metrics | InvalidInput]:
    """Each candidate's held-out metrics, or the reason why it cannot be fitted."""
    weights = folds.weights(chain.fold)
    outcomes: dict[int, Metrics | InvalidInput] = {}
    losses: list[float] = []
    fit, sample = None, None
    parts = monitor.split([1] * len(chain.candidates))
    for (position, candidate), part in zip(chain.candidates.items(), parts, strict=True):
        try:
            sample = sample or folds.sample(candidate, chain.fold, chain.fits_per_fold)
            fit, units = candidate.fit(folds.dataset, sample, weights, part, start=fit)
            outcomes[position] = scored = _score(folds, chain, fit, units)
        except InvalidInput as error:
            monitor.check()
            # A new error has no traceback, which would keep the sample's kernel values alive.
            outcomes[position] = InvalidInput(error.code, error.detail)
            continue
        if chain.impatient and (score := getattr(scored, chain.metric)) is not None:
            losses.append(as_loss(chain.metric, score))
            if losses[-1] > _HOPELESS * min(losses):
                break
    monitor.report(1)
    return outcomes


def _score(folds: Folds, chain: Chain, fit: Fit, units: Units) -> Metrics:
    dataset, rows = folds.dataset, folds.held_out[chain.fold]
    calibration = None
    if chain.metric == "log_loss":
        # The sigmoids are fitted to the rows that they score, which flatters all candidates alike.
        penalties = dataset.penalties(dataset.weights)[rows]
        classes = len(dataset.labels)
        calibration = Calibration.learn(
            fit.outputs(rows), dataset.targets[rows], penalties, classes
        )
    return judge(dataset, rows, predict_rows(dataset, fit.outputs, rows, units, calibration))
