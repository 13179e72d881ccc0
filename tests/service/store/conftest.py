import uuid

import pytest

import mercer
from mercer_service.store import Draft
from tests.service.operations import blobs, open_store, postgres_url, settings  # noqa: F401


@pytest.fixture
def store(open_store):  # noqa: F811
    return open_store()


@pytest.fixture
def publish(tmp_path):
    def publish(store, name, rows=30):
        file_id = uuid.uuid4().hex
        draft = Draft.write(mercer.train(**blobs(rows)), tmp_path / file_id)
        with store.change() as connection:
            return store.publish(connection, name, file_id, draft)

    return publish
