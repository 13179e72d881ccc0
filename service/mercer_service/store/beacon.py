"""How the processes of one machine tell each other, at once, that the models have changed."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_SIZE = 16


class Beacon:
    """A few bytes in the data folder that differ after every change. Reading takes a microsecond.

    A change flashes the beacon before it is acknowledged, so a client reads its own writes
    whichever process serves it next.
    """

    def __init__(self, path: Path) -> None:
        self._descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
        if not self.read():
            self.flash()

    def read(self) -> bytes:
        return os.pread(self._descriptor, _SIZE, 0)

    def flash(self) -> None:
        # The change is committed by now, and each process's watcher finds it without our help.
        with suppress(OSError):
            os.pwrite(self._descriptor, os.urandom(_SIZE), 0)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Run alone among the processes that share this data folder."""
        fcntl.flock(self._descriptor, fcntl.LOCK_EX)
        try:
            yield
        finally:
            fcntl.flock(self._descriptor, fcntl.LOCK_UN)

    def close(self) -> None:
        os.close(self._descriptor)
