"""Answers as a person reads them. Results go to standard output, and all else to standard error."""

from collections.abc import Iterable
from datetime import datetime

from rich.console import Console
from rich.table import Table

from mercer_service.cli.client import Json
from mercer_service.cli.text import one_line

UNBOUNDED_WIDTH = 10_000
HEADLINE_METRICS = ("accuracy", "r2", "outlier_fraction")
SAMPLES = {"cv": "held out", "train": "training"}

# Names come from users' files, so nothing in them is read as markup or as an emoji code.
output = Console(markup=False, emoji=False, highlight=False)
errors = Console(markup=False, emoji=False, highlight=False, stderr=True, soft_wrap=True)
if not output.is_terminal:
    output.width = UNBOUNDED_WIDTH


def json(value: object) -> None:
    output.print_json(data=value)


def warnings(notices: Iterable[Json]) -> None:
    for notice in notices:
        errors.print(f"warning: {one_line(notice['message'])}", style="yellow")


def card(model: Json) -> None:
    facts = {
        "model": _reference(model),
        "task": model["task"],
        "classes": ", ".join(map(str, model["classes"] or ())),
        "kernel": _describe(model["kernel"]),
        "parameters": _describe(model["parameters"]),
        "rows": f"{model['n_samples']:,}, with {model['n_support']:,} support vectors",
        "trained in": f"{model['train_seconds']:.3g} s",
    }
    for sample, title in reversed(SAMPLES.items()):
        scores = model["metrics"].get(sample) or {}
        facts[title] = _describe({k: v for k, v in scores.items() if k != "confusion_matrix"})
    _print_table(None, [(name, value) for name, value in facts.items() if value])


def models(cards: list[Json]) -> None:
    if not cards:
        errors.print("No models yet. Make one with `mercer train FILE --target COLUMN`.")
        return
    rows = [
        (
            _reference(model),
            ", ".join(model["aliases"]),
            model["task"],
            model["kernel"]["type"],
            _headline(model["metrics"]),
            f"{datetime.fromisoformat(model['created_at']).astimezone():%Y-%m-%d %H:%M}",
        )
        for model in cards
    ]
    _print_table(("MODEL", "ALIASES", "TASK", "KERNEL", "SCORE", "TRAINED"), rows)


def _print_table(headings: tuple[str, ...] | None, rows: Iterable[tuple[str, ...]]) -> None:
    table = Table(*headings or (), box=None, show_header=bool(headings), pad_edge=False)
    for row in rows:
        table.add_row(*map(one_line, row))
    for column in table.columns:
        column.overflow = "fold"
    output.print(table)


def _reference(model: Json) -> str:
    return f"{model['name']}@{model['version']}"


def _headline(metrics: Json) -> str:
    for sample, title in SAMPLES.items():
        for name in HEADLINE_METRICS:
            if (score := (metrics.get(sample) or {}).get(name)) is not None:
                return f"{name} {score:.3f} ({title})"
    return ""


def _describe(value: object) -> str:
    """Parameters as `C 1, epsilon 0.1`, and kernels as `rbf (gamma 0.0769)`."""
    match value:
        case {"type": str(name), **parameters}:
            return f"{name} ({_describe(parameters)})" if parameters else name
        case dict():
            return ", ".join(f"{name} {_describe(item)}" for name, item in value.items())
        case list():
            return f"[{', '.join(map(_describe, value))}]"
        case float():
            return f"{value:,.0f}" if 1e4 <= abs(value) < 1e12 else f"{value:.4g}"
    return str(value)
