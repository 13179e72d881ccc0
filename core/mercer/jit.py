"""How loops are compiled: cached on disk, and free of the GIL."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Division by zero follows NumPy, because Python's check would keep loops from vectorising.
_jit = partial(numba.njit, nogil=True, cache=True, error_model="numpy")


def compiled(function: Function) -> Function:
    """Compile a loop on its first call."""
    return cast(Function, _jit()(function))


def compiled_sums(function: Function) -> Function:
    """Compile a loop whose sums may be taken in any order, so that they vectorise."""
    return cast(Function, _jit(fastmath={"reassoc", "contract"})(function))


def inlined(function: Function) -> Function:
    """Compile a step into the loops that call it."""
    return cast(Function, _jit(forceinline=True, no_cpython_wrapper=True, cache=False)(function))
