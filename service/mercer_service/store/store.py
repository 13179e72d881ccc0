"""The store: the catalogue, the files and the cache, kept in step."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sa

import mercer
from mercer.errors import InvalidInput
from mercer.model import Model
from mercer_service.errors import Damaged, DiskFull, Unavailable
from mercer_service.settings import Settings
from mercer_service.store import catalogue
from mercer_service.store.beacon import Beacon
from mercer_service.store.cache import Loaded, ModelCache
from mercer_service.store.catalogue import Page, Version
from mercer_service.store.database import Database
from mercer_service.store.files import ModelFiles, needing_room, sha256_of, sync
from mercer_service.store.references import Reference, require_alias, require_name
from mercer_service.store.routine import repeat
from mercer_service.store.schema import trash

_WATCH_SECONDS = 0.25


@dataclass(frozen=True)
class Draft:
    """A model that is safely on the data folder's disk, and not yet in the catalogue."""

    path: Path
    sha256: str
    card: str

    @classmethod
    def write(cls, model: Model, path: Path) -> "Draft":
        with needing_room(path.parent):
            with path.open("wb") as file:
                model.save(file)
            sync(path)
        return cls(path, sha256_of(path), model.card.model_dump_json())


class Store:
    """Every method may be called from any thread, and all but `cached` block."""

    def __init__(self, settings: Settings) -> None:
        folder = settings.data_dir.absolute()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        url = None if settings.database_url is None else settings.database_url.get_secret_value()
        self._files = ModelFiles(folder / "models")
        self._cache = ModelCache(settings.model_cache_bytes)
        with ExitStack() as held:
            self.database = held.enter_context(closing(Database(url, folder / "catalogue.sqlite")))
            self._beacon = held.enter_context(closing(Beacon(folder / "beacon")))
            with self._beacon.locked():
                self.database.migrate()
            self._changes_seen = self.database.count_changes()
            closed = threading.Event()
            held.callback(repeat(self._watch, _WATCH_SECONDS, closed).join)
            held.callback(closed.set)
            self._held = held.pop_all()

    def close(self) -> None:
        self._held.close()

    def check(self) -> None:
        """Raise `Unavailable` unless the catalogue answers."""
        self.database.count_changes()

    @property
    def cached_bytes(self) -> int:
        return self._cache.nbytes

    def cached(self, reference: str) -> Loaded | None:
        """The model, if it can be had with no query and no wait."""
        return self._cache.recall(reference, self._stamp())

    def load(self, reference: str) -> Loaded:
        stamp = self._stamp()
        if loaded := self._cache.recall(reference, stamp):
            return loaded
        version = self.describe(reference)
        try:
            return self._cache.fetch(reference, stamp, version, self._open)
        except Damaged:
            if self.describe(reference).file_id == version.file_id:
                raise
        # The file went because its version was deleted, and the reference has moved on.
        return self.load(reference)

    def describe(self, reference: str) -> Version:
        with self.database.read() as connection:
            return catalogue.find(connection, Reference.parse(reference))

    def models(self, limit: int, offset: int = 0) -> Page[Version]:
        """The newest version of each model, by name."""
        with self.database.read() as connection:
            return catalogue.newest_of_each(connection, limit, offset)

    def versions(self, name: str, limit: int, offset: int = 0) -> Page[Version]:
        """The versions of one model, oldest first."""
        with self.database.read() as connection:
            return catalogue.history(connection, Reference.parse(name).name, limit, offset)

    @contextmanager
    def change(self) -> Iterator[sa.Connection]:
        """A transaction on models or aliases. Every process on this machine sees it as it ends."""
        with self.database.write(changes_models=True) as connection:
            yield connection
        self._beacon.flash()

    def publish(self, connection: sa.Connection, name: str, file_id: str, draft: Draft) -> Version:
        """Within a `change`, make the draft the name's next version. The file goes first."""
        self._files.adopt(draft.path, file_id)
        number = catalogue.add(
            connection,
            name,
            file_id=file_id,
            sha256=draft.sha256,
            card=draft.card,
            created_at=self.database.now,
        )
        return catalogue.find(connection, Reference(name, number))

    def delete(self, reference: str, all_versions: bool = False) -> None:
        """Delete one version that no alias points to, or a whole model with its aliases."""
        parsed = Reference.parse(reference)
        with self.change() as connection:
            version = catalogue.find(connection, parsed)
            if parsed.is_bare != all_versions:
                raise InvalidInput(
                    "ambiguous_deletion",
                    f"Say what to delete: {version.name}@{version.version} for that version, or "
                    f"{version.name} with all=true for every version and alias.",
                )
            if all_versions:
                catalogue.remove_model(connection, version.name)
            else:
                catalogue.remove_version(connection, version)
        # The deletion stands by now, and the next sweep finishes what this cannot.
        with suppress(OSError, DiskFull, Unavailable):
            self.empty_trash()

    def set_alias(self, name: str, alias: str, version: int) -> Version:
        require_name(name)
        require_alias(alias)
        target = Reference.parse(f"{name}@{version}")
        with self.change() as connection:
            catalogue.find(connection, target)
            catalogue.set_alias(connection, name, alias, version)
            return catalogue.find(connection, target)

    def delete_alias(self, name: str, alias: str) -> None:
        require_alias(alias)
        with self.change() as connection:
            catalogue.find(connection, Reference.parse(f"{name}@{alias}"))
            catalogue.remove_alias(connection, name, alias)

    def empty_trash(self) -> None:
        with self.database.read() as connection:
            file_ids = connection.scalars(trash.select()).all()
        for file_id in file_ids:
            self._files.remove(file_id)
        if file_ids:
            with self.database.write() as connection:
                removal = trash.delete().where(trash.c.file_id == sa.bindparam("id"))
                connection.execute(removal, [{"id": file_id} for file_id in file_ids])

    def _stamp(self) -> tuple[bytes, int]:
        return self._beacon.read(), self._changes_seen

    def _watch(self) -> None:
        """Notice what other machines change, and let go of deleted models."""
        changes = self.database.count_changes()
        if changes != self._changes_seen:
            with self.database.read() as connection:
                self._cache.retain(catalogue.all_files(connection))
            self._changes_seen = changes

    def _open(self, version: Version) -> Model:
        # A joblib file can run code, so only the very bytes that were published are loaded.
        path = self._files.path(version.file_id)
        if self._files.is_intact(version.file_id, version.sha256):
            with suppress(FileNotFoundError), path.open("rb") as file:
                return mercer.load(file)
        raise Damaged(
            "model_damaged",
            f"The file of {version.name}@{version.version}, models/{path.name} in the data folder, "
            "is missing or damaged. Restore it from a backup, or delete this version and train "
            "again. Other models are not affected.",
        )
