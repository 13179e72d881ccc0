"""The catalogue's tables. A change here needs a migration, and `REVISION` set to its id.

Times are seconds since 1970 on the database's clock, which is the one that all replicas share.
"""

from sqlalchemy import (
    BigInteger,
    Column,
    Double,
    ForeignKeyConstraint,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
)

REVISION = "0001"

metadata = MetaData()

# One row, counting changes to models and aliases. Updating it is also the lock that writers take.
changes = Table("changes", metadata, Column("number", BigInteger, nullable=False))

# A row outlives its model, so that a version number is never given out twice.
names = Table(
    "names",
    metadata,
    Column("name", Text, primary_key=True),
    Column("last_version", Integer, nullable=False),
)

versions = Table(
    "versions",
    metadata,
    Column("name", Text, primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("file_id", Text, nullable=False, unique=True),
    Column("sha256", Text, nullable=False),
    Column("card", Text, nullable=False),
    Column("created_at", Double, nullable=False),
)

aliases = Table(
    "aliases",
    metadata,
    Column("name", Text, primary_key=True),
    Column("alias", Text, primary_key=True),
    Column("version", Integer, nullable=False),
    ForeignKeyConstraint(["name", "version"], [versions.c.name, versions.c.version]),
)

# Model files to remove. Only these ever are, so a wrong or empty catalogue destroys no model.
trash = Table("trash", metadata, Column("file_id", Text, primary_key=True))

jobs = Table(
    "jobs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("progress", Double, nullable=False),
    Column("time_limit", Double, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("lease", Text),
    Column("lease_ends_at", Double),
    Column("version", Integer),
    Column("error", Text),
    Column("created_at", Double, nullable=False),
    Column("started_at", Double),
    Column("finished_at", Double),
    Index("jobs_by_state", "state", "created_at"),
)
