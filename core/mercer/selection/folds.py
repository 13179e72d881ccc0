"""Which fold holds each row out.

Without groups, the folds are those of scikit-learn's `StratifiedKFold` (for classes) or `KFold`,
with `shuffle=True` and `random_state=seed`, so that a user can reproduce any score.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array

from mercer.arrays import Floats, Indices
from mercer.errors import InvalidInput

FOLDS = 5


def held_out_rows(
    weights: Floats,
    folds: int | None,
    seed: int,
    codes: Indices | None = None,
    classes: Sequence[object] = (),
    groups: Indices | None = None,
) -> list[Indices]:
    """The rows that each fold holds out. Classes are spread evenly, and each group stays whole.

    Rows of weight 0 are in no fold. By default there are `FOLDS` folds, if there are rows for them.
    """
    rows = np.flatnonzero(weights)
    strata = None if codes is None else codes[rows]
    if groups is None:
        folds = _count_folds(folds, len(rows), "rows")
        fold_of = _deal(len(rows), folds, seed, strata)
    else:
        distinct, group_of = np.unique(groups[rows], return_inverse=True)
        folds = _count_folds(folds, len(distinct), "groups")
        leading = None if strata is None else _leading_classes(group_of, strata)
        fold_of = _deal(len(distinct), folds, seed, leading)[group_of]
    if strata is not None:
        _require_two_classes(fold_of, strata, classes)
    return [rows[fold_of == fold] for fold in range(folds)]


def without(weights: Floats, held_out: Indices) -> Floats:
    """The weights that a fold trains with."""
    remaining = weights.copy()
    remaining[held_out] = 0
    return remaining


def _count_folds(asked: int | None, available: int, unit: str) -> int:
    folds = asked or max(2, min(FOLDS, available))
    if available < folds:
        raise InvalidInput(
            "too_few_rows",
            f"{folds:,} folds need at least as many {unit}, and there are {available:,}. "
            f"Lower `cv`, or send more {unit}.",
        )
    return folds


def _require_two_classes(fold_of: Indices, codes: Indices, classes: Sequence[object]) -> None:
    counts = coo_array((np.ones(len(codes)), (fold_of, codes))).toarray()
    held_whole = counts == counts.sum(axis=0)
    if len(starved := np.flatnonzero((~held_whole).sum(axis=1) < 2)):
        raise InvalidInput(
            "too_few_rows",
            f"All the rows of class {classes[held_whole[starved[0]].argmax()]!r} fall in one fold, "
            "which leaves it one class to train on. Send more rows, or more groups, of that class.",
        )


def _leading_classes(groups: Indices, classes: Indices) -> Indices:
    """For each group, the class of which it holds the largest share, so rare classes spread."""
    shares = 1 / np.bincount(classes)[classes]
    return np.asarray(coo_array((shares, (groups, classes))).tocsr().argmax(axis=1), dtype=np.intp)


def _deal(count: int, folds: int, seed: int, strata: Indices | None) -> Indices:
    """Deal `count` units round the folds like cards, one stratum after another."""
    random = np.random.RandomState(seed)
    dealt = np.arange(count) % folds
    fold_of = np.empty(count, dtype=np.intp)
    if strata is None:
        fold_of[random.permutation(count)] = np.sort(dealt)
        return fold_of
    _, first_seen = np.unique(strata, return_index=True)
    for stratum in strata[np.sort(first_seen)]:
        members = np.flatnonzero(strata == stratum)
        hand, dealt = np.split(dealt, [len(members)])
        fold_of[members] = random.permutation(np.sort(hand))
    return fold_of
