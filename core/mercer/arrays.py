"""Names for the arrays that the library passes around."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.floating[Any]]
Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]
Sparse: TypeAlias = csr_array
Matrix: TypeAlias = Floats | Sparse
Precision: TypeAlias = type[np.float32] | type[np.float64]

PlainData: TypeAlias = dict[str, Any]
"""Dicts, lists, scalars and arrays: the stored form, which names none of our classes."""


def read_only(array: Array) -> Array:
    """A contiguous view that cannot be written, so that a loop is compiled for one type only."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view
