"""Strings as code points, and as counts of their substrings."""

from __future__ import annotations

import secrets
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from mercer.arrays import Array, Floats, Indices, Sparse
from mercer.jit import compiled
from mercer.limits import require_within

# Drawn afresh so that no text can be made to collide. No result depends on it.
_HASH_MULTIPLIER = np.uint64(secrets.randbits(64) | 1)
_COUNTING_BYTES_PER_CHARACTER = 64
_VOCABULARY_BYTES_PER_ENTRY = 150


@dataclass(frozen=True)
class Strings:
    """Strings laid end to end: the i-th is `codes[bounds[i] : bounds[i + 1]]`."""

    text: str
    codes: Array
    bounds: Indices

    @classmethod
    def of(cls, column: Array) -> Strings:
        bounds = np.cumsum([0, *map(len, column)], dtype=np.intp)
        text = "".join(column)
        return cls(text, np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<i4"), bounds)

    def __len__(self) -> int:
        return len(self.bounds) - 1


class SubstringCounter:
    """Counts the substrings of one length, with a column for each that the first strings have."""

    def __init__(self, column: Array, length: int, normalize: bool) -> None:
        self._length, self._normalize = length, normalize
        substrings, values, numbers, row_bounds = self._count(column)
        self._vocabulary = {substring: number for number, substring in enumerate(substrings)}
        self.counts = self._matrix(values, numbers, row_bounds)

    def count(self, column: Array) -> Sparse:
        """Counts for other strings. A new substring adds to their norms and matches nothing."""
        substrings, values, numbers, row_bounds = self._count(column)
        lookup = self._vocabulary.get
        columns = np.array([lookup(substring, -1) for substring in substrings], np.intp)[numbers]
        known = np.flatnonzero(columns >= 0)
        return self._matrix(values[known], columns[known], known.searchsorted(row_bounds))

    def _matrix(self, values: Floats, columns: Indices, row_bounds: Indices) -> Sparse:
        shape = (len(row_bounds) - 1, max(1, len(self._vocabulary)))
        return csr_array((values, columns, row_bounds), shape=shape)

    def _count(self, column: Array) -> tuple[list[str], Floats, Indices, Indices]:
        """The distinct substrings, and the three arrays of a CSR matrix over them."""
        strings, length = Strings.of(column), self._length
        size = len(strings.codes)
        _require_memory(size * _COUNTING_BYTES_PER_CHARACTER)
        slots = np.zeros(2 << size.bit_length(), np.intp)
        firsts, numbers = np.empty(size, np.intp), np.empty(size, np.intp)
        values, row_bounds = np.empty(size), np.zeros(len(strings) + 1, np.intp)
        shift = np.uint64(63 - size.bit_length())
        distinct = _count_substrings(
            (strings.codes, strings.bounds),
            length,
            self._normalize,
            (slots, _HASH_MULTIPLIER, shift, firsts, np.empty(size, np.intp)),
            (values, numbers, row_bounds),
        )
        _require_memory(distinct * (_VOCABULARY_BYTES_PER_ENTRY + 4 * length))
        substrings = [strings.text[first : first + length] for first in firsts[:distinct].tolist()]
        return substrings, values[: row_bounds[-1]], numbers[: row_bounds[-1]], row_bounds


def _require_memory(size: int) -> None:
    require_within("max_memory_bytes", size, "Counting substrings", "Send less text")


@compiled
def _count_substrings(
    strings: tuple[Array, Indices],
    length: int,
    normalize: bool,
    table: tuple[Indices, np.uint64, np.uint64, Indices, Indices],
    matrix: tuple[Floats, Indices, Indices],
) -> int:
    """Fill a CSR matrix of counts, numbering substrings as they appear, and say how many did.

    `slots` is an open-addressed hash table of numbers plus one. For each number, `firsts` is where
    its substring first occurs, and `cells` is its latest entry in the matrix.
    """
    codes, bounds = strings
    slots, multiplier, shift, firsts, cells = table
    values, numbers, row_bounds = matrix
    distinct = filled = 0
    for row in range(len(bounds) - 1):
        squared_norm = 0.0
        for start in range(bounds[row], bounds[row + 1] - length + 1):
            digest = multiplier
            for offset in range(length):
                digest = (digest + np.uint64(codes[start + offset])) * multiplier
            slot = np.intp(digest >> shift)
            matched = 0
            while slots[slot] and matched < length:
                if codes[firsts[slots[slot] - 1] + matched] == codes[start + matched]:
                    matched += 1
                else:
                    slot, matched = (slot + 1) & (len(slots) - 1), 0
            if not slots[slot]:
                firsts[distinct], cells[distinct] = start, -1
                distinct += 1
                slots[slot] = distinct
            number = slots[slot] - 1
            if cells[number] < row_bounds[row]:
                cells[number], numbers[filled], values[filled] = filled, number, 0.0
                filled += 1
            squared_norm += 2 * values[cells[number]] + 1
            values[cells[number]] += 1
        row_bounds[row + 1] = filled
        if normalize:
            for cell in range(row_bounds[row], filled):
                values[cell] /= np.sqrt(squared_norm)
    return distinct
