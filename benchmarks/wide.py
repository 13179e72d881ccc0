"""Every task, kernel, size and file format, sized so that the whole table takes minutes."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.decomposition import KernelPCA
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import (
    chi2_kernel,
    cosine_similarity,
    laplacian_kernel,
    linear_kernel,
    rbf_kernel,
)

from benchmarks import datasets, files, generated, selection, workbench
from benchmarks.arena import Arena, Contender
from benchmarks.contenders import (
    SKLEARN,
    SKLEARNEX,
    Svm,
    Tables,
    call,
    play_estimator,
    play_library,
)
from benchmarks.datasets import Split
from benchmarks.generated import clusters, friedman
from benchmarks.harness import MERCER, Options, Result
from mercer import train

Cases = dict[str, Callable[[], list[Contender]]]

_TABLES = Tables("Wide: fitting", "Wide: batch prediction")
_FILES, _MATRICES = "Wide: reading files", "Wide: kernel matrices and the PSD verdict"
_PEERS = [SKLEARN, SKLEARNEX]
_GAMMA = 0.05


def run(options: Options) -> Iterator[Result]:
    cases = _sizes() | _tasks() | _kernels() | _sparse(options) | _parameters() | _hard()
    cases |= _selection() | _drop_in() | _matrices() | _files()
    with Arena(options.cap or 6, budget=0.12) as arena:
        for case in filter(options.wants, cases):
            yield from arena.compare(case, cases[case]())


def _sizes() -> Cases:
    return {
        "size: 150 × 4": lambda: _svm(clusters(150, 4, n_redundant=0)),
        "size: 1,000 × 20": lambda: _svm(clusters(1000)),
        "size: 10,000 × 20": lambda: _svm(clusters(10_000)),
        "size: 100,000 × 2": lambda: _svm(generated.moons(100_000, 0.12)),
        "size: 2,000 × 1,000": lambda: _svm(clusters(2000, 1000)),
    }


def _tasks() -> Cases:
    return {
        "task: 3 classes, 150": lambda: _svm(generated.blobs(150, 3)),
        "task: 10 classes, 5,000": lambda: _svm(clusters(5000, classes=10)),
        "task: 100 classes, 5,000": lambda: _svm(generated.blobs(5000, 100)),
        "task: classes 99 to 1, balanced, 10,000": lambda: _svm(
            clusters(10_000, weights=[0.99]), class_weight="balanced"
        ),
        "task: ν-classification, 5,000": lambda: _svm(clusters(5000), "NuSVC", nu=0.3),
        "task: ε-regression, 150": lambda: _svm(friedman(150), "SVR", epsilon=0.1),
        "task: ε-regression, 5,000": lambda: _svm(friedman(5000), "SVR", epsilon=0.1),
        "task: ν-regression, 4,000": lambda: _svm(friedman(4000), "NuSVR", nu=0.5),
        "task: outliers, 10,000": lambda: _svm(clusters(10_000), "OneClassSVM", nu=0.1),
        "task: ridge, 4,000": lambda: _ridge(friedman(4000)),
        "task: kernel PCA, 4,000": lambda: _pca(clusters(4000).X),
    }


def _kernels() -> Cases:
    linear_plus_rbf = {"type": "sum", "kernels": ["linear", {"type": "rbf", "gamma": _GAMMA}]}
    return {
        "kernel: linear, 5,000": lambda: _svm(clusters(5000), kernel="linear"),
        "kernel: linear regression, 4,000": lambda: _svm(
            friedman(4000), "SVR", kernel="linear", epsilon=0.1
        ),
        "kernel: poly, 5,000": lambda: _svm(clusters(5000), kernel="poly", coef0=1),
        "kernel: sigmoid, 5,000": lambda: _svm(clusters(5000), kernel="sigmoid", gamma=0.005),
        "kernel: precomputed, 4,000": lambda: _svm(generated.gram(4000), kernel="precomputed"),
        "kernel: laplacian, 4,000": lambda: _callable(
            clusters(4000),
            {"type": "laplacian", "gamma": _GAMMA},
            partial(laplacian_kernel, gamma=_GAMMA),
        ),
        "kernel: chi2, 4,000": lambda: _callable(
            generated.counts(4000),
            {"type": "chi2", "gamma": _GAMMA},
            partial(chi2_kernel, gamma=_GAMMA),
        ),
        "kernel: cosine, 4,000": lambda: _callable(clusters(4000), "cosine", cosine_similarity),
        "kernel: sum, 4,000": lambda: _callable(clusters(4000), linear_plus_rbf, _linear_plus_rbf),
        "kernel: spectrum, 2,000": lambda: workbench.spectra(_TABLES, generated.sequences(2000), 5),
        "kernel: subsequence, 300": lambda: [
            _library(generated.sequences(300), {"kernel": "subsequence"})
        ],
    }


def _sparse(options: Options) -> Cases:
    return {
        "sparse: a9a rbf, 4,000 × 122": lambda: _svm(datasets.a9a(options).head(4000)),
        "sparse: a9a linear, 4,000 × 122": lambda: _svm(
            datasets.a9a(options).head(4000), kernel="linear"
        ),
        "sparse: rbf, 2,500 × 50,000": lambda: _svm(generated.documents(2500), gamma=1),
        "sparse: linear, 2,500 × 50,000": lambda: _svm(generated.documents(2500), kernel="linear"),
    }


def _parameters() -> Cases:
    return {
        "parameters: C = 0.01, 5,000": lambda: _svm(clusters(5000), C=0.01),
        "parameters: C = 1,000, 5,000": lambda: _svm(clusters(5000), C=1000),
        "parameters: γ / 100, 5,000": lambda: _svm(clusters(5000), gamma=_GAMMA / 100),
        "parameters: γ × 30, 5,000": lambda: _svm(clusters(5000), gamma=_GAMMA * 30),
        "parameters: tol = 1e-8, 5,000": lambda: _svm(clusters(5000), tol=1e-8),
        "parameters: linear C = 30, 2,000": lambda: _svm(clusters(2000), kernel="linear", C=30),
    }


def _hard() -> Cases:
    return {
        "hard: noisy 2-D, C = 1e5, 1,000": lambda: _svm(generated.moons(1000, 0.4), C=1e5),
        "hard: heavy tails, 4,000": lambda: _svm(generated.heavy_tails(4000), C=100, gamma=0.1),
        "hard: far outliers, 4,000": lambda: _svm(generated.far_outliers(4000), gamma=_GAMMA),
        "hard: conflicting duplicates, C = 1,000, 3,000": lambda: _svm(
            generated.conflicting_duplicates(3000), C=1000
        ),
    }


def _selection() -> Cases:
    grid = {"C": [0.3, 3, 30], "gamma": [0.01, 0.05, 0.25]}
    table = _TABLES.fit
    return {
        "probability (log loss): 2 classes, 4,000": lambda: selection.calibrations(
            table, clusters(4000), _PEERS
        ),
        "probability (log loss): 10 classes, 2,000": lambda: selection.calibrations(
            table, clusters(2000, classes=10), _PEERS
        ),
        "tuning: 3 × 3 grid, 150": lambda: selection.searches(table, clusters(150), grid, _PEERS),
        "tuning: 3 × 3 grid, 2,000": lambda: selection.searches(
            table, clusters(2000), grid, _PEERS
        ),
    }


def _drop_in() -> Cases:
    def estimators(split: Split, name: str, **parameters: Any) -> list[Contender]:
        return Svm(name, parameters).contenders(split, _TABLES, drop_in=True)

    return {
        "estimator: SVC, 150": lambda: estimators(clusters(150, 4, n_redundant=0), "SVC"),
        "estimator: SVC, 10 classes, 5,000": lambda: estimators(clusters(5000, classes=10), "SVC"),
        "estimator: NuSVC, 5,000": lambda: estimators(clusters(5000), "NuSVC", nu=0.3),
        "estimator: SVR, 5,000": lambda: estimators(friedman(5000), "SVR"),
        "estimator: NuSVR, 4,000": lambda: estimators(friedman(4000), "NuSVR"),
        "estimator: OneClassSVM, 10,000": lambda: estimators(
            clusters(10_000), "OneClassSVM", nu=0.1
        ),
    }


def _matrices() -> Cases:
    cases: Cases = {
        f"matrix: {kernel}, {rows:,} × {features}": partial(_matrix, kernel, rows, features)
        for kernel, rows, features in (
            ("rbf", 150, 4),
            ("rbf", 2000, 500),
            ("linear", 3000, 20),
            ("poly", 3000, 20),
            ("sigmoid", 3000, 20),
        )
    }
    return cases | {f"psd: {rows:,}": partial(_verdict, rows) for rows in (150, 1000, 2000)}


def _files() -> Cases:
    return {
        f"file: {ending}, {form.rows:,} rows": partial(files.readers, _FILES, ending)
        for ending, form in files.FORMATS.items()
    }


def _svm(split: Split, name: str = "SVC", **parameters: Any) -> list[Contender]:
    return Svm(name, parameters).contenders(split, _TABLES)


def _library(split: Split, options: dict[str, Any]) -> Contender:
    return Contender(MERCER, play_library, (options, split, _TABLES))


def _callable(split: Split, kernel: Any, function: Callable[..., np.ndarray]) -> list[Contender]:
    """A kernel that scikit-learn's SVC takes only as a function."""
    make = partial(Svm("SVC", {"kernel": function}).estimator, SKLEARN)
    theirs = Contender(SKLEARN, play_estimator, (make, split, _TABLES))
    return [_library(split, {"kernel": kernel, "scale": "none"}), theirs]


