"""An Excel workbook's sheets, with the fields that its CSV would have."""

import io
import warnings
import zipfile
from pathlib import Path
from typing import Any

from playout.errors import InputError, shorten
from playout.support import units

MAX_UNPACKED_BYTES = 200_000_000
MAX_FIELDS = 10_000_000


class Number(str):
    """A workbook's number, which leaves no doubt about its decimal mark."""


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in (".xlsx", ".xlsm") and zipfile.is_zipfile(path)


def read_sheets(data: bytes, path: Path) -> dict[str, dict[int, list[str]]]:
    """The sheets that hold anything, the visible first, each with its rows by number."""
    from openpyxl import load_workbook

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError(
                    f"{path} unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB. Save it as CSV."
                )
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
            results = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            formulas = load_workbook(io.BytesIO(data), read_only=True)
            ordered = sorted(results.worksheets, key=lambda sheet: sheet.sheet_state != "visible")
            sheets = {s.title: rows for s in ordered if (rows := _rows(s, formulas[s.title], path))}
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
        raise InputError(
            f"{path} is not a readable workbook: {shorten(str(error))}. Save it again, or as CSV."
        ) from None
    if not sheets:
        raise InputError(f"{path} is an empty workbook. Fill in its first sheet.")
    return sheets


def _rows(results: Any, formulas: Any, path: Path) -> dict[int, list[str]]:
    for sheet in (results, formulas):
        sheet.reset_dimensions()  # some programs state a wrong size, which would cut rows off
    rows, size = {}, 0
    for line, (cells, sources) in enumerate(zip(results.rows, formulas.rows, strict=True), 1):
        if (size := size + len(cells) + 1) > MAX_FIELDS:
            raise InputError(f"{path} has a sheet of over {MAX_FIELDS:,} fields. Save it as CSV.")
        for cell, source in zip(cells, sources, strict=True):
            if source.data_type == "f" and cell.value is None and cell.data_type == "n":
                raise InputError(
                    f"{path}: the formula in {source.coordinate} of {results.title!r} has no "
                    "saved result. Open the file in a spreadsheet, and save it."
                )
        fields = [_field(cell.value) for cell in cells]
        if any(map(str.strip, fields)):
            rows[line] = fields
    return rows


def _field(value: Any) -> str:
    if type(value) is float:
        return Number(units.as_text(float(f"{value:.15g}")))  # the digits that Excel shows
    if type(value) is int:
        return Number(value)
    return "" if value is None else str(value)
