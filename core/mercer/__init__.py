"""Fast, exact kernel machines."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mercer.card import Card
    from mercer.errors import MercerError
    from mercer.model import Model, Prediction, load
    from mercer.options import TrainOptions
    from mercer.tables import read_table
    from mercer.training import train

__all__ = [
    "Card",
    "MercerError",
    "Model",
    "Prediction",
    "TrainOptions",
    "load",
    "read_table",
    "train",
]

_HOMES = {
    "Card": "card",
    "MercerError": "errors",
    "Model": "model",
    "Prediction": "model",
    "TrainOptions": "options",
    "load": "model",
    "read_table": "tables",
    "train": "training",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that a command that trains nothing does not wait for Numba."""
    if name not in _HOMES:
        raise AttributeError(f"module 'mercer' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"mercer.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
