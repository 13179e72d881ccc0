"""Load on one route, from wrk."""

import re
import shutil
import subprocess
from tempfile import NamedTemporaryFile
from typing import NamedTuple

CONNECTIONS = 16


class Load(NamedTuple):
    """The latencies are as wrk prints them, with their unit."""

    requests_per_second: float
    p50: str
    p99: str


def post(url: str, body: str, key: str, seconds: int) -> Load:
    """Send the JSON `body` as fast as it is answered. Any failed request is an error."""
    if not shutil.which("wrk"):
        raise SystemExit("This suite needs wrk. Install it with your package manager.")
    load = ["-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", "--timeout", "30s", "--latency"]
    headers = ["-H", f"Authorization: Bearer {key}", "-H", "Content-Type: application/json"]
    with NamedTemporaryFile("w", suffix=".lua") as script:
        print(f'wrk.method = "POST"\nwrk.body = [=[{body}]=]', file=script, flush=True)
        report = subprocess.check_output(
            ["wrk", *load, *headers, "-s", script.name, url], text=True
        )
    if "Non-2xx" in report or "Socket errors" in report:
        raise RuntimeError(report)
    figures = dict(re.findall(r"^\s*(Requests/sec|50%|99%):?\s+(\S+)", report, re.MULTILINE))
    return Load(float(figures["Requests/sec"]), figures["50%"], figures["99%"])
