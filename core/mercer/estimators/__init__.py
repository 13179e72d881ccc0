"""scikit-learn's five SVM estimators, on Mercer's solver."""

from mercer.estimators.classifiers import SVC, NuSVC
from mercer.estimators.outliers import OneClassSVM
from mercer.estimators.regressors import SVR, NuSVR

__all__ = ["SVC", "SVR", "NuSVC", "NuSVR", "OneClassSVM"]
