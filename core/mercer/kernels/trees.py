"""What training asks of a kernel and all its parts."""

from typing import Any

from mercer.kernels.algebra import Combination
from mercer.kernels.base import Kernel
from mercer.kernels.learnt import Cluster, LearntKernel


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
    if getattr(kernel, "columns", None) is not None and not kernel.reads_vectors:
        return set(kernel.columns)
    return {column for part in kernel.parts for column in text_columns(part)}
