from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from mercer_service.errors import Conflict, Unavailable
from mercer_service.settings import Settings
from mercer_service.store import Store, schema


def test_the_migrations_build_the_schema_that_the_code_uses(store):
    with store.database.read() as connection:
        context = MigrationContext.configure(connection)
        assert context.get_current_revision() == schema.REVISION
        assert compare_metadata(context, schema.metadata) == []


def test_servers_that_start_together_share_one_catalogue(open_store, publish):
    with ThreadPoolExecutor(4) as pool:
        stores = list(pool.map(lambda _: open_store(), range(4)))
    assert [publish(store, "wine").version for store in stores] == [1, 2, 3, 4]


def test_a_catalogue_from_a_newer_release_is_refused(store, open_store):
    with store.database.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(Conflict, match="newer Mercer"):
        open_store()


def test_the_wrong_catalogue_destroys_no_model(store, publish, settings, tmp_path):
    publish(store, "wine")
    wrong = Settings(data_dir=settings.data_dir, database_url=f"sqlite:///{tmp_path}/other.sqlite")
    with closing(Store(wrong)) as stranger:
        stranger.empty_trash()
    assert store.load("wine").version == 1


def test_an_unknown_kind_of_database_is_named_without_its_password(tmp_path):
    with pytest.raises(Unavailable, match="MERCER_DATABASE_URL") as refusal:
        Store(Settings(data_dir=tmp_path, database_url="mysql://user:secret@/mercer"))
    assert "secret" not in refusal.value.detail


def test_cached_models_outlast_an_outage_and_the_store_recovers(postgres_url, publish, tmp_path):
    settings = Settings(data_dir=tmp_path / "data", database_url=postgres_url)
    url = sa.make_url(postgres_url)
    admin = sa.create_engine(url.set(database="postgres"), poolclass=sa.NullPool)
    with closing(Store(settings)) as writer:
        publish(writer, "wine")
    with (
        closing(Store(settings)) as store,
        admin.connect().execution_options(isolation_level="AUTOCOMMIT") as connection,
    ):
        loaded = store.load("wine")
        connection.exec_driver_sql(f"ALTER DATABASE {url.database} ALLOW_CONNECTIONS false")
        connection.exec_driver_sql(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
            f"WHERE datname = '{url.database}'"
        )
        with pytest.raises(Unavailable):
            store.check()
        assert store.load("wine") is loaded
        connection.exec_driver_sql(f"ALTER DATABASE {url.database} ALLOW_CONNECTIONS true")
        assert publish(store, "wine").version == 2
