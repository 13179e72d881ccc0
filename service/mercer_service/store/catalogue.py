"""Queries on versions and aliases. Each runs in its caller's transaction."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Generic, TypeVar

import orjson
import sqlalchemy as sa

from mercer_service.errors import Conflict, NotFound
from mercer_service.store.references import Reference
from mercer_service.store.schema import aliases, names, trash, versions

Item = TypeVar("Item")

_MAX_OFFSET = 2**31 - 1


@dataclass(frozen=True)
class Page(Generic[Item]):
    items: list[Item]
    total: int


@dataclass(frozen=True)
class Version:
    """What the catalogue knows of one version of a model."""

    name: str
    version: int
    created_at: datetime
    aliases: tuple[str, ...]
    card: dict[str, Any]
    file_id: str
    sha256: str


def find(connection: sa.Connection, reference: Reference) -> Version:
    query = versions.select().where(versions.c.name == reference.name)
    if reference.version is not None:
        query = query.where(versions.c.version == reference.version)
    if reference.alias is not None:
        query = query.join(aliases).where(aliases.c.alias == reference.alias)
    rows = connection.execute(query.order_by(versions.c.version.desc()).limit(1)).all()
    if not rows:
        raise _not_found(connection, reference)
    return _described(connection, rows)[0]


def with_files(connection: sa.Connection, file_ids: Sequence[str]) -> dict[str, Version]:
    """The versions that still hold these files."""
    if not file_ids:
        return {}
    rows = connection.execute(versions.select().where(versions.c.file_id.in_(file_ids))).all()
    return {version.file_id: version for version in _described(connection, rows)}


def all_files(connection: sa.Connection) -> set[str]:
    return set(connection.scalars(sa.select(versions.c.file_id)))


def newest_of_each(connection: sa.Connection, limit: int, offset: int) -> Page[Version]:
    newest = sa.select(versions.c.name, sa.func.max(versions.c.version)).group_by(versions.c.name)
    query = versions.select().where(sa.tuple_(versions.c.name, versions.c.version).in_(newest))
    rows, total = paged(connection, query.order_by(versions.c.name), limit, offset)
    return Page(_described(connection, rows), total)


def history(connection: sa.Connection, name: str, limit: int, offset: int) -> Page[Version]:
    query = versions.select().where(versions.c.name == name).order_by(versions.c.version)
    rows, total = paged(connection, query, limit, offset)
    if total == 0:
        raise _not_found(connection, Reference(name))
    return Page(_described(connection, rows), total)


def paged(
    connection: sa.Connection, query: sa.Select[Any], limit: int, offset: int
) -> tuple[Sequence[sa.Row[Any]], int]:
    """One page of the query's rows, and the number on all pages."""
    count = sa.select(sa.func.count()).select_from(query.order_by(None).subquery())
    rows = connection.execute(query.limit(limit).offset(min(offset, _MAX_OFFSET))).all()
    return rows, connection.execute(count).scalar_one()


def add(connection: sa.Connection, name: str, **columns: Any) -> int:
    """Record a version under the name's next number."""
    counter = names.update().where(names.c.name == name).returning(names.c.last_version)
    number: int | None = connection.scalar(counter.values(last_version=names.c.last_version + 1))
    if number is None:
        number = 1
        connection.execute(names.insert().values(name=name, last_version=number))
    connection.execute(versions.insert().values(name=name, version=number, **columns))
    return number


def remove_version(connection: sa.Connection, version: Version) -> None:
    if version.aliases:
        raise Conflict(
            "version_in_use",
            f"{version.name}@{version.version} is in use as {', '.join(version.aliases)}. "
            "Point each such alias at another version, or delete the alias, first.",
        )
    _remove(connection, versions.c.file_id == version.file_id)


def remove_model(connection: sa.Connection, name: str) -> None:
    connection.execute(aliases.delete().where(aliases.c.name == name))
    _remove(connection, versions.c.name == name)


def set_alias(connection: sa.Connection, name: str, alias: str, version: int) -> None:
    remove_alias(connection, name, alias)
    connection.execute(aliases.insert().values(name=name, alias=alias, version=version))


def remove_alias(connection: sa.Connection, name: str, alias: str) -> None:
    connection.execute(aliases.delete().where(aliases.c.name == name, aliases.c.alias == alias))


def discard_file(connection: sa.Connection, file_id: str) -> None:
    connection.execute(trash.insert().values(file_id=file_id))


def _remove(connection: sa.Connection, chosen: sa.ColumnElement[bool]) -> None:
    files = sa.select(versions.c.file_id).where(chosen)
    connection.execute(trash.insert().from_select(["file_id"], files))
    connection.execute(versions.delete().where(chosen))


def _described(connection: sa.Connection, rows: Sequence[sa.Row[Any]]) -> list[Version]:
    query = aliases.select().where(aliases.c.name.in_({row.name for row in rows}))
    pointing: dict[tuple[str, int], list[str]] = {}
    for name, alias, version in connection.execute(query):
        pointing.setdefault((name, version), []).append(alias)
    return [
        Version(
            name=row.name,
            version=row.version,
            created_at=datetime.fromtimestamp(row.created_at, UTC),
            aliases=tuple(sorted(pointing.get((row.name, row.version), ()))),
            card=orjson.loads(row.card),
            file_id=row.file_id,
            sha256=row.sha256,
        )
        for row in rows
    ]


def _not_found(connection: sa.Connection, reference: Reference) -> NotFound:
    name = reference.name
    if reference.is_bare or not connection.scalar(
        sa.exists().where(versions.c.name == name).select()
    ):
        return NotFound(
            "model_not_found",
            f"There is no model '{name}'. GET /models lists the models, and POST /train makes one.",
        )
    missing = f"alias '{reference.alias}'" if reference.alias else f"version {reference.version}"
    return NotFound(
        "model_not_found",
        f"Model '{name}' has no {missing}. GET /models/{name}/versions lists what it has.",
    )
