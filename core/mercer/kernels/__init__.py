"""Kernels as immutable values: on vectors, on strings, combined, and learnt from the rows."""

from mercer.kernels.algebra import Product, Sum
from mercer.kernels.base import Kernel
from mercer.kernels.learnt import Cluster, Manifold
from mercer.kernels.precomputed import Precomputed
from mercer.kernels.strings import Spectrum, Subsequence
from mercer.kernels.trees import for_classes, text_columns, unread_notices
from mercer.kernels.union import KERNEL_TYPES, AnyKernel, kernel_from_data, parse_kernel
from mercer.kernels.vector import Chi2, Cosine, Laplacian, Linear, Polynomial, Rbf, Sigmoid

__all__ = [
    "KERNEL_TYPES",
    "AnyKernel",
    "Chi2",
    "Cluster",
    "Cosine",
    "Kernel",
    "Laplacian",
    "Linear",
    "Manifold",
    "Polynomial",
    "Precomputed",
    "Product",
    "Rbf",
    "Sigmoid",
    "Spectrum",
    "Subsequence",
    "Sum",
    "for_classes",
    "kernel_from_data",
    "parse_kernel",
    "text_columns",
    "unread_notices",
]
