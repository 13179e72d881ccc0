"""How large and how far apart rows are. A weight counts as that many copies of its row."""

import numpy as np
from scipy.sparse import diags_array

from mercer.arrays import Floats, Matrix
from mercer.gram.choice import stays_sparse, vector_gram
from mercer.gram.formula import CHI_SQUARED, POWER, Formula
from mercer.gram.vectors import as_dense, as_sparse, require_nonnegative
from mercer.jit import compiled_sums

DISTANCE_SAMPLE = 256


def variance(vectors: Matrix, weights: Floats | None) -> float:
    """The variance of all cells together."""
    height, width = vectors.shape
    weights = np.ones(height) if weights is None else np.array(weights, np.float64)
    cells = float(weights.sum() * width)
    if not cells:
        return 0.0
    if isinstance(vectors, np.ndarray):
        return _sum_of_squares(as_dense(vectors), weights) / cells
    sparse = as_sparse(vectors)
    cell_weights = np.repeat(weights, np.diff(sparse.indptr))
    with np.errstate(over="ignore", invalid="ignore"):  # The caller refuses what overflows.
        mean = cell_weights @ sparse.data / cells
        zeros = cells - cell_weights.sum()
        return float(cell_weights @ (sparse.data - mean) ** 2 + zeros * mean**2) / cells


def typical_distance(measure: int, vectors: Matrix, weights: Floats | None) -> float:
    """The median distance between rows that differ, among rows evenly spaced by weight."""
    if measure == CHI_SQUARED:
        require_nonnegative(vectors)
    ends = np.cumsum(np.ones(vectors.shape[0]) if weights is None else weights)
    marks = (np.arange(DISTANCE_SAMPLE) + 0.5) * (ends[-1] / DISTANCE_SAMPLE)
    sample = vectors[np.searchsorted(ends, marks)]
    distances = vector_gram(Formula(measure, POWER), sample, np.float64).square(
        np.arange(DISTANCE_SAMPLE)
    )
    # The sparse route leaves round-off between equal rows.
    floor = 1e-12 * distances.max() if stays_sparse(sample) else 0.0
    apart = distances[distances > floor]
    return float(np.median(apart)) if len(apart) else 0.0


def unit_rows(vectors: Matrix) -> Matrix:
    """Each row over its length, with no overflow on the way. Zero rows stay zero."""
    if isinstance(vectors, np.ndarray):
        largest = np.abs(vectors).max(axis=1, keepdims=True, initial=0)
        bounded = vectors / np.where(largest > 0, largest, 1)
        return bounded / np.maximum(np.linalg.norm(bounded, axis=1, keepdims=True), 1)
    largest = abs(vectors).max(axis=1).toarray()
    bounded = diags_array(1 / np.where(largest > 0, largest, 1)) @ vectors
    return diags_array(1 / np.maximum(np.sqrt((bounded * bounded).sum(axis=1)), 1e-300)) @ bounded


@compiled_sums
def _sum_of_squares(vectors: Floats, weights: Floats) -> float:
    """Σ weight·(cell − mean)², in one pass: each row's own, then that between the rows' means."""
    width = vectors.shape[1]
    total = mean = squares = 0.0
    for index in range(len(vectors)):
        row, weight = vectors[index], weights[index]
        if weight == 0:
            continue
        shift = within = 0.0
        for feature in range(width):
            value = row[feature] - row[0]
            shift += value
            within += value * value
        step = (row[0] + shift / width) - mean
        share = weight / (total + weight)
        squares += weight * (within - shift * shift / width) + width * total * share * step * step
        total += weight
        mean += share * step
    return squares
