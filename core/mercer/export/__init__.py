"""A whole model, preprocessing included, as a file that other runtimes can serve."""

from importlib.util import find_spec

from mercer.errors import InvalidInput
from mercer.model import Model

__all__ = ["to_onnx"]


def to_onnx(model: Model) -> bytes:
    """The model as an ONNX graph of standard operators, in float64."""
    if find_spec("onnx") is None:
        raise InvalidInput(
            "onnx_not_installed",
            "ONNX export needs Mercer's `onnx` extra. Install that, or export as joblib.",
        )
    from mercer.export.answers import build

    return build(model)
