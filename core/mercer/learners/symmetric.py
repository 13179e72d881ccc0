"""A whole kernel matrix in half the memory, for the learners that need all of it at once."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.linalg import get_lapack_funcs

from mercer import threads
from mercer.arrays import Floats, Indices, Precision
from mercer.gram.base import TILE_CELLS, tiles
from mercer.gram.matrix import require_finite
from mercer.gram.measures import LINE_BYTES
from mercer.jit import compiled
from mercer.lanes import count, filled, load, store, total
from mercer.learners.base import Sample
from mercer.learners.linear_systems import substitute
from mercer.limits import require_within
from mercer.monitor import Monitor

_HEIGHT = 192
_FEW_VECTORS = 12
_BYTES_PER_CELL = 12
"""The most that a fit holds: half of the matrix, and a whole copy for LAPACK."""


@dataclass(frozen=True)
class Symmetric:
    """Strip i holds the rows `spans[i]`, up to the end of their diagonal block."""

    spans: list[slice]
    strips: list[Floats]

    @classmethod
    def of_kernel(cls, sample: Sample, rows: Indices, method: str, monitor: Monitor) -> Symmetric:
        """The float64 matrix among `rows`, or a refusal if `method` could not hold it."""
        subject, remedy = f"Exact {method} on {len(rows):,} rows", "Set `approximate`"
        require_within("max_matrix_cells", len(rows) ** 2, subject, remedy)
        require_within("max_memory_bytes", _BYTES_PER_CELL * len(rows) ** 2, subject, remedy)
        gram = sample.gram(np.float64)

        def strip(span: slice) -> Floats:
            monitor.report(1 - (span.stop / len(rows)) ** 2)
            block = gram.block(rows[span], gram.subset(rows[: span.stop]))
            return np.ascontiguousarray(require_finite(block))

        spans = tiles(len(rows), _HEIGHT)
        return cls(spans, threads.spread(strip, spans[::-1])[::-1])

    def __len__(self) -> int:
        return int(self.spans[-1].stop)

    def __matmul__(self, vectors: Floats) -> Floats:
        def part(share: int) -> Floats:
            totals = np.zeros(lines.shape)
            for span, strip in zip(
                self.spans[share::shares], self.strips[share::shares], strict=True
            ):
                if len(lines) <= _FEW_VECTORS and len(strip) == _HEIGHT:
                    add_strip_products(strip, lines, totals)
                    totals[:, span] += lines[:, span] @ strip[:, span].T
                else:
                    totals[:, span] += lines[:, : span.stop] @ strip.T
                    totals[:, : span.start] += lines[:, span] @ strip[:, : span.start]
            return totals

        lines = np.array(vectors.reshape(len(vectors), -1).T, np.float64, order="C")
        shares = min(threads.cores(), 1 + len(self) ** 2 // TILE_CELLS)
        return np.asarray(sum(threads.spread(part, range(shares)))).T.reshape(vectors.shape)

    def diagonal(self) -> Floats:
        return np.concatenate([corner.diagonal() for corner in self._corners()])

    def add_to_diagonal(self, values: Floats) -> None:
        for span, corner in zip(self.spans, self._corners(), strict=True):
            corner[np.diag_indices(len(corner))] += values[span]

    def full(self) -> Floats:
        matrix = np.empty((len(self), len(self)))
        for span, strip in zip(self.spans, self.strips, strict=True):
            matrix[: span.stop, span] = strip.T
            matrix[span, : span.stop] = strip
        return matrix

    def cholesky(self, precision: Precision, monitor: Monitor) -> Factor:
        """L with LLᵀ = this matrix, a panel of columns at a time, or LinAlgError."""
        strips: list[Floats] = threads.spread(lambda strip: strip.astype(precision), self.strips)
        factor, invert = get_lapack_funcs(("potrf", "trtri"), strips[:1])
        roots = []

        def eliminate(span: slice, done: Floats, inverse: Floats, strip: Floats) -> None:
            strip[:, span] = (strip[:, span] - strip[:, : span.start] @ done.T) @ inverse.T

        for number, span in enumerate(self.spans):
            monitor.report(span.start / len(self))
            done, corner = strips[number][:, : span.start], strips[number][:, span]
            root, failure = factor(corner - done @ done.T if number else corner, lower=True)
            if failure:
                raise np.linalg.LinAlgError("The matrix is not positive definite.")
            roots.append(root)
            if below := strips[number + 1 :]:
                threads.spread(partial(eliminate, span, done, invert(root, lower=True)[0]), below)
        return Factor(self.spans, strips, roots)

    def _corners(self) -> list[Floats]:
        return [strip[:, span] for span, strip in zip(self.spans, self.strips, strict=True)]


@compiled
def add_strip_products(strip: Floats, lines: Floats, totals: Floats) -> None:
    """Add the products of a few `lines` with a strip, left of its corner, and with its mirror.

    This reads the strip once, four rows at a time, where BLAS would copy it twice.
    """
    (height, stop), size = strip.shape, lines.shape[1]
    zeros, start = filled(strip, LINE_BYTES, 0.0), stop - height
    for row in range(0, height, 4):
        for line in range(len(lines)):
            own, a, b, c, d = line * size + start + row, zeros, zeros, zeros, zeros
            p, q = lines.flat[own], lines.flat[own + 1]
            r, s = lines.flat[own + 2], lines.flat[own + 3]
            for column in range(0, start, count(zeros)):
                cell, at = row * stop + column, line * size + column
                w, x = load(strip, cell, zeros), load(strip, cell + stop, zeros)
                y, z = load(strip, cell + 2 * stop, zeros), load(strip, cell + 3 * stop, zeros)
                values = load(lines, at, zeros)
                a, b, c, d = a + w * values, b + x * values, c + y * values, d + z * values
                store(totals, at, load(totals, at, zeros) + w * p + x * q + y * r + z * s)
            for offset, products in enumerate((a, b, c, d)):
                totals.flat[own + offset] += total(products)


@dataclass(frozen=True)
class Factor:
    """A lower triangle L: its diagonal blocks are `roots`, and the rest is in `strips`."""

    spans: list[slice]
    strips: list[Floats]
    roots: list[Floats]

    def solve(self, right: Floats) -> Floats:
        """(LLᵀ)⁻¹·right, in the factor's precision."""
        scales = np.abs(right).max(axis=0) + np.finfo(np.float64).tiny  # float32's range is narrow.
        values = (right / scales).astype(self.roots[0].dtype)
        steps = list(zip(self.spans, self.strips, self.roots, strict=True))
        for span, strip, root in steps:
            known = strip[:, : span.start] @ values[: span.start]
            values[span] = substitute(root, values[span] - known)
        for span, strip, root in reversed(steps):
            values[span] = substitute(root, values[span], transposed=True)
            values[: span.start] -= strip[:, : span.start].T @ values[span]
        return np.asarray(values * scales)
