"""Tables from files. A format's module, and the library behind it, loads on first use."""

import codecs
import re
from dataclasses import replace
from importlib import import_module
from pathlib import PurePath
from typing import Literal, TypeAlias, get_args

from mercer.errors import UnsupportedFormat
from mercer.limits import require_within
from mercer.tables.formats.decoding import to_utf8
from mercer.tables.formats.unpacking import GZIP_MAGIC, gunzip, unreadable
from mercer.tables.spelling import quote
from mercer.tables.table import Table

Format: TypeAlias = Literal["csv", "tsv", "parquet", "xlsx", "json", "jsonl", "npy", "libsvm"]
_FORMATS: tuple[Format, ...] = get_args(Format)

_MODULES = {"csv": "delimited", "tsv": "delimited", "parquet": "arrow", "jsonl": "json"}
_MAGIC = {"parquet": b"PAR1", "xlsx": b"PK\x03\x04", "npy": b"\x93NUMPY"}
_ENDINGS: dict[str, str] = {name: name for name in _FORMATS} | {
    "tab": "tsv",
    "pq": "parquet",
    "xlsm": "xlsx",
    "ndjson": "jsonl",
    "svm": "libsvm",
    "svmlight": "libsvm",
}
_VAGUE_ENDINGS = ("", "txt", "dat", "data")
_LIBSVM_START = re.compile(rb"(?:\s*#[^\n]*\n)*\s*[+-]?[\d.]+[ \t]+(?:qid|\d+):[^\s:,;]+(?:\s|$)")


def read_table(content: bytes, filename: str | None = None, format: str | None = None) -> Table:
    """The table in a file, which may be gzipped. `format` overrides the name's ending."""
    require_within("max_body_bytes", len(content), "The file")
    if content.startswith(GZIP_MAGIC):
        content = gunzip(content)
    ending = PurePath((filename or "").lower().removesuffix(".gz")).suffix[1:]
    chosen = _named_format(format) if format else _ENDINGS.get(ending) or _guess(content, ending)
    if chosen != "xlsx" and content.startswith(_MAGIC["xlsx"]):
        raise unreadable(chosen, "it is an xlsx workbook or another zip archive")
    content, notices = (content, []) if chosen in _MAGIC else to_utf8(content)
    module = import_module(f"{__name__}.{_MODULES.get(chosen, chosen)}")
    table: Table = getattr(module, f"read_{chosen}")(content)
    return replace(table, notices=(*notices, *table.notices)) if notices else table


def _named_format(format: str) -> str:
    if format.lower() not in _ENDINGS:
        raise _unsupported(f"The format {quote(format)}")
    return _ENDINGS[format.lower()]


def _guess(content: bytes, ending: str) -> str:
    """The format of a file whose name does not say. LIBSVM files go by any name."""
    start = content[:4096].removeprefix(codecs.BOM_UTF8).lstrip()
    if _LIBSVM_START.match(start):
        return "libsvm"
    if ending not in _VAGUE_ENDINGS:
        raise _unsupported(f"A file that ends in {quote('.' + ending)}")
    for name, magic in (*_MAGIC.items(), ("json", b"["), ("json", b"{")):
        if start.startswith(magic):
            return name
    return "csv"


def _unsupported(subject: str) -> UnsupportedFormat:
    return UnsupportedFormat(
        "unsupported_format",
        f"{subject} cannot be read. Set `format`, or the file's ending, to one of: "
        f"{', '.join(_FORMATS)}.",
    )
