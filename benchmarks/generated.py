"""Seeded data that no part of Mercer was tuned on, and the cases that are hard for a solver."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.datasets import make_blobs, make_classification, make_friedman1, make_moons
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import normalize

from benchmarks.datasets import Split


def _with_test_rows(rows: int) -> int:
    return -(-rows * 5 // 4)


def clusters(rows: int, features: int = 20, classes: int = 2, **settings: object) -> Split:
    """Overlapping Gaussian clusters, in the manner of Guyon's Madelon."""
    X, y = make_classification(
        _with_test_rows(rows),
        features,
        n_informative=min(features - 2, 10),
        n_classes=classes,
        random_state=0,
        **settings,
    )
    return Split.of(X, y).standardised()


def blobs(rows: int, classes: int) -> Split:
    X, y = make_blobs(_with_test_rows(rows), 16, centers=classes, cluster_std=4, random_state=0)
    return Split.of(X, y).standardised()


def moons(rows: int, noise: float) -> Split:
    return Split.of(*make_moons(_with_test_rows(rows), noise=noise, random_state=0))


def friedman(rows: int) -> Split:
    X, y = make_friedman1(_with_test_rows(rows), noise=1, random_state=0)
    return Split.of(X, (y - y.mean()) / y.std()).standardised()


def heavy_tails(rows: int) -> Split:
    X = np.random.default_rng(0).standard_cauchy((_with_test_rows(rows), 6))
    return Split.of(X, (X[:, 0] * X[:, 1] + X[:, 2] > 0).astype(int))


def far_outliers(rows: int) -> Split:
    split = clusters(rows)
    split.X[:10] += 1e7
    return split


def conflicting_duplicates(rows: int) -> Split:
    """Few distinct rows, most of which come with both labels."""
    random = np.random.default_rng(0)
    X = random.integers(0, 4, (_with_test_rows(rows), 4)).astype(float)
    return Split.of(X, (X.sum(axis=1) + random.normal(0, 2, len(X)) > 6).astype(int))


def documents(rows: int, words: int = 50_000, length: int = 60) -> Split:
    """Sparse unit vectors of word counts, with Zipf's frequencies."""
    random = np.random.default_rng(0)
    total = _with_test_rows(rows)
    used = (words ** random.random(total * length)).astype(np.int32)
    document = np.repeat(np.arange(total, dtype=np.int32), length)
    X = normalize(csr_matrix((np.ones(len(used)), (document, used)), (total, words)))
    topic = X @ random.normal(size=words)
    return Split.of(X, (topic > np.median(topic)).astype(int))


def sequences(rows: int, length: int = 60) -> Split:
    """Random DNA, half of it with a motif at a random place."""
    random = np.random.default_rng(0)
    letters = random.choice(list("acgt"), (_with_test_rows(rows), length))
    y = np.arange(len(letters)) % 2
    for row in letters[1::2]:
        start = random.integers(length - 8)
        row[start : start + 8] = list("tataatgc")
    return Split.of(np.array(["".join(row) for row in letters], dtype=object), y)


def counts(rows: int) -> Split:
    """Non-negative features, as the chi-squared kernel needs."""
    split = clusters(rows)
    return replace(split, X=np.exp(split.X / 2), X_test=np.exp(split.X_test / 2))


def gram(rows: int) -> Split:
    split = clusters(rows)
    return replace(split, X=rbf_kernel(split.X), X_test=rbf_kernel(split.X_test, split.X))
