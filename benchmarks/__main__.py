"""Time Mercer beside its peers, and print Markdown tables.

A cell is the best time, then the test score (accuracy, or R² for regression) in brackets.
The speed-up is against whichever peer is fastest in that row.
"""

import argparse
import platform
import sys
from importlib import import_module
from importlib.metadata import distributions
from pathlib import Path

from joblib import cpu_count

from benchmarks import report
from benchmarks.harness import Options, Result, gemm_rate

SUITES = {
    "standard": "fitting and batch prediction on seven public sets",
    "fashion": "Fashion-MNIST: two similar classes, and all 60,000 rows",
    "selection": "grid search and calibration",
    "workbench": "the PSD check, kernel matrices and text",
    "wide": "every task, kernel, size and file format, briefly",
    "large": "approximate fits of up to a million rows",
    "serving": "requests over HTTP",
    "soak": "latency and memory under mixed load",
    "playground": "redrawing the workbench page",
}
_LIBRARIES = ("numpy", "numba", "scikit-learn", "scikit-learn-intelex", "onnxruntime")


def main() -> None:
    arguments = _arguments()
    options = Options(arguments.data, arguments.fashion, arguments.only, arguments.cap)
    print(_machine(), end="\n\n", flush=True)
    results: list[Result] = []
    for suite in arguments.suites or ["standard"]:
        first = len(results)
        for result in import_module(f"benchmarks.{suite}").run(options):
            print(report.line(result), file=sys.stderr, flush=True)
            results.append(result)
            if arguments.save:
                report.save(results, arguments.save)
        print(report.tables(results[first:]), end="\n\n", flush=True)


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description=__doc__,
        epilog="suites:\n" + "\n".join(f"  {name:12}{what}" for name, what in SUITES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("suites", nargs="*", metavar="SUITE", help="default: standard")
    parser.add_argument("--data", type=Path, metavar="FOLDER", help="holds the public sets")
    parser.add_argument("--fashion", type=Path, metavar="FOLDER", help="holds the idx files")
    parser.add_argument("--only", default="", metavar="PATTERN", help="a regex on case names")
    parser.add_argument("--cap", type=float, metavar="SECONDS", help="stop a longer step")
    parser.add_argument("--save", type=Path, metavar="FILE", help="write the results as JSON")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(SUITES):
        parser.error(f"no suite is named {min(unknown)!r}; choose from {', '.join(SUITES)}")
    return arguments


def _machine() -> str:
    installed = {package.name: package.version for package in distributions()}
    versions = ", ".join(f"{name} {installed[name]}" for name in _LIBRARIES if name in installed)
    return (
        f"{cpu_count()} {platform.machine()} cores, {2e-9 * gemm_rate():.0f} GFLOP/s in float32 "
        f"GEMM. Python {platform.python_version()}, {versions}."
    )


if __name__ == "__main__":
    main()
