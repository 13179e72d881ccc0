"""Excel workbooks: the first visible sheet that holds a table."""

import io
import re
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from mercer.errors import InvalidInput, Notice
from mercer.limits import require_within
from mercer.tables.column import Column, Numbers
from mercer.tables.formats.heading import HEAD_ROWS, blank_rows_notice, find_heading
from mercer.tables.formats.unpacking import unreadable
from mercer.tables.numerals import Mark, shown_mark
from mercer.tables.scalars import column_of
from mercer.tables.spelling import listing, quote, spell
from mercer.tables.table import Table

_CELL_BYTES = 40
_ROW = re.compile(rb'row r="(\d{1,12})"')
_FAR_CELL = re.compile(rb' r="([A-Z]{2,7}|[A-Z](?=\d{6}))(\d{1,12})"')


def read_xlsx(content: bytes) -> Table:
    try:
        _require_room(content)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = workbook.sheets_metadata
        names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        name, rows = _first_table(workbook, names)
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise unreadable("xlsx", error) from error
    filled = [at for at, row in enumerate(rows) if row.count("") < len(row)]
    if not filled:
        raise InvalidInput("empty_input", "The workbook is empty. Send one with a table in it.")
    head = [rows[at] for at in filled[:HEAD_ROWS]]
    heading = find_heading([list(map(_text, row)) for row in head])
    mark = shown_mark(cell.strip() for row in head for cell in row if isinstance(cell, str))
    body = filled[heading.start :]
    notices = []
    if body and (blank := body[-1] - body[0] + 1 - len(body)):
        notices.append(blank_rows_notice(blank))
    if len(names) > 1:
        message = f"Only the sheet {quote(name)} was read, of {listing(names)}."
        notices.append(Notice(code="other_sheets", message=message))
    cells = list(zip(*(rows[at] for at in body), strict=True)) or [()] * len(heading.first_row)
    return heading.table([_column(column, mark) for column in cells], notices)


def _first_table(workbook: CalamineWorkbook, names: list[str]) -> tuple[str, list[list[Any]]]:
    """The first sheet with rows and columns, or else the first with anything in it."""
    fallback = None
    for name in names:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        if sheet.height > 1 and sheet.width > 1:
            return name, sheet.to_python()
        if fallback is None and sheet.height:
            fallback = sheet
    return ("", []) if fallback is None else (fallback.name, fallback.to_python())


def _require_room(content: bytes) -> None:
    """A sheet is loaded as one rectangle, so a single far cell can ask for all of memory."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        parts = archive.infolist()
        require_within("max_body_bytes", sum(part.file_size for part in parts), "The workbook")
        for part in parts:
            xml = archive.read(part)
            if b"sheetData" not in xml:
                continue
            far = _FAR_CELL.findall(xml)
            height = max(map(int, [*_ROW.findall(xml), *(row for _, row in far)]), default=0)
            width = max(map(_column_number, {letters for letters, _ in far} | {b"Z"}))
            remedy = "Delete the cells that lie far from the table"
            require_within("max_memory_bytes", _CELL_BYTES * height * width, "A sheet", remedy)


def _column_number(letters: bytes) -> int:
    return sum((code - ord("@")) * 26**place for place, code in enumerate(reversed(letters)))


def _text(cell: Any) -> str:
    return spell(cell) if isinstance(cell, float) else str(cell).strip()


def _column(cells: Sequence[Any], mark: Mark | None) -> Column:
    """A sheet has no integers, so whole floats stand for them."""
    if set(map(type, cells)) == {float}:
        return Numbers("", None, np.array(cells), whole=True)
    column = column_of("", cells).cells
    return replace(column, mark=mark, levels=[_level(level) for level in column.levels])


def _level(level: Any) -> Any:
    if isinstance(level, str):
        return level.strip() if spell(level) else None
    return int(level) if isinstance(level, float) and level.is_integer() else level
