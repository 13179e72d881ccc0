"""Cross-validation: each row is scored by a fit that learnt nothing from it, not even a scale."""

import copy
import math
import threading
from collections.abc import Sequence

import numpy as np

from mercer.arrays import Floats, Indices
from mercer.card import Metrics
from mercer.kernels import Kernel
from mercer.learners.base import Fit, Sample
from mercer.monitor import Monitor
from mercer.selection.calibration import Calibration
from mercer.selection.candidates import Candidate, is_fully_given
from mercer.selection.dataset import Dataset, Units
from mercer.selection.decisions import Decisions, decide, join, judge, predict_rows
from mercer.selection.fan_out import fan_out
from mercer.selection.folds import held_out_rows, without
from mercer.selection.metrics import average

_FEWEST_ROWS_TO_SCORE = 5


class Folds:
    """A dataset's folds, and the samples that they are fitted on.

    A fold's sample has every row, with weight 0 on those held out. So where neither the encoding
    nor the kernel depends on the rows, all the folds share one sample and its kernel values.
    """

    _latest: tuple[tuple[Kernel, int | None], Sample] | None

    def __init__(self, dataset: Dataset, count: int | None, seed: int) -> None:
        self.dataset = dataset
        codes = None if dataset.classes is None else dataset.targets
        self.held_out = held_out_rows(
            dataset.weights, count, seed, codes, dataset.labels, dataset.groups
        )
        self._forget()

    def __len__(self) -> int:
        return len(self.held_out)

    def __getstate__(self) -> tuple[Dataset, list[Indices]]:
        return self.dataset, self.held_out

    def __setstate__(self, state: tuple[Dataset, list[Indices]]) -> None:
        self.dataset, self.held_out = state
        self._forget()

    def weights(self, fold: int) -> Floats:
        return without(self.dataset.weights, self.held_out[fold])

    def thinned(self, rows: int, seed: int) -> "Folds":
        """The same folds of a random sample of about this many rows."""
        share = rows / sum(map(len, self.held_out))
        random = np.random.RandomState(seed)
        kept = [self._thin(random.permutation(held_out), share) for held_out in self.held_out]
        ends = np.cumsum([len(part) for part in kept])
        thinned = copy.copy(self)
        thinned.dataset = self.dataset.take(np.concatenate(kept))
        thinned.held_out = np.split(np.arange(ends[-1]), ends[:-1])
        return thinned

    def _thin(self, rows: Indices, share: float) -> Indices:
        """The first `share` of each class among `rows`, and never none of one."""
        targets = self.dataset.targets[rows]
        by_class = self.dataset.classes is not None
        strata = [rows[targets == code] for code in np.unique(targets)] if by_class else [rows]
        return np.concatenate([stratum[: math.ceil(share * len(stratum))] for stratum in strata])

    def sample(self, candidate: Candidate, fold: int, fits_per_fold: int) -> Sample:
        """The sample for a fold. Only the latest is kept, so ask for each kernel's in a row."""
        kernel, dataset = candidate.kernel, self.dataset
        with self._lock:
            if self._latest is not None and self._latest[0] in ((kernel, fold), (kernel, None)):
                return self._latest[1]
            self._latest = None
            weights = self.weights(fold)
            rows = dataset.fold_rows(kernel, weights)
            resolved = dataset.resolve(kernel, rows, weights)
            shared = is_fully_given(kernel) and rows is dataset.encoding(kernel).rows
            fits = candidate.fits_on_sample(fits_per_fold * (len(self) if shared else 1))
            self._latest = (kernel, None if shared else fold), Sample(resolved, rows, fits)
            return self._latest[1]

    def _forget(self) -> None:
        self._lock = threading.Lock()
        self._latest = None


def cross_validate(
    folds: Folds, candidate: Candidate, probability: bool, monitor: Monitor
) -> Metrics:
    """The candidate's metrics on held-out rows: the mean over the folds."""
    folds.dataset.encoding(candidate.kernel)
    if probability:
        outputs = fan_out(_held_out_outputs, folds, _jobs(folds, candidate), monitor)
        decided = [_cross_calibrate(folds, outputs, fold, monitor) for fold in range(len(folds))]
    else:
        decided = fan_out(_held_out_decisions, folds, _jobs(folds, candidate), monitor)
    if not all(_can_be_scored(folds.dataset, rows) for rows in folds.held_out):
        return judge(folds.dataset, np.concatenate(folds.held_out), join(decided))
    return average(
        [judge(folds.dataset, *fold) for fold in zip(folds.held_out, decided, strict=True)]
    )


def _jobs(folds: Folds, candidate: Candidate) -> list[tuple[Candidate, int]]:
    return [(candidate, fold) for fold in range(len(folds))]


def _fit(folds: Folds, candidate: Candidate, fold: int, monitor: Monitor) -> tuple[Fit, Units]:
    sample = folds.sample(candidate, fold, 1)
    return candidate.fit(folds.dataset, sample, folds.weights(fold), monitor)


def _held_out_outputs(folds: Folds, job: tuple[Candidate, int], monitor: Monitor) -> Floats:
    fit, _ = _fit(folds, *job, monitor)
    return fit.outputs(folds.held_out[job[1]])


def _held_out_decisions(folds: Folds, job: tuple[Candidate, int], monitor: Monitor) -> Decisions:
    fit, units = _fit(folds, *job, monitor)
    return predict_rows(folds.dataset, fit.outputs, folds.held_out[job[1]], units)


def _cross_calibrate(
    folds: Folds, outputs: Sequence[Floats], fold: int, monitor: Monitor
) -> Decisions:
    """A fold's decisions, by sigmoids that are fitted to the outputs of the other folds."""
    monitor.check()
    dataset, classes = folds.dataset, len(folds.dataset.labels)
    others = [other for other in range(len(folds)) if other != fold]
    rows = np.concatenate([folds.held_out[other] for other in others])
    calibration = Calibration.learn(
        np.concatenate([outputs[other] for other in others]),
        dataset.targets[rows],
        dataset.penalties(folds.weights(fold))[rows],
        classes,
    )
    return decide(outputs[fold].__getitem__, len(outputs[fold]), classes, calibration)


def _can_be_scored(dataset: Dataset, rows: Indices) -> bool:
    """Whether a fold's own scores mean anything. If not, as in leave-one-out, folds are pooled."""
    if dataset.classes is not None and len(np.unique(dataset.targets[rows])) < len(dataset.classes):
        return False
    return len(rows) >= _FEWEST_ROWS_TO_SCORE
