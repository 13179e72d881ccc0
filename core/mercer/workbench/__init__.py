"""Look at a kernel: its matrix, its explicit feature map, and Mercer's condition."""

from mercer.gram.psd import Asymmetry, Repair
from mercer.workbench.condition import PsdReport, check_psd
from mercer.workbench.maps import DEFAULT_ORDER, MAX_ORDER, FeatureMap, feature_map
from mercer.workbench.matrices import KernelMatrix, kernel_matrix

__all__ = [
    "DEFAULT_ORDER",
    "MAX_ORDER",
    "Asymmetry",
    "FeatureMap",
    "KernelMatrix",
    "PsdReport",
    "Repair",
    "check_psd",
    "feature_map",
    "kernel_matrix",
]
