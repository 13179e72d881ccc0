"""Draw saved results: `python -m benchmarks.chart RESULTS.json docs/performance.svg`."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks import report
from benchmarks.harness import Result
from benchmarks.standard import TABLES

_BAR, _INK, _RULE = "#2f6db5", "#24292f", "#8c959f"


def draw(results: Sequence[Result], titles: Sequence[str], path: Path) -> None:
    """A panel of speed-ups for each of the tables in `titles`."""
    panels = {title: [row for row in results if row.table == title] for title in titles}
    height = 1.1 + 0.32 * max(map(len, panels.values()))
    style = {"font.size": 10, "text.color": _INK, "svg.hashsalt": "mercer"}
    with matplotlib.rc_context(style):
        figure = Figure(figsize=(2 + 3.4 * len(panels), height), layout="constrained")
        [row_of_axes] = figure.subplots(1, len(panels), sharex=True, sharey=True, squeeze=False)
        for axes, (title, rows) in zip(row_of_axes, panels.items(), strict=True):
            _panel(axes, title, [row for row in rows if row.ratio])
        row_of_axes[0].invert_yaxis()
        figure.supxlabel("Times faster than the fastest peer (the line is a tie)", fontsize=10)
        figure.savefig(path, dpi=150, metadata={"Date": None})


def _panel(axes: Axes, title: str, rows: Sequence[Result]) -> None:
    bars = axes.barh([row.case for row in rows], [row.ratio for row in rows], 0.62, color=_BAR)
    axes.bar_label(bars, fmt="{:.1f}×", padding=3)
    axes.axvline(1, color=_RULE, linewidth=1)
    axes.set_title(title, loc="left", fontweight="bold", fontsize=11)
    axes.margins(x=0.14)
    axes.set_xticks([])
    axes.tick_params(length=0, pad=6)
    axes.spines[:].set_visible(False)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.chart", description=__doc__)
    parser.add_argument("results", type=Path, help="written by `python -m benchmarks --save`")
    parser.add_argument("picture", type=Path, help="an .svg or .png file")
    parser.add_argument("--tables", nargs="+", default=[TABLES.fit, TABLES.predict])
    arguments = parser.parse_args()
    draw(report.load(arguments.results), arguments.tables, arguments.picture)
