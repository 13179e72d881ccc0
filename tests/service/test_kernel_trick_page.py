"""The teaching page's requests, run as written, give the answers that it prints."""

import json
import re
import shlex
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "kernel-trick.md").read_text(encoding="utf-8")
EXCHANGES = re.findall(r"```sh\n(curl .*?)\n```\s*```json\n(.*?)```", PAGE, re.DOTALL)


def assert_shown(answer, shown):
    """The page may leave fields out, and round numbers."""
    if isinstance(shown, dict):
        for field, value in shown.items():
            assert_shown(answer[field], value)
    elif isinstance(shown, list):
        for pair in zip(answer, shown, strict=True):
            assert_shown(*pair)
    elif isinstance(shown, str | bool):
        assert answer == shown
    else:
        assert answer == pytest.approx(shown, rel=0.02, abs=1e-12)


def test_every_request_on_the_page_shows_its_answer():
    assert len(EXCHANGES) == PAGE.count("curl ") > 0


@pytest.mark.parametrize(("command", "shown"), EXCHANGES, ids=range(len(EXCHANGES)))
def test_a_request_gets_the_answer_shown(server, command, shown):
    words = shlex.split(command.replace("\\\n", "").replace("localhost:8000", server.url))
    assert words[1].startswith(server.url)
    run = subprocess.run(
        [*words, "--fail-with-body", "--noproxy", "*"], cwd=ROOT, capture_output=True, timeout=60
    )
    assert run.returncode == 0, run.stdout
    assert_shown(json.loads(run.stdout), json.loads(shown))
