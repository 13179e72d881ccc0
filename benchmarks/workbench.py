"""The PSD verdict and kernel matrices at 4,000 rows, and training on text."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics.pairwise import pairwise_kernels, rbf_kernel
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import Normalizer

from benchmarks import datasets
from benchmarks.arena import Arena, Contender
from benchmarks.contenders import SKLEARN, Svm, Tables, call, play_estimator, play_library
from benchmarks.datasets import Split
from benchmarks.harness import MERCER, Options, Result
from mercer.workbench import check_psd, kernel_matrix

_PSD, _MATRIX = "PSD verdict", "Kernel matrix"
_TEXT = Tables("Text: fitting", "Text: batch prediction")
_GAMMA = 0.05


def run(options: Options) -> Iterator[Result]:
    X = np.random.default_rng(0).random((4000, 20))
    with Arena(options.cap or 60, budget=1) as arena:
        if options.wants(case := "psd 4,000 rows"):
            yield from arena.compare(case, verdicts(_PSD, rbf_kernel(X)))
        for kernel in ("rbf", "laplacian", "chi2"):
            if options.wants(case := f"{kernel} 4,000 × 20"):
                yield from arena.compare(case, matrices(_MATRIX, kernel, X))
        if options.wants(case := "sms, spectrum of length 3"):
            yield from arena.compare(case, spectra(_TEXT, datasets.sms(options), 3))


def verdicts(table: str, gram: np.ndarray) -> list[Contender]:
    return [call(MERCER, table, check_psd, gram), call("NumPy", table, np.linalg.eigvalsh, gram)]


def matrices(table: str, kernel: str, X: np.ndarray) -> list[Contender]:
    parameters: dict[str, Any] = {} if kernel == "linear" else {"gamma": _GAMMA}
    pairwise = partial(pairwise_kernels, X, metric=kernel, **parameters)
    return [
        call(MERCER, table, kernel_matrix, {"type": kernel, **parameters}, X),
        *(call(SKLEARN, table, partial(pairwise, n_jobs=jobs)) for jobs in (1, -1)),
    ]


def spectra(tables: Tables, split: Split, length: int) -> list[Contender]:
    options = {"kernel": {"type": "spectrum", "length": length}}
    return [
        Contender(MERCER, play_library, (options, split, tables)),
        Contender(SKLEARN, play_estimator, (partial(_counts_then_svc, length), split, tables)),
    ]


def _counts_then_svc(length: int) -> Pipeline:
    """The normalised spectrum kernel, as scikit-learn's users build it."""
    counts = CountVectorizer(analyzer="char", ngram_range=(length, length), lowercase=False)
    return make_pipeline(counts, Normalizer(), Svm("SVC", {"kernel": "linear"}).estimator(SKLEARN))
