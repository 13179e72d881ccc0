"""The Gram matrix of the gap-weighted subsequence kernel.

Lodhi, Saunders, Shawe-Taylor, Cristianini and Watkins, "Text Classification using String Kernels"
(2002), give a recursion over the prefixes of two strings. Here one source runs against a batch of
targets of similar length at once, one in each vector lane.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mercer.arrays import Array, Floats, Indices
from mercer.errors import InvalidInput
from mercer.gram.base import Gram, tiles
from mercer.gram.strings import Strings
from mercer.jit import compiled
from mercer.limits import require_within
from mercer.rows import Rows
from mercer.threads import spread

_LANES = 32
_PADDING = -1
_MULTIPLY_ADDS_PER_STEP = 8
_LONE_LANE_COST = 8  # A string against itself fills one lane, and gains nothing from vectors.


@dataclass
class Selection:
    """Some strings, as ranges of `codes`, and the factor that each gives to its kernel values."""

    codes: Array
    starts: Indices
    stops: Indices
    scales: Floats

    def __len__(self) -> int:
        return len(self.scales)

    @cached_property
    def batches(self) -> list[tuple[Indices, Array]]:
        """Groups of similar length: their members, and their codes by position and lane."""
        lengths = self.stops - self.starts
        order = np.argsort(-lengths, kind="stable")
        batches = []
        for span in tiles(len(order), _LANES):
            members = order[span]
            places = self.starts[members] + np.arange(lengths[members[0]])[:, None]
            codes = self.codes.take(places, mode="clip")
            codes[places >= self.stops[members]] = _PADDING
            batches.append((members, codes))
        return batches


class SubsequenceGram(Gram[Selection]):
    """Σ λ^(span in s + span in t), over the pairs of equal subsequences of n characters.

    The recursion leaves out the factor λ²ⁿ that all terms share, so that it cannot underflow.
    """

    def __init__(self, rows: Rows, column: str, length: int, decay: float, normalize: bool) -> None:
        self._column, self._length, self._decay, self._normalize = column, length, decay, normalize
        self._strings = Strings.of(rows.texts[column])
        self.size, self.precision = len(rows), np.float64
        mean_length = len(self._strings.codes) / max(1, self.size)
        self.cost = _MULTIPLY_ADDS_PER_STEP * length * (1 + mean_length) ** 2

    @cached_property
    def _own(self) -> Floats:
        return self._against_themselves(self._strings)

    @cached_property
    def _scales(self) -> Floats:
        return self._scales_for(self._own)

    def prepare(self, queries: Rows) -> Selection:
        strings = Strings.of(queries.texts[self._column])
        own = self._against_themselves(strings) if self._normalize else np.ones(len(strings))
        bounds = strings.bounds
        return Selection(strings.codes, bounds[:-1], bounds[1:], self._scales_for(own))

    def subset(self, indices: Indices) -> Selection:
        codes, bounds = self._strings.codes, self._strings.bounds
        return Selection(codes, bounds[indices], bounds[indices + 1], self._scales[indices])

    def block(self, sources: Indices, targets: Selection) -> Floats:
        chosen = self.subset(sources)
        if len(targets) < min(_LANES, len(chosen)):  # The kernel is symmetric: fill the lanes.
            return np.ascontiguousarray(self._cross(targets, chosen).T)
        return self._cross(chosen, targets)

    def square(self, indices: Indices) -> Floats:
        """Each batch meets only the strings that are not in an earlier one."""
        chosen = self.subset(indices)
        self._require_affordable(_character_pairs(chosen, chosen) // 2)
        square = np.empty((len(chosen), len(chosen)))

        def fill(first: int) -> None:
            members, codes = chosen.batches[first]
            rest = np.concatenate([later for later, _ in chosen.batches[first:]])
            values = self._match(chosen.codes, chosen.starts[rest], chosen.stops[rest], codes)
            values *= np.outer(chosen.scales[rest], chosen.scales[members])
            square[np.ix_(rest, members)], square[np.ix_(members, rest)] = values, values.T

        spread(fill, range(len(chosen.batches)))
        return square

    def diagonal(self) -> Floats:
        return self._own * self._scales**2

    def roundoff(self) -> Floats:
        """Errors add up along the recursion, like a random walk over both strings."""
        return np.asarray(super().roundoff() * np.sqrt(1 + 2 * np.diff(self._strings.bounds)))

    def _cross(self, down: Selection, across: Selection) -> Floats:
        self._require_affordable(_character_pairs(down, across))
        block = np.empty((len(down), len(across)))

        def fill(batch: tuple[Indices, Array]) -> None:
            block[:, batch[0]] = self._match(down.codes, down.starts, down.stops, batch[1])

        spread(fill, across.batches)
        block *= down.scales[:, None]
        block *= across.scales
        return block

    def _require_affordable(self, character_pairs: int) -> None:
        """Nothing can interrupt the compiled loop, so one use of it must not run for hours."""
        work = character_pairs * self._length * _MULTIPLY_ADDS_PER_STEP
        remedy = "Use the spectrum kernel, shorten the strings"
        require_within("max_matrix_work", work, "One step of the subsequence kernel", remedy)

    def _match(self, codes: Array, starts: Indices, stops: Indices, targets: Array) -> Floats:
        positions, lanes = targets.shape
        totals = np.zeros((len(starts), lanes))
        prefixes = np.empty((self._length, positions + 1, lanes))
        _match_batch(codes, starts, stops, targets, self._decay, prefixes, np.empty(lanes), totals)
        return totals

    def _against_themselves(self, strings: Strings) -> Floats:
        self._require_affordable(int(np.square(np.diff(strings.bounds)).sum()) * _LONE_LANE_COST)
        own = np.empty(len(strings))
        for row in range(len(strings)):
            start, stop = strings.bounds[row : row + 1], strings.bounds[row + 1 : row + 2]
            itself = strings.codes[start[0] : stop[0], None].copy()
            own[row] = self._match(strings.codes, start, stop, itself)[0, 0]
        if not np.isfinite(own).all():
            raise InvalidInput(
                "kernel_overflow",
                "The subsequence kernel's values are too large for a float. "
                "Lower `length` or `decay`.",
            )
        return own

    def _scales_for(self, own: Floats) -> Floats:
        if not self._normalize:
            return np.full(len(own), self._decay**self._length)
        return np.asarray(np.divide(1, np.sqrt(own), out=np.zeros(len(own)), where=own > 0))


def _character_pairs(down: Selection, across: Selection) -> int:
    return int((down.stops - down.starts).sum()) * sum(codes.size for _, codes in across.batches)


@compiled
def _match_batch(
    codes: Array,
    starts: Indices,
    stops: Indices,
    targets: Array,
    decay: float,
    prefixes: Floats,
    running: Floats,
    totals: Floats,
) -> None:
    """Add each source's kernel with each lane of `targets` to `totals`.

    `prefixes[i, j]` is the paper's K′ᵢ between the source so far and j characters of the target,
    and `running` is its K″ᵢ. Levels go downwards, so that each reads the one below unchanged.
    """
    top = len(prefixes) - 1
    positions, lanes = targets.shape
    for source in range(len(starts)):
        prefixes[0] = 1.0
        prefixes[1:] = 0.0
        for place in range(starts[source], stops[source]):
            code = codes[place]
            for j in range(positions):
                for lane in range(lanes):
                    totals[source, lane] += prefixes[top, j, lane] * (targets[j, lane] == code)
            for i in range(top, 0, -1):
                running[:] = 0.0
                for j in range(positions):
                    for lane in range(lanes):
                        match = prefixes[i - 1, j, lane] * (targets[j, lane] == code)
                        running[lane] = decay * running[lane] + match
                        prefixes[i, j + 1, lane] = decay * prefixes[i, j + 1, lane] + running[lane]
