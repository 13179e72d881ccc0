"""Where the labels of a table are, for training and for evaluation alike."""

from typing import Any

from mercer.arrays import Mask
from mercer.errors import InvalidInput, Notice
from mercer.tables import Labels, Table, as_column


def find_labels(table: Table, y: Any, target: str | None, *, required: bool) -> Labels | None:
    """The labels in `y`, or in the column `target`, or else those that the file brought."""
    if y is not None and target is not None:
        raise InvalidInput("invalid_option", "Give the labels in `y` or in `target`, not in both.")
    if y is not None:
        column = as_column(y, "y")
    elif target is not None:
        column = table.column(target, "target")
    elif table.labels is not None:
        column = table.labels
    elif required:
        raise InvalidInput(
            "no_labels", "There are no labels. Send them as `y`, or name their column in `target`."
        )
    else:
        return None
    if len(column) != len(table):
        raise InvalidInput(
            "length_mismatch",
            f"`X` has {len(table):,} rows and `y` has {len(column):,} labels. "
            "Send one label for each row.",
        )
    return Labels(column)


def unlabelled_notice(missing: Mask, fate: str) -> Notice:
    count = int(missing.sum())
    subject = "1 row has no label and is" if count == 1 else f"{count:,} rows have no label and are"
    return Notice(code="unlabelled_rows", message=f"{subject} {fate}.")
