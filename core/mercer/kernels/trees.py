"""What training asks of a kernel and all its parts."""

from typing import Any

from mercer.errors import Notice
from mercer.kernels.algebra import Combination
from mercer.kernels.base import Kernel
from mercer.kernels.learnt import Cluster, LearntKernel
from mercer.rows import Rows

_MOST_NAMES_SHOWN = 8


def for_classes(kernel: Kernel, classes: int) -> Kernel:
    """`kernel` with the defaults that depend on the number of classes filled in."""
    if not kernel.learns_from_unlabelled:
        return kernel
    update: dict[str, Any] = {}
    if isinstance(kernel, Combination):
        update["kernels"] = tuple(for_classes(part, classes) for part in kernel.kernels)
    if isinstance(kernel, LearntKernel) and kernel.base is not None:
        update["base"] = for_classes(kernel.base, classes)
    if isinstance(kernel, Cluster) and kernel.transfer == "step":
        update["components"] = kernel.components or classes
    return kernel.model_copy(update=update)


def text_columns(kernel: Kernel) -> set[str]:
    """The columns named by the parts that read nothing but text."""
    if kernel.columns is not None and not kernel.reads_vectors:
        return set(kernel.columns)
    return {column for part in kernel.parts for column in text_columns(part)}


def unread_notices(kernel: Kernel, rows: Rows) -> list[Notice]:
    """A warning if the rows have columns that no part of `kernel` reads."""
    if not kernel.parts and not kernel.reads_text and not rows.texts:
        return []
    columns = [*rows.spans, *rows.texts]
    read = _read_columns(kernel, set(columns), set(rows.texts))
    if not (unread := [repr(name) for name in columns if name not in read]):
        return []
    shown = ", ".join(unread[:_MOST_NAMES_SHOWN]) + (" …" if unread[_MOST_NAMES_SHOWN:] else "")
    message = (
        f"The kernel does not read these columns: {shown}. To use them, give them a part of their "
        "own in a `sum` of kernels."
    )
    return [Notice(code="unread_column", message=message)]


def _read_columns(kernel: Kernel, offered: set[str], texts: set[str]) -> set[str]:
    offered = offered if kernel.columns is None else set(kernel.columns)
    if kernel.parts:
        return {name for part in kernel.parts for name in _read_columns(part, offered, texts)}
    return offered & texts if kernel.reads_text else offered - texts
