"""How loops are compiled: cached on disk, and free of the GIL."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile a loop on its first call. Division by zero follows NumPy, so that it vectorises."""
    return cast(Function, numba.njit(function, nogil=True, cache=True, error_model="numpy"))
