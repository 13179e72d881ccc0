"""Look at a kernel: its matrix, its explicit feature map, and Mercer's condition."""

from mercer.gram.psd import Asymmetry, Repair
from mercer.workbench.condition import PsdReport, check_psd
from mercer.workbench.maps import FeatureMap, feature_map
from mercer.workbench.matrices import KernelMatrix, kernel_matrix

__all__ = [
    "Asymmetry",
    "FeatureMap",
    "KernelMatrix",
    "PsdReport",
    "Repair",
    "check_psd",
    "feature_map",
    "kernel_matrix",
]
