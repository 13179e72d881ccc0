"""Compiling every loop ahead of the first request, or loading it from the cache on disk."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba.core import event
from scipy.sparse import csr_array

from mercer.arrays import Precision
from mercer.gram.choice import vector_gram
from mercer.gram.formula import EXP, SQUARED_DISTANCE, Formula
from mercer.gram.sparse import SparseGram
from mercer.gram.stored import KeptGram
from mercer.gram.strings import SubstringCounter
from mercer.kernels import Rbf, Subsequence
from mercer.learners.symmetric import add_strip_products
from mercer.learners.voting import class_scores
from mercer.rows import Rows
from mercer.selection.calibration import Calibration
from mercer.solver import rehearse

_FORMULA = Formula(SQUARED_DISTANCE, EXP, -1.0)


class _FirstCompilation(event.Listener):  # type: ignore[misc]
    def __init__(self, notify: Callable[[], None]) -> None:
        self._notify = cache(notify)

    def on_start(self, _: Any) -> None:
        self._notify()

    def on_end(self, _: Any) -> None:
        pass


def warm_up(on_compiling: Callable[[], None] = lambda: None) -> None:
    """Run each loop once. `on_compiling` is called if the cache lacks any of them."""
    with event.install_listener("numba:compile", _FirstCompilation(on_compiling)):
        _vectors(np.float32)
        _vectors(np.float64)
        _others()


def _vectors(precision: Precision) -> None:
    indices, ones, starts = np.arange(4), np.ones(4), np.array([0, 2, 4])
    gram = vector_gram(_FORMULA, np.eye(4), precision)
    kept = KeptGram(gram, indices, budget=1000)
    kept.square(indices)
    kept.apply(indices, np.ones((4, 2)), indices)
    kept.apply(indices, ones, indices)
    gram.apply(indices, ones, gram.subset(indices))
    if precision is np.float64:
        gram.apply_each(indices, ones, starts, indices, starts)
    rehearse(gram)


def _others() -> None:
    Rbf().resolve(Rows(np.eye(2)))
    SparseGram(_FORMULA, csr_array(np.eye(2))).square(np.arange(2))
    texts = np.array(["a"], object)
    SubstringCounter(texts, 1, normalize=True)
    Subsequence(length=1).gram(Rows(np.empty((1, 0)), {"text": texts})).square(np.arange(1))
    add_strip_products(np.eye(4), np.eye(4), np.eye(4))
    class_scores(np.zeros((1, 3)), 3)
    Calibration(3, np.ones(3), np.ones(3)).probabilities(np.zeros((1, 3)))
