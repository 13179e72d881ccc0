"""The search for the candidate with the best held-out score.

A given grid is searched in full. Otherwise it is successive halving (Jamieson and Talwalkar 2016):
every candidate gets one fold, the best ten get two more, and the best four of those get all.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from mercer.card import Metrics, Trial, Tuning
from mercer.errors import InvalidInput
from mercer.kernels import Kernel, Precomputed
from mercer.monitor import Monitor
from mercer.options import MetricName, TrainOptions
from mercer.selection.candidates import Candidate
from mercer.selection.chains import link, run_chain
from mercer.selection.fan_out import fan_out
from mercer.selection.grids import list_candidates
from mercer.selection.metrics import as_loss, average
from mercer.selection.validation import Folds

_FEWEST_ROWS_TO_HALVE = 2_000
"""With fewer, one fold is too noisy to drop a candidate by, and a full search is quick."""

_SCREENING_ROWS = 10_000
"""With more, the early rounds use a sample of this many."""

_SURVIVORS = (10, 4, 1)
"""How many candidates each round passes on."""


class Selection(NamedTuple):
    winner: Candidate
    metrics: Metrics
    report: Tuning


class _Round(NamedTuple):
    folds: Folds
    which: range
    cost: float


@dataclass(eq=False)
class _Record:
    """What a candidate has scored so far, on the folds of one dataset."""

    candidate: Candidate
    metric: MetricName
    folds: Folds | None = None
    results: list[Metrics] = field(default_factory=list)
    error: InvalidInput | None = None

    def add(self, folds: Folds, outcome: Metrics | InvalidInput) -> None:
        if folds is not self.folds:
            self.folds, self.results = folds, []
        if isinstance(outcome, Metrics):
            self.results.append(outcome)
        else:
            self.error = self.error or outcome

    @property
    def fold_scores(self) -> list[float]:
        scores = (getattr(result, self.metric) for result in self.results)
        return [score for score in scores if score is not None]

    @property
    def score(self) -> float | None:
        scores = self.fold_scores
        return math.fsum(scores) / len(scores) if scores and self.error is None else None

    @property
    def loss(self) -> float:
        return math.inf if self.score is None else as_loss(self.metric, self.score)

    def as_trial(self, folds: Folds) -> Trial:
        return Trial(
            kernel=self.candidate.kernel.model_dump(mode="json", exclude_none=True),
            parameters=self.candidate.shown_parameters(),
            score=self.score,
            fold_scores=self.fold_scores,
            screened=None if self.folds is folds else True,
            error=self.error and self.error.detail,
        )


def tune(folds: Folds, options: TrainOptions, kernel: Kernel, monitor: Monitor) -> Selection:
    """The best candidate. Of equals it is the first, which in the default grid is the smoothest."""
    metric = options.metric or ("r2" if folds.dataset.classes is None else "accuracy")
    candidates = list_candidates(folds.dataset, options, kernel)
    records = [_Record(candidate, metric) for candidate in candidates]
    rounds = _plan(folds, options, kernel)
    alive = records
    parts = monitor.split([current.cost for current in rounds])
    for current, part, survivors in zip(rounds, parts, _SURVIVORS, strict=False):
        impatient = current is rounds[0] and len(rounds) > 1
        _play(alive, current, impatient, part)
        ranked = sorted((r for r in records if r in alive and r.folds), key=lambda r: r.loss)
        alive = ranked[:survivors]
    winner = _require_scored(alive[0])
    tried = [record for record in records if record.folds]
    trials = [record.as_trial(folds) for record in tried]
    report = Tuning(metric=metric, folds=len(folds), best=tried.index(winner), candidates=trials)
    return Selection(winner.candidate, average(winner.results), report)


def _plan(folds: Folds, options: TrainOptions, kernel: Kernel) -> list[_Round]:
    rows = np.concatenate(folds.held_out)
    everything = range(len(folds))
    if options.axes or len(rows) < _FEWEST_ROWS_TO_HALVE:
        return [_Round(folds, everything, 1)]
    if len(rows) <= _SCREENING_ROWS or kernel.learns_from_unlabelled or kernel == Precomputed():
        parts = (everything[:1], everything[1:3], everything[3:])
        return [_Round(folds, part, len(part) / 3**step) for step, part in enumerate(parts) if part]
    screen = folds.thinned(_SCREENING_ROWS, options.seed)
    final_cost = (len(rows) / _SCREENING_ROWS) ** 2 * len(folds) / 9
    return [
        _Round(screen, everything[:1], 1),
        _Round(screen, everything[1:3], 2 / 3),
        _Round(folds, everything, final_cost),
    ]


def _play(records: Sequence[_Record], current: _Round, impatient: bool, monitor: Monitor) -> None:
    candidates = {position: record.candidate for position, record in enumerate(records)}
    for candidate in candidates.values():
        current.folds.dataset.encoding(candidate.kernel)
    chains = link(candidates, current.which, records[0].metric, impatient)
    for outcomes in fan_out(run_chain, current.folds, chains, monitor):
        for position, outcome in outcomes.items():
            records[position].add(current.folds, outcome)


def _require_scored(best: _Record) -> _Record:
    if best.error is not None:
        raise best.error
    if best.score is None:
        raise InvalidInput(
            "too_few_rows",
            f"No fold has rows enough to give `{best.metric}`. "
            "Lower `cv`, or choose another `metric`.",
        )
    return best
