"""Choosing the cheapest way to a vector kernel's values that keeps them accurate."""

import math
from typing import Any

import numpy as np

from mercer.arrays import Floats, Matrix, Precision
from mercer.errors import InvalidInput
from mercer.gram.formula import CHI_SQUARED, DOT, POWER, SQUARED_DISTANCE, Formula
from mercer.gram.fused import FusedGram
from mercer.gram.panels import Packing
from mercer.gram.sparse import SparseGram
from mercer.gram.vectors import (
    EXPANSION_REACH,
    VectorGram,
    as_dense,
    as_sparse,
    representatives,
    require_nonnegative,
)
from mercer.jit import compiled_sums

NARROW = 24  # Up to this width, exact differences cost little more than a dot product.
LISTED_COST = 2.5  # A listed feature of a source, in multiply-adds of a dense one.
PROFILE_COST = 12
SPARSE_WIDTH = 320  # Past this width, rows that are mostly zeros are not made dense.
SPARSE_DENSITY = 0.1
FLOAT32_DIGITS = 15  # Magnitudes within 10^±15 leave room to multiply in float32.
FLOAT64_DIGITS = 300


def vector_gram(formula: Formula, vectors: Matrix, precision: Precision) -> VectorGram[Any]:
    if formula.measure == CHI_SQUARED:
        require_nonnegative(vectors)
    if stays_sparse(vectors):
        with np.errstate(over="ignore"):
            sparse = SparseGram(formula, as_sparse(vectors))
        _magnitude(formula, sparse.norms)
        return sparse
    return _dense_gram(formula, as_dense(vectors), precision)


def stays_sparse(vectors: Matrix) -> bool:
    if isinstance(vectors, np.ndarray):
        return False
    height, width = vectors.shape
    return bool(width > SPARSE_WIDTH and vectors.nnz <= SPARSE_DENSITY * height * width)


def robust_centre(vectors: Floats) -> Floats:
    """Column medians: outliers do not move them, and a column's commonest value becomes zero."""
    if not len(vectors):
        return np.zeros(vectors.shape[1])
    sample = np.sort(representatives(vectors), axis=0)
    return np.array(sample[len(sample) // 2])


def _dense_gram(formula: Formula, vectors: Floats, precision: Precision) -> VectorGram[Any]:
    width = vectors.shape[1]
    origin = np.zeros(width)
    centre = origin if formula.measure in (DOT, CHI_SQUARED) else robust_centre(vectors)
    norms, nonzeros = _survey(vectors, centre)
    if _magnitude(formula, norms) > FLOAT32_DIGITS:
        precision = np.float64

    lists = LISTED_COST * nonzeros <= width
    expand = (
        formula.measure == SQUARED_DISTANCE
        and (lists or width > NARROW)
        and -formula.scale * float(norms.max(initial=0)) < EXPANSION_REACH[precision]
    )
    in_loops = formula._replace(measure=DOT) if expand else formula
    if in_loops.measure != DOT:
        lists = not width  # A distance reads every feature, and tiles need one to read.
        centre = origin if precision is np.float64 else centre
    packing = Packing(in_loops, vectors, centre, expand, not lists, np.empty(0, precision))
    cost = PROFILE_COST + (LISTED_COST * nonzeros if lists else width)
    return FusedGram(formula, packing, norms, cost)


def _magnitude(formula: Formula, norms: Floats) -> float:
    """The most decimal digits of exponent that the loops will meet. Overflow is refused."""
    largest = float(norms.max(initial=0))
    digits = max(abs(math.log10(value)) for value in (largest or 1.0, abs(formula.scale)))
    reach = math.log10(largest or 1.0)
    if formula.profile == POWER:
        base = formula.scale * largest + abs(formula.offset)
        reach = formula.degree * math.log10(base or 1.0)
    if reach > FLOAT64_DIGITS:
        size = f"about 1e{reach:.0f}" if math.isfinite(reach) else "over 1e308"
        raise InvalidInput(
            "kernel_overflow",
            f"The kernel's magnitude on these rows is {size}, which overflows float64. "
            "Scale the features, or lower `gamma` or `degree`.",
        )
    return max(digits, abs(reach))


@compiled_sums
def _survey(vectors: Floats, centre: Floats) -> tuple[Floats, float]:
    """Each row's squared distance from the centre, and the mean count of features that differ."""
    norms, nonzeros = np.empty(len(vectors)), 0
    for index in range(len(vectors)):
        row, norm = vectors[index], 0.0
        for feature in range(len(centre)):
            value = row[feature] - centre[feature]
            norm += value * value
            nonzeros += value != 0
        norms[index] = norm
    return norms, nonzeros / max(1, len(vectors))
