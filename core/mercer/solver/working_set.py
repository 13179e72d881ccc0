"""Which variables violate optimality, which to optimise next, and which to set aside."""

from typing import NamedTuple

import numpy as np

from mercer.arrays import Array, Floats, Indices, Mask
from mercer.gram.formula import PADDING
from mercer.jit import compiled, inlined
from mercer.solver.problem import Solution, Variables, slopes

BUCKETS = 512
WORST_SHARE = 0.25


class Survey(NamedTuple):
    """Every variable's slopes, and each group's greatest `up`, least `down` and multiplier."""

    up: Floats
    down: Floats
    tops: Floats
    bottoms: Floats
    levels: Floats
    violation: float
    free: int
    settled: int

    def within(self, margin: float, groups: Indices) -> Mask:
        """The variables that violate optimality, or would if their slopes were `margin` off."""
        return (self.up >= self.bottoms[groups] - margin) | (
            self.down <= self.tops[groups] + margin
        )


@compiled
def survey(variables: Variables, epsilon: float, group_count: int) -> Survey:
    beta, gradient, lower, upper, groups = variables
    up, down = np.empty(len(beta)), np.empty(len(beta))
    for i in range(len(beta)):
        up[i], down[i] = slopes(beta[i], gradient[i], lower[i], upper[i], epsilon, np.inf)

    tops, bottoms, levels = np.empty(group_count), np.empty(group_count), np.empty(group_count)
    violation, all_free, settled = 0.0, 0, 0
    for group in range(group_count):
        top, bottom, free, total = -np.inf, np.inf, 0, 0.0
        for i in range(len(beta)):
            if groups[i] == group:
                top, bottom = max(top, up[i]), min(bottom, down[i])
                if up[i] == down[i]:
                    free, total = free + 1, total + up[i]
        for i in range(len(beta)):
            settled += (groups[i] == group) & (up[i] < bottom) & (down[i] > top)
        tops[group], bottoms[group] = top, bottom
        levels[group] = total / free if free else _middle(top, bottom)
        violation, all_free = max(violation, top - bottom), all_free + free
    return Survey(up, down, tops, bottoms, levels, violation, all_free, settled)


@inlined
def record(state: Survey, solution: Solution, program: int) -> None:
    solution.violations[program] = state.violation
    for group in range(len(state.levels)):
        solution.levels[program, group] = state.levels[group]
        solution.tops[program, group] = state.tops[group]


@inlined
def _middle(top: float, bottom: float) -> float:
    if top == -np.inf:
        return 0.0 if bottom == np.inf else bottom
    return top if bottom == np.inf else (top + bottom) / 2


@compiled
def choose(
    variables: Variables, state: Survey, violators: int, carry_free: bool
) -> tuple[Indices, Variables]:
    """The free variables and about `violators` others, with a copy of their state."""
    size = len(state.up)
    taken = np.empty(size, np.bool_)
    for i in range(size):
        taken[i] = (violators >= size) | (carry_free & (state.up[i] == state.down[i]))
    if violators < size:
        violators += -(violators + state.free * carry_free) % PADDING
        share = violators // (2 * len(state.tops))
        for group in range(len(state.tops)):
            top, level, bottom = state.tops[group], state.levels[group], state.bottoms[group]
            if top > bottom:
                _take(state.up, top, level, bottom, variables.groups, group, share, taken)
                _take(state.down, bottom, level, top, variables.groups, group, share, taken)

    chosen, count = np.empty(size + PADDING, np.intp), 0
    for i in range(size):
        chosen[np.uintp(count)] = i
        count += taken[i]
    return padded_copy(variables, chosen, count)


@compiled
def _take(
    slope: Floats,
    worst: float,
    level: float,
    best: float,
    groups: Array,
    group: int,
    wanted: int,
    taken: Mask,
) -> None:
    """Take up to `wanted` more of the variables whose slopes lie from `worst` to short of `best`.

    The worst violators tend to be neighbours, of which only a few can move. So most places go
    to an even sample of all that are past the `level`. A histogram finds the cuts without sorting.
    """
    per_unit = (BUCKETS - 1) / (best - worst)
    candidates, buckets = np.empty(len(slope), np.uint32), np.empty(len(slope), np.uint32)
    found = np.uintp(0)
    for i in range(len(slope)):
        candidates[found] = i
        is_violator = (slope[i] - worst) * per_unit < BUCKETS - 1
        found += np.uintp(is_violator & (groups[i] == group) & (not taken[i]))

    counts = np.zeros(BUCKETS + 1, np.intp)
    for k in range(found):
        slack = slope[candidates[k]] - worst
        buckets[k] = 0 if slack == 0 else 1 + int(slack * per_unit)
        counts[buckets[k]] += 1
    # Buckets before `first` are taken whole, and those from there to `last` are sampled.
    first = spent = 0
    while first < BUCKETS and spent + counts[first] <= wanted * WORST_SHARE:
        spent, first = spent + counts[first], first + 1
    last, pool = first, 0
    while last < BUCKETS and (last <= (level - worst) * per_unit or spent + pool < wanted):
        pool, last = pool + counts[last], last + 1
    credit, needs_worst = 0, first == 0
    for k in range(found):
        is_sampled = (first <= buckets[k]) & (buckets[k] < last)
        credit += (wanted - spent) * is_sampled
        is_due = is_sampled & (credit >= pool)
        credit -= pool * is_due
        taken[candidates[k]] = is_due | (buckets[k] < first) | (needs_worst & (buckets[k] == 0))
        needs_worst &= buckets[k] != 0


@compiled
def padded_copy(variables: Variables, chosen: Indices, count: int) -> tuple[Indices, Variables]:
    """The first `count` of `chosen`, padded to whole panels with repeats that cannot move."""
    size = count + -count % PADDING
    table, groups = np.zeros((4, size)), np.empty(size, np.uint8)
    for k in range(size):
        i = chosen[k] = chosen[k if k < count else 0]
        groups[k] = variables.groups[i]
        if k < count:
            table[0, k], table[1, k] = variables.beta[i], variables.gradient[i]
            table[2, k], table[3, k] = variables.lower[i], variables.upper[i]
    return chosen[:size], Variables(table[0], table[1], table[2], table[3], groups)


@compiled
def adopt(
    variables: Variables, chosen: Indices, block: Variables, rows: Indices, roundoff: Floats
) -> tuple[Indices, Floats, float, float]:
    """Copy a block's β back. Gives the rows that changed, by how much, and two sums of squares.

    These are of the round-off that the changes bring, and of its growth in Kβ as a whole.
    """
    changed, changes = np.empty(len(chosen), np.intp), np.empty(len(chosen))
    count, drift, growth = 0, 0.0, 0.0
    for k in range(len(chosen)):
        old, new, row = variables.beta[chosen[k]], block.beta[k], rows[chosen[k]]
        if new != old and block.lower[k] < block.upper[k]:
            variables.beta[chosen[k]] = new
            changed[count], changes[count] = row, new - old
            count += 1
            drift += (roundoff[row] * (new - old)) ** 2
            growth += (roundoff[row] * new) ** 2 - (roundoff[row] * old) ** 2
    return changed[:count], changes[:count], drift, growth
