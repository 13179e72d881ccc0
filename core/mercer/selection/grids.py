"""The candidates of a search: those of a given grid, or of one that suits the data."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from mercer.kernels import Kernel, parse_kernel
from mercer.options import LEARNER_PARAMETERS, TrainOptions, no_effect
from mercer.selection.candidates import (
    Candidate,
    default_parameters,
    leaves_gamma_open,
    make_candidate,
)
from mercer.selection.dataset import Dataset

_FACTORS: dict[str, Sequence[float]] = {
    "C": (1 / 4, 1, 4, 16, 64, 256),
    "epsilon": (1 / 3, 1, 3),
    "alpha": (10, 1, 1e-1, 1e-2, 1e-3, 1e-4),
    "gamma": (1 / 16, 1 / 4, 1, 4, 16),
}
"""The multiples of each default that are tried, the smoothest model first."""

_FACTORS_BY_KERNEL: dict[str, dict[str, Sequence[float]]] = {
    "linear": {"C": (1 / 256, 1 / 64, 1 / 16, 1 / 4, 1, 4, 16)},
    "poly": {"gamma": (1 / 16, 1 / 4, 1)},
    "sigmoid": {"gamma": (1 / 16, 1 / 4, 1)},
}
"""The values of these kernels grow with the rows or with γ, so they call for less."""

_WIDTHS = {"gamma", "sigma"}


def list_candidates(dataset: Dataset, options: TrainOptions, kernel: Kernel) -> list[Candidate]:
    """Every combination, in scikit-learn's order: C varies slowest, and the kernel fastest."""
    axes = options.axes or _default_axes(dataset, options, kernel)
    learner_axes = {name: axes[name] for name in LEARNER_PARAMETERS if name in axes}
    kernel_axes = {name: axes[name] for name in axes if name not in (*learner_axes, "kernel")}
    kernels = _vary(axes.get("kernel", [kernel]), kernel_axes)
    return [
        make_candidate(dataset, options, variant, chosen)
        for chosen in _combinations(learner_axes)
        for variant in kernels
    ]


def _default_axes(dataset: Dataset, options: TrainOptions, kernel: Kernel) -> dict[str, list[Any]]:
    """Multiples of the default of each parameter that the options leave open."""
    factors = _FACTORS | _FACTORS_BY_KERNEL.get(kernel.type, {})
    defaults = {
        name: default
        for name, default in default_parameters(dataset, options).items()
        if getattr(options, name) is None
    }
    if leaves_gamma_open(kernel):
        resolved = dataset.resolve(kernel, dataset.encoding(kernel).rows, dataset.weights)
        defaults["gamma"] = dict(resolved)["gamma"]
    if not defaults:
        raise no_effect("tune", "when every parameter that it would search is given")
    return {
        name: [float(f"{default * factor:.4g}") for factor in factors[name]]
        for name, default in defaults.items()
    }


def _combinations(axes: Mapping[str, Sequence[Any]]) -> Iterator[dict[str, Any]]:
    for values in itertools.product(*map(dict.fromkeys, axes.values())):
        yield dict(zip(axes, values, strict=True))


def _vary(kernels: Sequence[Kernel], axes: Mapping[str, Sequence[Any]]) -> list[Kernel]:
    """Each kernel with each combination of the parameters that it has, and none twice."""
    for name in axes:
        if not any(_has(kernel, name) for kernel in kernels):
            raise no_effect(f"tune.{name}", "on a kernel that has no such parameter")
    variants = (
        parse_kernel(_written_with(kernel, chosen))
        for kernel in kernels
        for chosen in _combinations(axes)
    )
    return list(dict.fromkeys(variants))


def _has(kernel: Kernel, name: str) -> bool:
    if kernel.parts:
        return any(_has(part, name) for part in kernel.parts)
    return name in type(kernel).model_fields


def _written_with(kernel: Kernel, chosen: Mapping[str, Any]) -> dict[str, Any]:
    """The kernel as a user would write it, with `chosen` set on each part that takes it."""
    written = {name: getattr(kernel, name) for name in {"type", *kernel.model_fields_set}}
    if parts := [_written_with(part, chosen) for part in kernel.parts]:
        return written | ({"kernels": parts} if "kernels" in written else {"base": parts[0]})
    own = {name: value for name, value in chosen.items() if _has(kernel, name)}
    replaced = _WIDTHS if own.keys() & _WIDTHS else set()
    return {name: value for name, value in written.items() if name not in replaced} | own
