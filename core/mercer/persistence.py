"""The model file: a format version and plain data, so that renaming code cannot orphan it."""

from os import PathLike
from typing import BinaryIO, TypeAlias

import joblib

from mercer.arrays import PlainData
from mercer.errors import UnreadableInput, UnsupportedFormat

File: TypeAlias = str | PathLike[str] | BinaryIO

FORMAT = "mercer-model"
FORMAT_VERSION = 1


def write_model(data: PlainData, file: File) -> None:
    joblib.dump({"format": FORMAT, "format_version": FORMAT_VERSION, "model": data}, file)


def read_model(file: File) -> PlainData:
    try:
        stored = joblib.load(file)
    except (OSError, MemoryError):
        raise
    except Exception as error:  # Unpickling damaged bytes can raise anything.
        raise _not_a_model() from error
    if not isinstance(stored, dict) or stored.get("format") != FORMAT:
        raise _not_a_model()
    if stored["format_version"] > FORMAT_VERSION:
        raise UnsupportedFormat(
            "newer_format",
            f"The model file is in format {stored['format_version']}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade Mercer.",
        )
    return dict(stored["model"])


def _not_a_model() -> UnreadableInput:
    return UnreadableInput(
        "unreadable_model",
        "The file is damaged, or is not a Mercer model. Save or export it again.",
    )
