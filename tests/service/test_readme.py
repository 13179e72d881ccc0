"""The README's requests, run as written."""

import json
import re
import shlex
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_first_two_requests_train_and_predict(server):
    commands = re.findall(r"^curl .*", (ROOT / "README.md").read_text("utf-8"), re.MULTILINE)[:2]
    local = [shlex.split(command.replace("localhost:8000", server.url)) for command in commands]
    assert all(words[1].startswith(server.url) for words in local)

    card, table = (
        subprocess.check_output([*words, "--silent", "--noproxy", "*"], cwd=ROOT, text=True)
        for words in local
    )

    assert json.loads(card)["metrics"]["cv"]["accuracy"] > 0.95
    assert table.split()[1:] == list("aabbcc")
