"""Files to columns, and columns to the rows that a kernel sees."""

from mercer.tables.column import Column
from mercer.tables.encoder import Encoder
from mercer.tables.features import Feature
from mercer.tables.formats import Format, read_table
from mercer.tables.labels import Labels
from mercer.tables.report import ColumnReport
from mercer.tables.scaling import Scale, Scaling
from mercer.tables.table import Table
from mercer.tables.values import as_column, as_matrix, as_table, as_weights

__all__ = [
    "Column",
    "ColumnReport",
    "Encoder",
    "Feature",
    "Format",
    "Labels",
    "Scale",
    "Scaling",
    "Table",
    "as_column",
    "as_matrix",
    "as_table",
    "as_weights",
    "read_table",
]
