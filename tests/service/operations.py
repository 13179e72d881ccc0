"""What the tests of storage and jobs share: databases, data to train on, and worker processes."""

import os
import uuid
from contextlib import ExitStack, closing

import numpy as np
import psutil
import pytest
import sqlalchemy as sa

from mercer_service.settings import Settings
from mercer_service.store import Store
from tests.service.harness import eventually

QUERY = [[0.3, -0.2], [-1.0, 0.4], [1.5, 1.5]]


def address_of(service, variable):
    if not os.environ.get(variable):
        pytest.skip(f"needs {service}: `source .ci/services` starts one and sets {variable}")
    return os.environ[variable]


@pytest.fixture
def postgres_url():
    """The URL of a new, empty PostgreSQL database."""
    url = sa.make_url(address_of("a PostgreSQL server", "TEST_DATABASE_URL"))
    engine = sa.create_engine(url.set(drivername="postgresql+psycopg"), poolclass=sa.NullPool)
    name = f"test_{uuid.uuid4().hex}"
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
        yield url.set(database=name).render_as_string(hide_password=False)
        connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(params=["sqlite", "postgresql"])
def settings(request, tmp_path):
    """Settings for an empty data folder, on each kind of database."""
    url = request.getfixturevalue("postgres_url") if request.param == "postgresql" else None
    return Settings(data_dir=tmp_path / "data", database_url=url)


@pytest.fixture
def open_store(settings):
    """Opens stores on one catalogue, as the processes of a deployment do."""
    with ExitStack() as stack:
        yield lambda **changes: stack.enter_context(
            closing(Store(settings.model_copy(update=changes)))
        )


def blobs(rows=30):
    """Training fields that give a different model for each number of rows."""
    X = np.random.default_rng(rows).normal(size=(rows, 2))
    return {"X": X.tolist(), "y": (X[:, 0] > np.median(X[:, 0])).tolist()}


def noise(rows):
    """Training fields with nothing to learn, which makes every fit slow."""
    random = np.random.default_rng(0)
    return {
        "X": random.normal(size=(rows, 8)).tolist(),
        "y": random.integers(2, size=rows).tolist(),
    }


def endless():
    """Training fields that would take many minutes, in steps of well under a second."""
    grid = {"C": np.logspace(0, 1, 20).tolist(), "gamma": np.logspace(-1, 0, 40).tolist()}
    return noise(3000) | {"tune": grid, "cv": 10}


def submit(server, **fields):
    """The id of a new job."""
    response = server.client.post("/train", json={**fields, "wait": False})
    assert response.status_code == 202, response.text
    return response.json()["id"]


def job_when(server, job_id, condition, seconds=60):
    def probe():
        job = server.client.get(f"/jobs/{job_id}").json()
        return condition(job) and job

    return eventually(probe, seconds)


def running(server, job_id):
    return job_when(server, job_id, lambda job: job["state"] == "running")


def progressing(server, job_id):
    return job_when(server, job_id, lambda job: job["progress"] > 0)


def ended(server, job_id):
    return job_when(server, job_id, lambda job: job["state"] not in {"queued", "running"})


def scores(server, reference):
    return server.predict(reference, QUERY, scores=True)["scores"]


def workers(server):
    """The server's living worker processes."""
    children = psutil.Process(server.process.pid).children(recursive=True)
    return [child for child in children if "jobs.worker" in _command(child)]


def is_gone(process):
    return not _command(process)


def _command(process):
    try:
        return " ".join(process.cmdline())
    except psutil.NoSuchProcess:
        return ""


def frozen_worker(server):
    """The server's only worker, warm and then suspended: the next job runs until a test acts."""
    server.train(**blobs())
    (worker,) = workers(server)
    worker.suspend()
    return worker


def is_resting(process):
    return is_gone(process) or process.cpu_percent(0.3) < 10
