"""The harness stops runaways, outlives failures, and reports what it measured."""

import time

from benchmarks import report
from benchmarks.arena import Arena
from benchmarks.contenders import call
from benchmarks.harness import MERCER, Result, Timing

RESULTS = [
    Result("Fitting", "small", {MERCER: Timing(0.002, 0.9), "a": Timing(0.004), "b": Timing(1)}),
    Result("Fitting", "large", {MERCER: Timing(2, floor_seconds=1), "a": Timing(16, capped=True)}),
]


def test_a_runaway_is_stopped_and_a_failure_is_left_out(capsys):
    with Arena(cap=0.3, budget=0.01) as arena:
        [stopped] = arena.compare("slow", [call("peer", "Table", time.sleep, 60)])
        failed = list(arena.compare("wrong", [call("peer", "Table", int, "x")]))
        [ended] = arena.compare("quick", [call("peer", "Table", abs, -1)])
    assert stopped.timings == {"peer": Timing(0.3, capped=True)}
    assert not failed
    assert "peer failed: ValueError" in capsys.readouterr().err
    assert not ended.timings["peer"].capped


def test_the_speed_up_is_against_the_fastest_peer():
    assert report.tables(RESULTS).splitlines()[2:] == [
        "| Case | Mercer | a | b | Speed-up | Floor |",
        "| --- | --- | --- | --- | --- | --- |",
        "| small | 2 ms (0.9000) | 4 ms | 1 s | 2.0× |  |",
        "| large | 2 s | over 16 s |  | over 8.0× | 1 s |",
        "",
        "Geometric mean 4.0×, least 2.0×.",
    ]


def test_saved_results_load_unchanged(tmp_path):
    report.save(RESULTS, tmp_path / "results.json")
    assert report.load(tmp_path / "results.json") == RESULTS
