"""How a delimited file separates and quotes its cells."""

import re
from collections import Counter

from mercer.errors import InvalidInput
from mercer.tables.formats.heading import HEAD_ROWS
from mercer.tables.numerals import is_number

NO_DELIMITER = "\x1f"
"""Stands in for the delimiter of a file with one column."""

_LINE = re.compile(rb"[^\r\n]+")
_QUOTED = re.compile(r'"[^"]*"')


def first_lines(content: bytes) -> list[str]:
    lines = zip(range(HEAD_ROWS), _LINE.finditer(content), strict=False)
    return [line[0].decode(errors="replace") for _, line in lines if line[0].strip()]


def find_delimiter(lines: list[str], candidates: str) -> tuple[str, int]:
    """The delimiter that most lines have equally often, and how many columns that makes."""
    bare = [_QUOTED.sub("", line) if '"' in line else line for line in lines]
    best, best_agreeing, width = NO_DELIMITER, 0, 1
    for candidate in candidates:
        counts = [line.count(candidate) for line in bare]
        if not any(counts):
            continue
        usual, agreeing = Counter(filter(None, counts)).most_common(1)[0]
        # Decimal commas are as regular as the delimiter, so a later candidate must clearly win.
        if agreeing > 1.2 * best_agreeing and _delimits(counts, bare, candidate):
            best, best_agreeing, width = candidate, agreeing, usual + 1
    return best, width


def _delimits(counts: list[int], lines: list[str], candidate: str) -> bool:
    """Whether the character separates cells, or only occurs in the cells of one column."""
    if counts[0]:
        return True
    start = next(at for at, count in enumerate(counts) if count)
    if candidate == "," and start == 1 and all(is_number(line.strip()) for line in lines[1:]):
        return False
    below = counts[start:]
    return len(below) > 1 and sum(map(bool, below)) >= 0.7 * len(below)


def is_space_aligned(lines: list[str]) -> bool:
    """Whether these are columns of numbers with spaces between, as `numpy.savetxt` writes."""
    rows = [line.split() for line in lines]
    if len({len(row) for row in rows}) > 1 or len(rows[0]) < 2 or is_number(lines[-1].strip()):
        return False
    return all(2 * sum(map(is_number, row)) > len(row) for row in rows[1:] or rows)


def mend_quotes(content: bytes, delimiter: str, width: int) -> tuple[bytes, bool]:
    """The text with no quote that could swallow rows, and whether a cell may span lines.

    A quote that opens a cell but does not close it becomes a character of that cell.
    """
    first = content.find(b'"')
    if first < 0:
        return content, False
    mark = re.escape(delimiter.encode())
    opening, closing = rb"(?<![^%s\n])" % mark, rb"(?![^%s\r\n])" % mark
    tidy = rb'(?:[^"]++|%s"(?:[^"\n]++|"")*+"%s)*+' % (opening, closing)
    if re.compile(tidy).fullmatch(content, first, content.rfind(b'"') + 2):
        return content, False
    quoted_cell = re.compile(rb'"(?:[^"]++|"")*+"(?= *+%s)' % closing)
    stray_cell = re.compile(rb'"[^%s\r\n]*' % mark)
    pieces, done, at = [], 0, first
    while at >= 0:
        start = at
        while start > done and content[start - 1] == ord(" "):
            start -= 1
        if start and content[start - 1] not in (ord(delimiter), ord("\n")):
            at = content.find(b'"', at + 1)
            continue
        pieces.append(content[done:start])
        found = quoted_cell.match(content, at)
        if found and not _swallows_rows(content, found, delimiter, width):
            pieces.append(found[0])
        else:
            found = stray_cell.match(content, at)
            assert found
            pieces.append(b'"%s"' % found[0].replace(b'"', b'""'))
        done = found.end()
        at = content.find(b'"', done)
    return b"".join([*pieces, content[done:]]), True


def _swallows_rows(content: bytes, quoted: re.Match[bytes], delimiter: str, width: int) -> bool:
    """Whether each line that a quoted cell spans is a whole row by itself."""
    if width == 1 or b"\n" not in quoted[0]:
        return False
    start, end = content.rfind(b"\n", 0, quoted.start()) + 1, content.find(b"\n", quoted.end())
    lines = content[start : end if end >= 0 else None].splitlines()
    if any(line.count(delimiter.encode()) != width - 1 for line in lines):
        return False
    if delimiter == "\t":
        return True
    if width == 2 and len(lines) == 2:  # Two lines of prose with one comma are common enough.
        return False
    line = content.count(b"\n", 0, start) + 1
    raise InvalidInput(
        "stray_quote",
        f"A quote opens on line {line:,} and closes on line {line + len(lines) - 1:,}, but each "
        "of those lines looks like a row. Remove the quotes, or quote each cell and double them.",
    )
