import re
from pathlib import Path

from mercer.limits import GIB, Limits
from mercer_service.settings import Settings

PAGE = Path(__file__).parents[2] / "docs" / "operations.md"


def as_written(default):
    if isinstance(default, int | float):
        return f"{default // GIB} GiB" if default and default % GIB == 0 else f"{default:,}"
    return "" if default is None else f"`{default}`"


def test_every_setting_and_limit_is_listed_with_its_default():
    rows = re.findall(r"^\| `MERCER_(\w+)` \|([^|]*)\|", PAGE.read_text(), re.MULTILINE)
    fields = Settings.model_fields | Limits.model_fields
    assert {name.lower(): default.strip() for name, default in rows} == {
        name: as_written(field.default) for name, field in fields.items()
    }
