"""Small generated data sets, and a check on errors."""

from contextlib import contextmanager

import numpy as np
import pytest
from sklearn.datasets import make_classification

from mercer.errors import MercerError


def column(*values):
    return np.array(values, dtype=float)[:, None]


def blobs(rows=200, classes=2, seed=0, **options):
    """Overlapping classes, in columns of very different sizes."""
    X, y = make_classification(
        rows, 6, n_informative=4, n_classes=classes, flip_y=0.05, random_state=seed, **options
    )
    return X * [1, 2, 0.5, 1, 3, 1] + 1, y


def wave(rows=150, seed=0):
    random = np.random.default_rng(seed)
    X = random.uniform(-3, 3, (rows, 2))
    return X, np.sin(X[:, 0]) + 0.3 * X[:, 1] + random.normal(0, 0.1, rows)


def warning_codes(result):
    return [notice.code for notice in result.warnings]


@contextmanager
def refused(code, match=None):
    with pytest.raises(MercerError, match=match) as caught:
        yield
    assert caught.value.code == code, caught.value.detail
