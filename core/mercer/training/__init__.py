"""From rows and options to a model."""

from mercer.training.fitting import fit_model, train

__all__ = ["fit_model", "train"]
