import threading

import joblib
import pytest

import mercer
from mercer.errors import Cancelled
from mercer.monitor import Monitor
from mercer.selection.fan_out import fan_out
from tests.training.samples import blobs, refused

distributed = pytest.importorskip("distributed", reason="The `dask` extra is not installed.")


@pytest.fixture(scope="module")
def cluster():
    """Two workers inside this process, on loopback."""
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        processes=False,
        protocol="tcp://",
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    ) as running:
        yield running


@pytest.fixture
def client(cluster):
    with distributed.Client(cluster) as connected, joblib.parallel_config(backend="dask"):
        yield connected


@pytest.mark.parametrize("options", [{"tune": True}, {"cv": 4, "probability": True}], ids=str)
def test_a_cluster_gives_the_card_of_one_machine(client, options):
    X, y = blobs(classes=3)
    with distributed.get_task_stream(client) as stream:
        spread = mercer.train(X, y, **options).card
    with joblib.parallel_config(backend="threading"):
        local = mercer.train(X, y, **options).card
    assert len(stream.data) >= 4
    assert (spread.tuning, spread.metrics) == (local.tuning, local.metrics)


def test_a_workers_refusal_reaches_the_caller(client):
    with refused("not_separable"):
        mercer.train(*blobs(), kernel="linear", C="inf", cv=3)


def run_until_stopped(name, _, monitor):
    distributed.Event(f"{name} started").set()
    try:
        while not threading.Event().wait(0.01):
            monitor.check()
    finally:
        distributed.Event(f"{name} ended").set()


def test_cancelling_stops_the_tasks_that_are_running(client):
    monitor = Monitor(should_stop=distributed.Event("job started").is_set, time_limit=20)
    with pytest.raises(Cancelled):
        fan_out(run_until_stopped, "job", range(6), monitor)
    assert distributed.Event("job ended").wait(timeout=5)
    for thread in threading.enumerate():
        if thread.name == "mercer-cluster":
            thread.join(5)
            assert not thread.is_alive()


class Unloadable:
    def __reduce__(self):
        return int, ("no number",)


def test_input_that_the_workers_cannot_load_fails_at_once(client):
    with pytest.raises(ValueError, match="no number"):
        fan_out(run_until_stopped, Unloadable(), range(2), Monitor(time_limit=20))
