"""Kernels as their definitions read, one pair at a time."""

import itertools
import math
from collections import Counter

import numpy as np

from mercer.rows import Rows


def text_rows(strings):
    return Rows(np.empty((len(strings), 0)), {"text": np.array(strings, dtype=object)})


def substring_counts(string, length):
    return Counter(string[i : i + length] for i in range(len(string) - length + 1))


def subsequence_weights(string, length, decay):
    weights = Counter()
    for places in itertools.combinations(range(len(string)), length):
        weights["".join(string[i] for i in places)] += decay ** (places[-1] - places[0] + 1)
    return weights


def string_value(kernel, s, t):
    def dot(first, second):
        if kernel.type == "spectrum":
            a, b = (substring_counts(each, kernel.length) for each in (first, second))
        else:
            a, b = (subsequence_weights(x, kernel.length, kernel.decay) for x in (first, second))
        return sum(a[key] * b[key] for key in a)

    if not kernel.normalize or not dot(s, t):
        return dot(s, t)
    return dot(s, t) / math.sqrt(dot(s, s) * dot(t, t))


VECTOR_FORMULAS = {
    "linear": lambda k, x, y: x @ y,
    "poly": lambda k, x, y: (k.gamma * (x @ y) + k.coef0) ** k.degree,
    "rbf": lambda k, x, y: math.exp(-k.gamma * ((x - y) ** 2).sum()),
    "sigmoid": lambda k, x, y: math.tanh(k.gamma * (x @ y) + k.coef0),
    "laplacian": lambda k, x, y: math.exp(-k.gamma * abs(x - y).sum()),
    "chi2": lambda k, x, y: math.exp(
        -k.gamma * sum((a - b) ** 2 / (a + b) for a, b in zip(x, y, strict=True) if a + b)
    ),
    "cosine": lambda k, x, y: x @ y and x @ y / math.sqrt((x @ x) * (y @ y)),
}


def plain_matrix(kernel, first, second, training):
    """A resolved kernel between two sets of dense rows. Learnt kernels need the `training` rows."""
    if kernel.columns:
        first, second, training = (r.select(kernel.columns) for r in (first, second, training))
    if kernel.type in VECTOR_FORMULAS:
        formula = VECTOR_FORMULAS[kernel.type]
        return np.array([[formula(kernel, x, y) for y in second.vectors] for x in first.vectors])
    if kernel.type in ("spectrum", "subsequence"):
        by_column = [
            [[string_value(kernel, s, t) for t in second.texts[name]] for s in first.texts[name]]
            for name in first.texts
        ]
        return np.mean(by_column, axis=0)
    if kernel.type in ("sum", "product"):
        parts = np.array([plain_matrix(part, first, second, training) for part in kernel.kernels])
        return np.tensordot(kernel.weights, parts, 1) if kernel.type == "sum" else parts.prod(0)
    learnt = cluster_matrix if kernel.type == "cluster" else manifold_matrix
    return learnt(kernel, first, second, training)


def cluster_matrix(kernel, first, second, training):
    affinity = plain_matrix(kernel.base, training, training, training)
    degrees = affinity.sum(axis=1)
    values, vectors = np.linalg.eigh(affinity / np.sqrt(np.outer(degrees, degrees)))
    kept = slice(-(kernel.components or len(values)), None)
    values, vectors = values[kept], vectors[:, kept]
    power = {"step": 0, "linear": 1, "polynomial": kernel.degree}[kernel.transfer]

    def features(rows):
        edges = plain_matrix(kernel.base, rows, training, training)
        extended = edges / np.sqrt(np.outer(edges.sum(axis=1), degrees)) @ vectors / values
        shaped = extended * np.sqrt(values**power)
        return shaped / np.linalg.norm(shaped, axis=1, keepdims=True)

    return features(first) @ features(second).T


def neighbour_distances(vectors):
    distances = ((vectors[:, None] - vectors) ** 2).sum(axis=2)
    np.fill_diagonal(distances, np.inf)
    return distances, np.median(np.sort(distances, axis=1)[:, 3])


def manifold_matrix(kernel, first, second, training):
    def base(a, b):
        return plain_matrix(kernel.base, a, b, training)

    distances, scale = neighbour_distances(training.vectors)
    edges = np.zeros_like(distances)
    for i, row in enumerate(distances):
        for j in np.argsort(row)[: kernel.neighbors]:
            edges[i, j] = edges[j, i] = math.exp(-row[j] / scale)
    penalty = kernel.strength * (np.diag(edges.sum(axis=1)) - edges)
    deformation = np.linalg.solve(np.eye(len(edges)) + penalty @ base(training, training), penalty)
    return base(first, second) - base(first, training) @ deformation @ base(training, second)
