import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

import mercer
from mercer.errors import Cancelled, InvalidInput, LimitExceeded
from mercer_service.errors import Busy, NotFound
from mercer_service.jobs import State
from mercer_service.jobs.queue import Queue
from mercer_service.store import Draft
from tests.service.operations import blobs


@pytest.fixture
def open_queue(settings, open_store):
    return lambda **changes: Queue(settings.model_copy(update=changes), open_store())


@pytest.fixture
def draft(tmp_path):
    return lambda: Draft.write(mercer.train(**blobs()), tmp_path / uuid.uuid4().hex)


def add(queue):
    return queue.add(uuid.uuid4().hex, "wine", 60).id


def test_each_job_is_claimed_once(open_queue):
    queues = [open_queue(), open_queue()]
    added = [add(queues[0]) for _ in range(10)]
    with ThreadPoolExecutor(8) as pool:
        leases = list(pool.map(Queue.claim, queues * 8))
    assert sorted(lease.job_id for lease in leases if lease) == sorted(added)


def test_a_runner_that_was_replaced_changes_nothing(open_queue, open_store, draft):
    silent, alive = open_queue(job_lease_seconds=-1), open_queue()
    job_id = add(silent)
    stale, fresh = silent.claim(), alive.claim()
    assert fresh.job_id == job_id
    assert not silent.renew(stale, 0.5)
    assert not silent.fail(stale, InvalidInput("late", "Too late."))
    assert silent.publish(stale, draft()) is None
    assert alive.publish(fresh, draft()).version == 1
    assert alive.publish(fresh, draft()) is None
    assert open_store().versions("wine", 10).total == 1
    job = alive.get(job_id)
    assert (job.state, job.progress, job.attempts, job.model.version) == ("succeeded", 1, 2, 1)


def test_renewing_keeps_a_job(open_queue):
    silent, alive = open_queue(job_lease_seconds=-1), open_queue()
    job_id = add(silent)
    assert alive.renew(silent.claim(), 0.25)
    assert alive.claim() is None
    assert alive.get(job_id).progress == 0.25


def test_a_job_that_keeps_losing_its_server_fails(open_queue):
    queue = open_queue(job_lease_seconds=-1, job_attempts=2)
    job_id = add(queue)
    assert [queue.claim() is not None for _ in range(3)] == [True, True, False]
    assert queue.get(job_id).error.code == "worker_lost"


def test_a_shutdown_costs_no_attempt(open_queue):
    queue = open_queue(job_attempts=1)
    job_id = add(queue)
    for _ in range(3):
        queue.put_back(queue.claim())
    job = queue.get(job_id)
    assert (job.state, job.attempts) == ("queued", 0)


def test_a_cancelled_job_cannot_publish(open_queue, open_store, draft):
    queue = open_queue()
    job_id = add(queue)
    lease = queue.claim()
    assert isinstance(queue.cancel(job_id).error, Cancelled)
    assert queue.publish(lease, draft()) is None
    assert queue.cancel(job_id).state == "cancelled"
    assert open_store().models(10).total == 0


def test_a_failure_keeps_its_kind_and_cannot_be_cancelled(open_queue):
    queue = open_queue()
    job_id = add(queue)
    queue.fail(queue.claim(), LimitExceeded("over_limit", "Column '\0é' is too long."))
    assert queue.cancel(job_id).state == "failed"
    error = queue.get(job_id).error
    assert (type(error), error.args) == (LimitExceeded, ("over_limit", "Column '\0é' is too long."))


def test_a_models_name_finds_its_newest_job(open_queue):
    queue = open_queue()
    add(queue)
    time.sleep(0.002)  # SQLite's clock counts milliseconds.
    assert add(queue) == queue.get("wine").id
    with pytest.raises(NotFound):
        queue.get("wine\0")


def test_the_queue_is_bounded(open_queue):
    queue = open_queue(max_queued_jobs=2)
    add(queue), add(queue)
    with pytest.raises(Busy, match="MERCER_MAX_QUEUED_JOBS"):
        add(queue)
    queue.claim()
    add(queue)
    assert queue.counts() == dict.fromkeys(State, 0) | {"queued": 2, "running": 1}


def test_only_finished_jobs_are_forgotten(open_queue, open_store, draft):
    queue = open_queue(job_retention_seconds=-1)
    finished = add(queue)
    queue.publish(queue.claim(), draft())
    waiting = add(queue)
    queue.forget_old()
    assert [job.id for job in queue.page(10, 0, None).items] == [waiting]
    assert open_store().load("wine").version == 1
    with pytest.raises(NotFound):
        queue.get(finished)
