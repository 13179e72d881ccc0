"""NumPy's own format, read in place and never unpickled."""

import io
import math
import tokenize

import numpy as np
from numpy.lib import format as npy_format

from mercer.limits import require_within
from mercer.tables.formats.unpacking import unreadable
from mercer.tables.table import Table
from mercer.tables.values import as_table


def read_npy(content: bytes) -> Table:
    file = io.BytesIO(content)
    try:
        if npy_format.read_magic(file) == (1, 0):
            shape, column_major, dtype = npy_format.read_array_header_1_0(file)
        else:
            shape, column_major, dtype = npy_format.read_array_header_2_0(file)
    except (ValueError, TypeError, SyntaxError, tokenize.TokenError) as error:
        raise unreadable(".npy", error) from error
    if dtype.hasobject:
        raise unreadable(".npy", "it holds pickled objects", "Save numbers or strings instead")
    require_within("max_rows", shape[0] if shape else 0, "The file")
    try:
        values = np.frombuffer(content, dtype, math.prod(shape), file.tell())
        array = values.reshape(shape, order="F" if column_major else "C")
    except (ValueError, OverflowError) as error:
        raise unreadable(".npy", "it is shorter than its header says") from error
    return as_table(array.astype(dtype.newbyteorder("="), copy=False), "The file")
