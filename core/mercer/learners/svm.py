"""The support vector machines: each states its dual as the solver's one program."""

from mercer.learners.classifier import Classifier
from mercer.learners.outlier import OutlierDetector
from mercer.learners.regressor import Regressor

__all__ = ["Classifier", "OutlierDetector", "Regressor"]
