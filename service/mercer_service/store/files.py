"""Files in the data folder: written whole or not at all, and checked before they are opened."""

import errno
import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mercer_service.errors import DiskFull

# Left for the catalogue, which needs room to record a failure or a deletion.
_RESERVED_BYTES = 2**20


@contextmanager
def needing_room(folder: Path) -> Iterator[None]:
    """Raise `DiskFull` if the writes to `folder` fill its disk. The caller removes what is left."""
    try:
        yield
    except OSError as error:
        if error.errno in {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}:
            raise DiskFull.of("the data folder") from error
        raise
    if shutil.disk_usage(folder).free < _RESERVED_BYTES:
        raise DiskFull.of("the data folder")


def sync(*paths: Path) -> None:
    """Make files, or the entries of folders, survive a power cut."""
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class ModelFiles:
    """One immutable file for each version. Files are named by id, so no user's text is a path."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        self._folder = folder

    def path(self, file_id: str) -> Path:
        return self._folder / f"{file_id}.joblib"

    def adopt(self, draft: Path, file_id: str) -> None:
        """Move a file that is already synced into place."""
        with needing_room(self._folder):
            draft.replace(self.path(file_id))
            sync(self._folder)

    def remove(self, file_id: str) -> None:
        self.path(file_id).unlink(missing_ok=True)

    def is_intact(self, file_id: str, sha256: str) -> bool:
        try:
            return sha256_of(self.path(file_id)) == sha256
        except OSError:
            return False
