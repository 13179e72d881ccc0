"""Kernel values of wide sparse rows, through an index from each feature to the targets with it.

Any measure Σ m(xᵢ, zᵢ) is Σ m(xᵢ, 0) + Σ m(0, zᵢ), plus a correction where both are nonzero.
Between close rows that are far from the origin those terms cancel, so such cells are summed again.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from mercer import threads
from mercer.arrays import Array, Floats, Indices, Sparse
from mercer.gram.base import tiles
from mercer.gram.formula import (
    CHI_SQUARED,
    DOT,
    MANHATTAN,
    SQUARED_DISTANCE,
    Formula,
    finish,
    padded,
)
from mercer.gram.vectors import EXPANSION_REACH, VectorGram, as_sparse, representatives
from mercer.jit import compiled
from mercer.rows import Rows

PASS_COST = 60
SCATTER_COST = 40  # One scattered update, in multiply-adds of a matrix product.
CELLS_PER_PART = 2**17
CANCELLED = 1e-4  # A measure this far below its terms has lost too many digits.

Compressed = tuple[Floats, Array, Array]


@dataclass(frozen=True, slots=True)
class Postings:
    """Targets by feature, as CSC arrays, and the term that each adds to its measures, padded.

    They are also kept `whole` if any source is far from the origin.
    """

    by_feature: Compressed
    terms: Floats
    size: int
    whole: Sparse | None

    def __len__(self) -> int:
        return self.size


class SparseGram(VectorGram[Postings]):
    def __init__(self, formula: Formula, vectors: Sparse) -> None:
        self.formula = formula
        self._centre = _crowded_medians(vectors) if self.expands else None
        centred = self._centred(vectors)
        super().__init__(formula, vectors.shape[1], _row_sums(centred, centred.data**2), np.float64)
        # Features that no source has add nothing but their own term, so the index leaves them out.
        self._features = np.unique(centred.indices) if self.width > centred.nnz else None
        self._vectors, self._terms = self._narrowed(centred), self._own_terms(centred)
        self._by_row = _arrays(self._vectors)
        self._is_far = abs(formula.scale) * self._terms > EXPANSION_REACH[np.float64]
        self._whole = centred if self._is_far.any() else None
        shares = np.bincount(self._vectors.indices) / max(1, self.size)
        self.cost = PASS_COST + SCATTER_COST * float(shares @ shares)

    def prepare(self, queries: Rows) -> Postings:
        centred = self._centred(as_sparse(self.admit(queries)))
        whole = None if self._whole is None else centred
        return _postings(self._narrowed(centred), self._own_terms(centred), whole)

    def subset(self, indices: Indices) -> Postings:
        whole = None if self._whole is None else self._whole[indices]
        return _postings(self._vectors[indices], self._terms[indices], whole)

    def block(self, sources: Indices, targets: Postings) -> Floats:
        block = np.zeros((len(sources), len(targets.terms)))

        def fill(span: slice) -> None:
            rows, part = sources[span], block[span]
            _overlaps(self.formula.measure, self._by_row, rows, targets.by_feature, part)
            if self._whole is None:
                finish(part, self._terms[rows], targets.terms, self.formula)
            else:
                self._finish_with_care(part, rows, self._whole, targets)

        threads.spread(fill, tiles(len(sources), 1 + CELLS_PER_PART // (1 + len(targets))))
        return block[:, : len(targets)]

    def _finish_with_care(
        self, block: Floats, rows: Indices, whole: Sparse, targets: Postings
    ) -> None:
        terms = self._terms[rows, None] + targets.terms
        block += terms
        down, across = np.nonzero(self._is_far[rows, None] & (block < CANCELLED * terms))
        if len(down) and targets.whole is not None:
            x, z = whole[rows[down]], targets.whole[across]
            gaps = x - z
            if self.formula.measure == CHI_SQUARED:
                gaps = gaps * gaps * (x + z) ** -1
            block[down, across] = self._own_terms(gaps)
        finish(block, np.zeros(len(rows)), np.zeros(len(targets.terms)), self.formula)

    def _centred(self, vectors: Sparse) -> Sparse:
        if self._centre is None:
            return vectors
        return as_sparse(vectors - csr_array(np.ones((vectors.shape[0], 1))) @ self._centre)

    def _narrowed(self, vectors: Sparse) -> Sparse:
        if self._features is None:
            return vectors
        places = np.searchsorted(self._features, vectors.indices)
        known = np.append(self._features, -1)[places] == vectors.indices
        starts = np.append(0, np.cumsum(known))[vectors.indptr]
        shape = (vectors.shape[0], len(self._features))
        return csr_array((vectors.data[known], places[known], starts), shape=shape)

    def _own_terms(self, vectors: Sparse) -> Floats:
        if self.formula.measure == DOT:
            return np.zeros(vectors.shape[0])
        return _row_sums(vectors, vectors.data**2 if self.expands else np.abs(vectors.data))


def _crowded_medians(vectors: Sparse) -> Sparse | None:
    """A centre for the columns that are mostly filled: it removes offsets, and adds few cells."""
    sample = representatives(vectors)
    features, counts = np.unique(sample.indices, return_counts=True)
    crowded = features[2 * counts > sample.shape[0]]
    if not len(crowded):
        return None
    medians = np.median(sample[:, crowded].toarray(), axis=0)
    return csr_array((medians, crowded, [0, len(crowded)]), shape=(1, vectors.shape[1]))


def _row_sums(vectors: Sparse, values: Floats) -> Floats:
    rows = np.repeat(np.arange(vectors.shape[0]), np.diff(vectors.indptr))
    return np.bincount(rows, values, vectors.shape[0]).astype(np.float64)


def _arrays(matrix: Sparse) -> Compressed:
    return np.array(matrix.data), matrix.indices.astype(np.uint32), matrix.indptr.astype(np.uintp)


def _postings(vectors: Sparse, terms: Floats, whole: Sparse | None) -> Postings:
    all_terms = np.concatenate([terms, np.zeros(padded(len(terms)) - len(terms))])
    return Postings(_arrays(vectors.tocsc()), all_terms, len(terms), whole)


@compiled
def _overlaps(
    measure: int, by_row: Compressed, sources: Indices, by_feature: Compressed, block: Floats
) -> None:
    """Add m(x, z) − m(x, 0) − m(0, z) for each feature that a source and a target share."""
    source_values, features, source_starts = by_row
    target_values, targets, feature_starts = by_feature
    for position in range(len(sources)):
        source, row = sources[position], block[position]
        for k in range(source_starts[source], source_starts[source + 1]):
            x = source_values[k]
            shared = range(feature_starts[features[k]], feature_starts[features[k] + 1])
            if measure <= SQUARED_DISTANCE:
                factor = x if measure == DOT else -2 * x
                for entry in shared:
                    row[targets[entry]] += factor * target_values[entry]
            else:
                for entry in shared:
                    z = target_values[entry]
                    if measure == MANHATTAN:
                        row[targets[entry]] += abs(x - z) - abs(x) - abs(z)
                    elif x + z > 0:
                        row[targets[entry]] -= 4 * x * (z / (x + z))
