"""Bytes to text: Unicode, or else Windows-1252."""

import codecs
import math
import re
from itertools import islice

from mercer.errors import Notice, UnreadableInput
from mercer.tables.spelling import listing

# In order of preference. Given every code page, a few accents in a table are mostly misread.
_READ = ["utf_8", "utf_16", "utf_32", "cp1252"]
_OTHER_SCRIPTS = ["cp1251", "cp1253", "cp1255", "cp1256", "cp932", "gbk", "cp949", "cp950"]
_CLEARLY_MESSIER = 0.75
_MOST_WORDS = 1000
_NON_ASCII_WORD = re.compile(rb"(?<![A-Za-z])[A-Za-z]*+[\x80-\xff][A-Za-z\x80-\xff]*+")
_REMEDY = 'save it as UTF-8 (in Excel, "CSV UTF-8") or as xlsx'


def to_utf8(content: bytes) -> tuple[bytes, list[Notice]]:
    """Text as UTF-8 with no byte-order mark, and a line feed where it had only returns."""
    notices = []
    if not content.isascii():
        encoding = next(iter(_readings(content, _READ)), None)
        if encoding is None:
            raise _other_code_page("It is not Windows-1252 either")
        if encoding == "cp1252":
            notices.append(_assume_western(content))
        if encoding != "utf_8":
            content = content.decode(encoding).encode()
        content = content.removeprefix(codecs.BOM_UTF8)
    return content if b"\n" in content else content.replace(b"\r", b"\n") + b"\n", notices


def _readings(content: bytes, encodings: list[str]) -> dict[str, float]:
    """Those of `encodings` that can read `content`, in order, with how messy each makes it."""
    from charset_normalizer import from_bytes

    found = from_bytes(content, cp_isolation=encodings, threshold=100, preemptive_behaviour=False)
    mess = {name: match.chaos for match in found for name in match.could_be_from_charset}
    return {name: mess[name] for name in encodings if name in mess}


def _assume_western(content: bytes) -> Notice:
    """Other scripts are refused. Latin code pages cannot be told apart, so the user is shown."""
    found = islice(_NON_ASCII_WORD.finditer(content), _MOST_WORDS)
    words = dict.fromkeys(word[0] for word in found)
    shown = listing((word.decode("cp1252") for word in words), 5)
    sample = b" ".join(word for word in words if len(word) > 2)  # Signs such as £ look messy.
    mess = _readings(sample, ["cp1252", *_OTHER_SCRIPTS])
    if mess and mess.get("cp1252", math.inf) > min(mess.values()) + _CLEARLY_MESSIER:
        raise _other_code_page(f"As Windows-1252 it would be garbled: {shown}")
    message = (
        f"The file is not UTF-8, and was read as Windows-1252: {shown}. "
        f"If those are garbled, it is in another code page: {_REMEDY}."
    )
    return Notice(code="assumed_encoding", message=message)


def _other_code_page(reason: str) -> UnreadableInput:
    return UnreadableInput(
        "unknown_encoding",
        f"The file is not UTF-8. {reason}. If it is text in another code page, {_REMEDY}.",
    )
