"""Results as Markdown tables, and as JSON."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from statistics import geometric_mean

from benchmarks.harness import MERCER, Result, Timing


def markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def tables(results: Sequence[Result]) -> str:
    """One table for each title, in the order that the titles first appear."""
    titles = dict.fromkeys(result.table for result in results)
    return "\n\n".join(
        f"### {title}\n\n{_table([result for result in results if result.table == title])}"
        for title in titles
    )


def line(result: Result) -> str:
    """A result on one line, to follow a run by."""
    sides = ", ".join(f"{side} {_cell(timing)}" for side, timing in result.timings.items())
    return f"{result.table}: {result.case}: {_ratio(result)}  [{sides}]"


def save(results: Sequence[Result], path: Path) -> None:
    path.write_text(json.dumps([asdict(result) for result in results], indent=1))


def load(path: Path) -> list[Result]:
    return [
        Result(
            row["table"],
            row["case"],
            {side: Timing(**timing) for side, timing in row["timings"].items()},
        )
        for row in json.loads(path.read_text())
    ]


def _table(results: Sequence[Result]) -> str:
    peers = dict.fromkeys(side for result in results for side in result.timings if side != MERCER)
    sides = [MERCER, *peers]
    columns = {"Case": [result.case for result in results]}
    for side in sides:
        columns[side] = [_cell(result.timings.get(side)) for result in results]
    columns["Speed-up"] = [_ratio(result) for result in results]
    columns["Floor"] = [_floor(result) for result in results]
    columns = {name: cells for name, cells in columns.items() if any(cells)}
    table = markdown(list(columns), zip(*columns.values(), strict=True))
    ratios = [result.ratio for result in results if result.ratio]
    if len(ratios) < 2:
        return table
    return f"{table}\n\nGeometric mean {geometric_mean(ratios):.1f}×, least {min(ratios):.1f}×."


def _cell(timing: Timing | None) -> str:
    """The time, with the test score and the peak memory in brackets."""
    if timing is None:
        return ""
    if timing.capped:
        return f"over {timing.seconds:g} s"
    notes = [] if timing.score is None else [f"{timing.score:.4f}"]
    if timing.peak_bytes:
        notes.append(f"{timing.peak_bytes / 1e9:.2f} GB")
    return _duration(timing.seconds) + (f" ({', '.join(notes)})" if notes else "")


def _ratio(result: Result) -> str:
    peer, ours = result.fastest_peer, result.timings.get(MERCER)
    if peer is None or ours is None or (peer.capped and ours.capped):
        return ""
    bound = "over " if peer.capped else "under " if ours.capped else ""
    return f"{bound}{result.ratio:.1f}×"


def _floor(result: Result) -> str:
    ours = result.timings.get(MERCER)
    return _duration(ours.floor_seconds) if ours and ours.floor_seconds else ""


def _duration(seconds: float) -> str:
    for unit, size in (("µs", 1e-6), ("ms", 1e-3)):
        if seconds < 999.5 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds:.3g} s"
