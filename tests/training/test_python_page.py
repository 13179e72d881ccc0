import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_pages_examples_run(tmp_path, monkeypatch):
    page = (ROOT / "docs/python.md").read_text(encoding="utf-8")
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    assert names["tuned"].card.metrics.cv.accuracy > 0.95
    assert names["model"].card.metrics.cv.accuracy > 0.95
