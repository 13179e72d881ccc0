"""A 5 × 5 grid with 5 folds, and a calibrated fit, on standardised spam and satellite."""

from collections.abc import Iterator, Mapping
from typing import Any

from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, StratifiedKFold

from benchmarks import datasets
from benchmarks.arena import Arena, Contender, Watch
from benchmarks.contenders import SKLEARN, SKLEARNEX, Svm, score
from benchmarks.datasets import Split
from benchmarks.harness import MERCER, Options, Result

_GRID = "Grid search, 25 candidates × 5 folds"
_CALIBRATION = "Calibrated fit (the score is log loss)"
_FOLDS = 5


def run(options: Options) -> Iterator[Result]:
    with Arena(options.cap or 120, budget=3) as arena:
        for name in ("spam", "satellite", "letter"):
            if name != "letter" and options.wants(case := f"grid {name}"):
                split = datasets.standard(name, options)
                gammas = [factor / split.X.shape[1] for factor in (1 / 16, 1 / 4, 1, 4, 16)]
                grid = {"C": [0.1, 1, 10, 100, 1000], "gamma": gammas}
                yield from arena.compare(case, searches(_GRID, split, grid, [SKLEARN]))
            if options.wants(case := f"calibration {name}"):
                split = datasets.standard(name, options)
                yield from arena.compare(case, calibrations(_CALIBRATION, split, [SKLEARN]))


def searches(
    table: str, split: Split, grid: Mapping[str, Any], peers: list[str]
) -> list[Contender]:
    theirs = [Contender(side, _grid_search, (side, table, split, grid)) for side in peers]
    return [Contender(MERCER, _tune, (table, split, grid)), *theirs]


def calibrations(table: str, split: Split, peers: list[str]) -> list[Contender]:
    theirs = [Contender(side, _calibrate, (side, table, split)) for side in peers]
    return [Contender(MERCER, _train_with_probability, (table, split)), *theirs]


def _tune(watch: Watch, table: str, split: Split, grid: Mapping[str, Any]) -> None:
    import mercer

    options = Svm().options() | {"tune": grid, "cv": _FOLDS, "metric": "accuracy"}
    model = watch.time(table, lambda: mercer.train(split.X, split.y, **options))
    watch.score(score(split, model.predict(split.X_test)))


def _grid_search(
    watch: Watch, side: str, table: str, split: Split, grid: Mapping[str, Any]
) -> None:
    folds = StratifiedKFold(_FOLDS, shuffle=True, random_state=0)  # The same as Mercer's.
    search = GridSearchCV(Svm().estimator(side), grid, cv=folds, n_jobs=_jobs(side))
    search.fit(split.X[:100], split.y[:100])  # Starts the worker processes.
    watch.time(table, lambda: search.fit(split.X, split.y))
    watch.score(score(split, search.predict(split.X_test)))


def _train_with_probability(watch: Watch, table: str, split: Split) -> None:
    import mercer

    options = Svm().options() | {"probability": True}
    model = watch.time(table, lambda: mercer.train(split.X, split.y, **options))
    watch.score(log_loss(split.y_test, model.answer(split.X_test).probabilities))


def _calibrate(watch: Watch, side: str, table: str, split: Split) -> None:
    model = CalibratedClassifierCV(Svm().estimator(side), ensemble=False, n_jobs=_jobs(side))
    model.fit(split.X[:500], split.y[:500])  # Starts the worker processes.
    watch.time(table, lambda: model.fit(split.X, split.y))
    watch.score(log_loss(split.y_test, model.predict_proba(split.X_test)))


def _jobs(side: str) -> int:
    """sklearnex spreads each fit over the cores itself."""
    return 1 if side == SKLEARNEX else -1
