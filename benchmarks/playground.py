"""How long the playground takes from a change of a control to the frame that shows the result."""

import statistics
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from benchmarks.harness import MERCER, Options, Result, Timing
from tests.service.harness import Server
from tests.service.web.browser import DESKTOP, chromium, settle

TABLE = "Playground: a change on 300 points, until it is drawn"

SHAPES = ("circles", "moons", "xor", "spirals")
CHANGES = {
    "C": (-2, -1, 0.5, 1, 2, 3, 0),
    "sigma": (-1.5, -1.2, -0.9, -0.6, 0, 0.5, -0.4),
    "noise": (0, 0.05, 0.1, 0.15, 0.2, 0.3, 0.08),
    "kernel": ("linear", "poly", "sigmoid", "laplacian", "rbf"),
}

TIME_CHANGE = """async ([name, value]) => {
    const view = document.getElementById("playground-view");
    const form = view.querySelector("form");
    const started = performance.now();
    form.elements[name].value = value;
    form.querySelector(`[name=${name}]`).dispatchEvent(new Event("input", {bubbles: true}));
    await new Promise((drawn) => new MutationObserver((_, observer) => {
        observer.disconnect();
        drawn();
    }).observe(view, {attributeFilter: ["aria-busy"]}));
    await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)));
    const error = view.querySelector(".notice.error");
    if (error) throw new Error(`${name} = ${value}: ${error.textContent}`);
    return (performance.now() - started) / 1000;
}"""


def run(options: Options) -> Iterator[Result]:
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Server(Path(folder))) as server,
        chromium() as browser,
    ):
        page = browser.new_page(viewport=DESKTOP)
        page.goto(server.start().url)
        settle(page)
        for control in filter(options.wants, CHANGES):
            seconds = []
            for shape in SHAPES:
                page.evaluate(TIME_CHANGE, ["shape", shape])
                seconds += [page.evaluate(TIME_CHANGE, [control, to]) for to in CHANGES[control]]
            for statistic, summarise in (("median", statistics.median), ("slowest", max)):
                yield Result(TABLE, f"{control}, {statistic}", {MERCER: Timing(summarise(seconds))})
