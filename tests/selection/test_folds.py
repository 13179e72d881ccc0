import numpy as np
import pytest
from sklearn.model_selection import KFold, StratifiedKFold

from mercer.selection.folds import held_out_rows
from tests.training.samples import refused


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("count", [2, 5, 7])
def test_folds_are_scikit_learns(count, seed):
    codes = np.random.default_rng(seed).integers(0, 4, 103)
    for splitter, strata in ((KFold, None), (StratifiedKFold, codes)):
        expected = splitter(count, shuffle=True, random_state=seed).split(codes, codes)
        folds = held_out_rows(np.ones(103), count, seed, strata, range(4))
        assert [rows.tolist() for rows in folds] == [rows.tolist() for _, rows in expected]


def test_groups_stay_whole_and_a_rare_class_reaches_every_fold():
    groups = np.arange(200) // 4
    codes = (np.arange(200) % 40 == 0).astype(int)
    folds = held_out_rows(np.ones(200), 5, 0, codes, range(2), groups)
    assert sum(len(set(groups[rows])) for rows in folds) == 50
    assert [codes[rows].sum() for rows in folds] == [1] * 5


def test_rows_of_no_weight_are_in_no_fold():
    folds = held_out_rows(np.array([1.0, 0, 2, 0, 1]), None, 0)
    assert sorted(rows.tolist() for rows in folds) == [[0], [2], [4]]


def test_too_few_groups_are_refused():
    with refused("too_few_rows", "groups"):
        held_out_rows(np.ones(10), 3, 0, groups=np.arange(10) % 2)
