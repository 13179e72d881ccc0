"""Connections to the catalogue, alike on SQLite and PostgreSQL."""

import logging
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy.exc import (
    ArgumentError,
    DBAPIError,
    InterfaceError,
    InternalError,
    OperationalError,
)

from mercer.errors import MercerError
from mercer_service.errors import Conflict, DiskFull, Unavailable
from mercer_service.store import schema

log = logging.getLogger(__name__)

_PATIENCE_SECONDS = 15
_MIGRATION_LOCK = int.from_bytes(b"mercer")
_POSTGRESQL_DISK_FULL = "53100"
_CLOCKS = {
    "sqlite": "((julianday('now') - 2440587.5) * 86400.0)",
    "postgresql": "CAST(extract(epoch FROM clock_timestamp()) AS double precision)",
}


class Database:
    """Hands out transactions, and turns the driver's failures into errors with a remedy."""

    def __init__(self, url: str | None, default_file: Path) -> None:
        self._engine = _engine(
            _parsed(url) if url else sa.URL.create("sqlite", database=str(default_file))
        )
        # SQLite's own lock is waited for by sleeping, so this process's writers queue here.
        self._turn = threading.Lock()
        self.now = sa.literal_column(_CLOCKS[self._engine.name], sa.Double)

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        with _explained(), self._engine.connect() as connection:
            yield connection

    @contextmanager
    def write(self, *, changes_models: bool = False) -> Iterator[sa.Connection]:
        """A transaction that runs alone among writers, on every replica."""
        number = schema.changes.c.number
        with _explained(), self._engine.connect() as connection, self._turn, connection.begin():
            connection.execute(schema.changes.update().values(number=number + int(changes_models)))
            yield connection

    def count_changes(self) -> int:
        with self.read() as connection:
            return int(connection.execute(schema.changes.select()).scalar_one())

    def migrate(self) -> None:
        """Bring the tables up to date, wholly or not at all, while other replicas wait."""
        with self.read() as connection:
            if _revision(connection) == schema.REVISION:
                return
            if self._engine.name == "sqlite":
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            _upgrade(connection)
            connection.commit()

    def close(self) -> None:
        self._engine.dispose()


def _parsed(text: str) -> sa.URL:
    # The parser's own message may quote the password.
    with suppress(ArgumentError, ValueError):
        url = sa.make_url(text.strip())
        if url.get_backend_name() in {"postgres", "postgresql", "sqlite"}:
            return url
    raise Unavailable(
        "unknown_database",
        "MERCER_DATABASE_URL must be like postgresql://user:password@host:5432/database, with "
        "any @, / or : in the password percent-encoded. Leave it unset for SQLite.",
    )


def _engine(url: sa.URL) -> sa.Engine:
    if url.get_backend_name() == "sqlite":
        engine = sa.create_engine(
            url, hide_parameters=True, connect_args={"timeout": _PATIENCE_SECONDS}
        )
        sa.event.listen(engine, "connect", _prepare_sqlite)
        return engine
    try:
        engine = sa.create_engine(
            url.set(drivername="postgresql+psycopg"),
            hide_parameters=True,
            pool_pre_ping=True,
            connect_args={"connect_timeout": 5, "tcp_user_timeout": _PATIENCE_SECONDS * 1000},
        )
    except ImportError:
        raise Unavailable(
            "missing_extra", "PostgreSQL needs a driver: install Mercer with its `postgres` extra."
        ) from None
    sa.event.listen(engine, "connect", _prepare_postgresql)
    return engine


def _prepare_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    # Early checkpoints keep the log short, so that a nearly full disk still allows a deletion.
    for pragma in (
        "journal_mode=WAL",
        "synchronous=FULL",
        "foreign_keys=ON",
        "wal_autocheckpoint=64",
    ):
        connection.execute(f"PRAGMA {pragma}")


def _prepare_postgresql(connection: Any, _record: object) -> None:
    # A replica that freezes in a transaction must not keep the writers' lock.
    connection.execute(f"SET idle_in_transaction_session_timeout = '{_PATIENCE_SECONDS}s'")
    connection.commit()


def _revision(connection: sa.Connection) -> str | None:
    if not sa.inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.scalar(sa.text("SELECT version_num FROM alembic_version"))
    return revision


def _upgrade(connection: sa.Connection) -> None:
    # Alembic is slow to import, and most starts have nothing to migrate.
    from alembic import command, config

    found = _revision(connection)
    if found is not None and found > schema.REVISION:
        raise Conflict(
            "newer_catalogue",
            f"The catalogue has schema {found}, from a newer Mercer than this one "
            f"({schema.REVISION}). Upgrade Mercer, or restore a backup.",
        )
    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", "mercer_service.store:migrations")
    command.upgrade(settings, "head")


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (OperationalError, InterfaceError, InternalError, sa.exc.TimeoutError) as error:
        raise _explain(error.orig if isinstance(error, DBAPIError) else error) from error
    except DBAPIError as error:
        if getattr(error.orig, "sqlite_errorname", None) not in {"SQLITE_CORRUPT", "SQLITE_NOTADB"}:
            raise
        raise Unavailable(
            "catalogue_damaged",
            "The catalogue, catalogue.sqlite in MERCER_DATA_DIR, is damaged. Restore it from a "
            "backup. The model files are left as they are.",
        ) from error


def _explain(cause: BaseException | None) -> MercerError:
    if (
        getattr(cause, "sqlite_errorname", None) in {"SQLITE_FULL", "SQLITE_IOERR_SHMSIZE"}
        or getattr(cause, "sqlstate", None) == _POSTGRESQL_DISK_FULL
    ):
        return DiskFull.of("the catalogue")
    log.warning("The catalogue failed", extra={"cause": str(cause)})
    return Unavailable(
        "catalogue_unavailable",
        "The catalogue did not answer. Try again shortly; the server's log has the cause.",
    )
