"""Create the catalogue."""

from alembic import op
from sqlalchemy import BigInteger, Column, Double, ForeignKeyConstraint, Integer, Text

revision = "0001"
down_revision = None


def upgrade() -> None:
    changes = op.create_table("changes", Column("number", BigInteger, nullable=False))
    op.bulk_insert(changes, [{"number": 0}])
    op.create_table(
        "names",
        Column("name", Text, primary_key=True),
        Column("last_version", Integer, nullable=False),
    )
    op.create_table(
        "versions",
        Column("name", Text, primary_key=True),
        Column("version", Integer, primary_key=True),
        Column("file_id", Text, nullable=False, unique=True),
        Column("sha256", Text, nullable=False),
        Column("card", Text, nullable=False),
        Column("created_at", Double, nullable=False),
    )
    op.create_table(
        "aliases",
        Column("name", Text, primary_key=True),
        Column("alias", Text, primary_key=True),
        Column("version", Integer, nullable=False),
        ForeignKeyConstraint(["name", "version"], ["versions.name", "versions.version"]),
    )
    op.create_table("trash", Column("file_id", Text, primary_key=True))
    op.create_table(
        "jobs",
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
    )
    op.create_index("jobs_by_state", "jobs", ["state", "created_at"])
