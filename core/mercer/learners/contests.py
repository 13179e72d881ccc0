"""The pairs of classes, in batches that are each worth a call of the solver."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mercer.arrays import Array, Floats, Indices
from mercer.learners.voting import pairs

FEWEST_VARIABLES, MOST_VARIABLES = 1500, 16_000

_SIDES = np.array([0, 1], np.uint8)


@dataclass(frozen=True, slots=True)
class Contests:
    """Some `pairs` of classes, with each side's number of rows and total weight.

    A contest has a variable for each of the `members` of its first class, and then of its second.
    """

    pairs: Indices
    counts: Indices
    weights: Floats
    members: list[Indices]

    @classmethod
    def batches(cls, codes: Indices, weights: Floats, classes: int, wanted: int) -> list[Contests]:
        """All the pairs, in order, in about `wanted` batches. Rows of weight 0 take no part."""
        takes_part = weights > 0
        members = [((codes == code) & takes_part).nonzero()[0] for code in range(classes)]
        table = pairs(classes)
        counts = np.array([len(rows) for rows in members])[table]
        totals: Array = np.bincount(codes, weights, classes)[table]
        sizes = counts.sum(axis=1).tolist()
        enough = min(max(sum(sizes) // wanted, FEWEST_VARIABLES), MOST_VARIABLES)
        batches, first, filled = [], 0, 0
        for last, size in enumerate(sizes, 1):
            filled += size
            if filled >= enough or last == len(sizes):
                span, first, filled = slice(first, last), last, 0
                batches.append(cls(table[span], counts[span], totals[span], members))
        return batches

    def __len__(self) -> int:
        return len(self.pairs)

    @property
    def size(self) -> int:
        return int(self.counts.sum())

    @property
    def starts(self) -> Indices:
        return np.concatenate([[0], self.counts.cumsum()[1::2]])

    def variables(self, sample_size: int) -> tuple[Indices, Array, Indices]:
        """Each variable's row, its side, and its place in a table of rival classes by rows."""
        counts = self.counts.ravel()
        rows = np.concatenate([self.members[code] for code in self.pairs.ravel().tolist()])
        sides = _SIDES[np.arange(len(counts)) % 2].repeat(counts)
        return rows, sides, rows + (self.pairs[:, ::-1].ravel() * sample_size).repeat(counts)