def _linear_plus_rbf(X: np.ndarray, Y: np.ndarray) -> np.ndarray:
    return linear_kernel(X, Y) + rbf_kernel(X, Y, _GAMMA)


def _ridge(split: Split) -> list[Contender]:
    options = Svm("SVR", {"gamma": _GAMMA}).options() | {"method": "ridge", "alpha": 0.1}
    make = partial(KernelRidge, alpha=0.1, kernel="rbf", gamma=_GAMMA)
    return [_library(split, options), Contender(SKLEARN, play_estimator, (make, split, _TABLES))]


def _pca(X: np.ndarray) -> list[Contender]:
    kernel = {"type": "rbf", "gamma": _GAMMA}
    ours = partial(train, task="embedding", components=5, kernel=kernel, scale="none")
    theirs = KernelPCA(5, kernel="rbf", gamma=_GAMMA).fit
    return [call(MERCER, _TABLES.fit, ours, X), call(SKLEARN, _TABLES.fit, theirs, X)]


def _matrix(kernel: str, rows: int, features: int) -> list[Contender]:
    return workbench.matrices(_MATRICES, kernel, np.random.default_rng(0).random((rows, features)))


def _verdict(rows: int) -> list[Contender]:
    return workbench.verdicts(_MATRICES, generated.gram(rows).X)
