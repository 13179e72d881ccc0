"""How single values are spelt, so that each means the same in JSON and in a file."""

import math
import re
import unicodedata
from collections.abc import Iterable
from itertools import islice
from typing import TypeAlias

Scalar: TypeAlias = str | int | float | bool | None

GAPS = frozenset({"", "na", "n/a", "nan", "null", "?", "#n/a", "<na>", "\\n"})
"""What stands for a missing value in any column, in lower case."""

NUMBER_GAPS = GAPS | {"none", "nil", "missing", "n.a.", "nat", "-", "--", "–", "—", "."}
"""Among numbers, dates or booleans these are gaps too. Among words they may be categories."""

BOOLEANS = {"true": True, "false": False}
ANSWERS = BOOLEANS | {"yes": True, "no": False}

EXACT_INTEGERS = 2**53

_WORD_BREAKS = re.compile(r"[\s_]+")


def spell(value: Scalar) -> str:
    """The text of a value as a category: 3, 3.0 and " 3" agree, and a gap is empty."""
    if isinstance(value, str):
        text = tidy(value)
        lower = text.lower()
        return "" if lower in GAPS else lower if lower in BOOLEANS else text
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) < EXACT_INTEGERS:
        return str(int(value))
    return str(value).lower()


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip().replace("\u00a0", " "))


def fold(text: str) -> str:
    """Text without what people do not mean: case, width, underscores or a closing full stop."""
    plain = unicodedata.normalize("NFKC", text).strip()
    return _WORD_BREAKS.sub(" ", plain.rstrip(".\0") or plain).casefold()


def loosen(text: str) -> str:
    """What two spellings of one category share: "Red" and "red", or "007" and "7.0"."""
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        return fold(text)
    return spell(number) if math.fabs(number) < EXACT_INTEGERS else fold(text)


def quote(value: object) -> str:
    """A user's value for a message, cut short."""
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."


def listing(values: Iterable[object], most: int = 8) -> str:
    shown = [quote(value) for value in islice(values, most + 1)]
    return ", ".join(shown if len(shown) <= most else [*shown[:most], "..."])
