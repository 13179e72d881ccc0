"""Fitting and batch prediction on seven public sets: rbf, γ = "scale", tol 1e-3."""

from collections.abc import Iterator

from benchmarks import datasets
from benchmarks.arena import Arena
from benchmarks.contenders import Svm, Tables
from benchmarks.harness import Options, Result

TABLES = Tables("Fitting", "Batch prediction", floor=True)

_MODELS = {
    "spam": Svm("SVC", {"C": 10}),
    "satellite": Svm("SVC", {"C": 10}),
    "letter": Svm("SVC", {"C": 10}),
    "shuttle": Svm("SVC", {"C": 10}),
    "adult": Svm("SVC", {"C": 1}),
    "housing": Svm("SVR", {"C": 1, "epsilon": 0.1}),
    "fashion": Svm("SVC", {"C": 10}),
}


def run(options: Options) -> Iterator[Result]:
    with Arena(options.cap or 90, budget=1) as arena:
        for name in filter(options.wants, _MODELS):
            split = datasets.standard(name, options)
            rows, features = split.X.shape
            case = f"{name} {rows:,} × {features}"
            yield from arena.compare(case, _MODELS[name].contenders(split, TABLES))
