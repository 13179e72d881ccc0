"""How loops are compiled: cached on disk, and free of the GIL."""

import re
import sys
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

variable = cast(type[int], np.intp)
"""Wraps a constant argument, for which Numba would otherwise compile the callee once more."""


def compiled(function: Function) -> Function:
    """Compile a loop on its first call."""
    return _jit(function, cache=True)


def compiled_sums(function: Function) -> Function:
    """Compile a loop whose sums may be taken in any order, so that they vectorise."""
    return _jit(function, cache=True, fastmath={"reassoc", "contract"})


def subroutine(function: Function) -> Function:
    """Compile a step that only compiled loops call, and that makes no array.

    So it need not count references to arrays, which can cost more than the step itself.
    """
    return _jit(function, no_cpython_wrapper=True, _nrt=False)


def inlined(function: Function) -> Function:
    """Compile a `subroutine` into the loops that call it."""
    return _jit(function, no_cpython_wrapper=True, _nrt=False, forceinline=True)


def _jit(function: Function, **options: Any) -> Function:
    # Numba's cache notices changes to a loop's own file only, and goes by the loop's name.
    function.__qualname__ += f"_{_stamp(function.__module__):x}"
    # Division by zero follows NumPy, because Python's check would keep loops from vectorising.
    jit = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)
    return cast(Function, jit(function))


@cache
def _stamp(module: str) -> int:
    """A checksum of the modules of this package that a module imports from, and of theirs."""
    checksum = 0
    for home in re.findall(r"^from (mercer\.\S+) import", _source(module).decode(), re.MULTILINE):
        checksum = zlib.crc32(_source(home), checksum ^ _stamp(home))
    return checksum


@cache
def _source(module: str) -> bytes:
    return Path(str(sys.modules[module].__file__)).read_bytes()
