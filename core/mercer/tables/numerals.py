"""Numbers as people write them: either decimal mark, grouped thousands, currency and percent."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterable
from typing import Literal, TypeAlias

from mercer.tables.spelling import BOOLEANS, NUMBER_GAPS

Mark: TypeAlias = Literal[".", ","]
"""A decimal mark."""

MARKS: tuple[Mark, ...] = (".", ",")

_SIGNS = str.maketrans("−–’", "--'")
_CURRENCY = r"[A-Z]{0,2}\$|[£¥\u20a0-\u20bf]"
_DRESSED = re.compile(
    rf"(\()?([+-]?)(?:{_CURRENCY})? ?([+-]?[\d.,][\d.,' eE+-]*?) ?(%|{_CURRENCY})?(?(1)\))"
)
_QUANTITY = re.compile(r"[+-]?\d(?:[\d.,]*\d)? ?((?:[^\W\d_]|°)[\w/]{0,9})")
_FEW_QUANTITIES = 12
_LONGEST = 400  # The largest float, written out in full.


def _grammar(mark: str, separators: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{separators}]\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}}"
    digits = rf"(?:\d+|{grouped})(?:[{mark}]\d*)?|[{mark}]\d+"
    return re.compile(rf"[+-]?(?:{digits})(?:[eE][+-]?\d+)?", re.ASCII)


_GRAMMARS = {".": _grammar(".", ",' "), ",": _grammar(",", ".' ")}
_TO_PLAIN = {".": str.maketrans("", "", ",' "), ",": str.maketrans(",", ".", ".' ")}
_WORDS = (
    dict.fromkeys(NUMBER_GAPS, math.nan)
    | {word: float(truth) for word, truth in BOOLEANS.items()}
    | {sign + word: float(sign + word) for sign in ("", "+", "-") for word in ("inf", "infinity")}
)


def parse_number(text: str, mark: Mark) -> float | None:
    """The number in stripped `text`: NaN for a gap, and None for anything else."""
    if _GRAMMARS[mark].fullmatch(text):
        return _convert(text, mark)
    if (word := _WORDS.get(text.lower())) is not None or len(text) > _LONGEST:
        return word
    if text[0].isalpha() and "$" not in text:
        return None
    text = unicodedata.normalize("NFKC", text).translate(_SIGNS)
    dressed = _DRESSED.fullmatch(f"-{text[:-1]}" if text.endswith("-") else text)
    if not dressed or not _GRAMMARS[mark].fullmatch(bare := dressed[2] + dressed[3]):
        return None
    number = _convert(bare, mark)
    if number is None:
        return None
    if dressed[4] == "%":
        number /= 100
    return -number if dressed[1] else number


def _convert(numeral: str, mark: Mark) -> float | None:
    try:
        return float(numeral.translate(_TO_PLAIN[mark]))
    except ValueError:  # Indian grouping has commas, so it cannot have a decimal comma.
        return None


def is_number(text: str) -> bool:
    """Whether `text` is a number, and no gap, under either mark."""
    number = parse_number(text, ".")
    if number is None and ("," in text or "." in text):
        number = parse_number(text, ",")
    return number is not None and not math.isnan(number)


def is_ambiguous(text: str) -> bool:
    """Whether `text` is two different numbers under the two marks, as "1,234" is."""
    if "." not in text and "," not in text:
        return False
    point, comma = (parse_number(text, mark) for mark in MARKS)
    return point is not None and comma is not None and abs(point - comma) > 0


def shown_mark(texts: Iterable[str], enough: int = 9) -> Mark | None:
    """The decimal mark that most of the first `enough` telling texts show."""
    votes = []
    for text in texts:
        if "." in text or "," in text:
            fitting = [mark for mark in MARKS if parse_number(text, mark) is not None]
            if len(fitting) == 1:
                votes.append(fitting[0])
                if len(votes) == enough:
                    break
    return max(MARKS, key=votes.count) if votes else None


def have_a_unit(texts: Collection[str]) -> bool:
    """Whether these are measurements such as "5.1 cm", too many to be meant as categories."""
    if len(texts) <= _FEW_QUANTITIES or not all(map(_QUANTITY.fullmatch, texts)):
        return False
    return len({_QUANTITY.sub(r"\1", text) for text in texts}) <= 2


def is_code(text: str) -> bool:
    """Whether `text` is digits that a number would not keep: a leading zero, or too many."""
    return text.isdigit() and len(text) > 1 and (text[0] == "0" or len(text) > 15)
