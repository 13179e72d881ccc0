"""A spreadsheet's last row of sums, which would be learnt as one enormous sample."""

import math

import numpy as np

from mercer.errors import InvalidInput
from mercer.tables.column import Cells, Column
from mercer.tables.numerals import is_number
from mercer.tables.spelling import quote
from mercer.tables.table import Table

_CAPTIONS = {"total", "totals", "grand total", "total:"}
_FEWEST_TERMS = 8
_ROUNDING = 1e-4
_LEAST_LEAD = 2.5
"""How many times its largest term a sum must be. In 1, 2, 4, 8, ... each is nearly a sum too."""


def refuse_totals(table: Table) -> None:
    """A row of totals is known by its caption or, in any language, by its arithmetic."""
    if len(table) < 3 or table.width < 2:
        return
    summed = table.columns() if table.named and len(table) > _FEWEST_TERMS else []
    if _ends_in_a_caption(table.column_at(0)):
        sign = "as its first cell says"
    elif (column := next(filter(_ends_in_its_sum, summed), None)) is not None:
        sign = f"since its {quote(column.name)} is the sum of those above"
    else:
        return
    raise InvalidInput(
        "totals_row", f"The last row, row {len(table):,}, holds totals, {sign}. Remove it."
    )


def _ends_in_a_caption(column: Column) -> bool:
    if not isinstance(column, Cells):
        return False
    last = column.codes[-1]
    return str(column.levels[last]).lower() in _CAPTIONS and (column.codes == last).sum() == 1


def _ends_in_its_sum(column: Column) -> bool:
    if isinstance(column, Cells) and not is_number(str(column.levels[column.codes[-1]])):
        return False
    try:
        numbers = column.numbers()
    except InvalidInput:  # It is no column of numbers.
        return False
    terms, last = numbers[:-1], float(numbers[-1])
    bound = abs(last) / _LEAST_LEAD
    # The first few terms rule out nearly every column, with no pass over the rest.
    if not 0 < bound < math.inf or any((abs(part) > bound).any() for part in (terms[:64], terms)):
        return False
    shares = terms[abs(terms) > 0] / last
    return len(shares) >= _FEWEST_TERMS and abs(float(np.sum(shares)) - 1) <= _ROUNDING
