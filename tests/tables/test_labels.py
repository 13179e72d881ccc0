"""The task that labels imply, and the type that they come back in."""

import numpy as np
import pytest

from mercer.errors import InvalidInput
from mercer.tables import Labels, as_column
from tests.tables.samples import read


def sent(values):
    return Labels(as_column(values, "y"))


def saved(values):
    return Labels(read("x,y\n" + "".join(f"1,{value}\n" for value in values)).column("y"))


@pytest.mark.parametrize("labels", [sent, saved])
@pytest.mark.parametrize(
    ("values", "task"),
    [
        (["a", "b", "c"], "classification"),
        ([True, False], "classification"),
        ([0.5, 1.5, 0.5], "classification"),
        (list(range(30)) * 2, "classification"),
        ([0.5, 1.5, 2], "regression"),
        (list(range(201)), "regression"),
    ],
)
def test_task(labels, values, task):
    assert labels(values).infer_task() == task


@pytest.mark.parametrize("values", [[1, 2, 3, 4], list(range(31)) * 2, list(range(200))])
def test_whole_numbers_may_be_ambiguous(values):
    with pytest.raises(InvalidInput, match="Set `task`") as error:
        sent(values).infer_task()
    assert error.value.code == "ambiguous_task"


@pytest.mark.parametrize(("odd", "message"), [("oops", "'oops' in row 51"), ("inf", "Row 51")])
def test_an_odd_cell_does_not_turn_amounts_into_classes(odd, message):
    with pytest.raises(InvalidInput, match=message):
        saved([*np.arange(50) + 0.5, odd]).infer_task()


@pytest.mark.parametrize(
    "classes",
    [[2, 10], [1.0, 2.0], ["10", "2"], [False, True], [1, 2.5], [True, 1, "1"], [1, 2**63 + 1]],
)
def test_classes_are_sorted_in_the_type_sent(classes):
    labels = sent([*classes[::-1], None])
    assert repr(labels.classes.tolist()) == repr(classes)
    assert labels.codes.tolist() == [*range(len(classes))[::-1], -1]


@pytest.mark.parametrize("repeats", [1, 50])
@pytest.mark.parametrize(
    ("cells", "classes"),
    [
        (["10", "2", "NA"], [2, 10]),
        (["1.5", "2.0", ""], [1.5, 2.0]),
        (["TRUE", "false", "?"], [False, True]),
        (["007", "7", ""], ["007", "7"]),
        (["none", " some ", ""], ["none", "some"]),
    ],
)
def test_a_files_classes_are_typed_by_their_form(cells, classes, repeats):
    labels = saved(cells * repeats)
    assert repr(labels.classes.tolist()) == repr(classes)
    assert labels.missing.tolist() == [False, False, True] * repeats


def test_labels_match_classes_of_another_type():
    codes, extra = sent(["3", 1.0, None, "9"]).match(np.array([1, 3]))
    assert (codes.tolist(), extra) == ([1, 0, -1, 2], ["9"])
    assert saved(["True", "False"]).match(["false", "true"])[0].tolist() == [1, 0]
