"""Fits on a Dask cluster, through joblib, with the progress and cancellation that joblib lacks."""

import pickle
import threading
import time
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from typing import Any, TypeVar

import dask
import joblib
from distributed import get_client

from mercer.monitor import Monitor

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")

_POLL_SECONDS = 0.2


def run_on_cluster(
    client: Any,
    work: Callable[[Shared, Item, Monitor], Result],
    shared: Shared,
    items: Sequence[Item],
    monitor: Monitor,
) -> list[Result]:
    """`work` on each of `items`, with `shared` sent once."""
    # A task's result is made again if its worker dies, which scattered data would not be.
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
        sent = client.submit(pickle.loads, pickle.dumps(shared), pure=False)
    # The scheduler forgets this task when we release it or die, and that stops the others.
    lease = client.submit(bool, key=f"mercer-lease-{uuid.uuid4().hex}")
    task = joblib.delayed(_run_while_leased)
    tasks = [task(lease.key.encode(), work, sent, item, monitor.seconds_left) for item in items]
    try:
        return _collect(client, tasks, monitor)
    finally:
        lease.release()


def _collect(client: Any, tasks: Sequence[Any], monitor: Monitor) -> list[Any]:
    """Wait for joblib on another thread, so that this one can report and be cancelled."""
    parallel = joblib.Parallel(n_jobs=-1, batch_size=1, return_as="generator")
    earlier = set(client.futures)
    results: list[Any] = []
    finished: Future[None] = Future()

    def gather() -> None:
        try:
            results.extend(parallel(tasks))
            finished.set_result(None)
        except BaseException as error:
            finished.set_exception(error)

    threading.Thread(target=gather, name="mercer-cluster", daemon=True).start()
    try:
        while not wait([finished], _POLL_SECONDS).done:
            monitor.report(len(results) / len(tasks))
            _raise_cluster_failure(client, earlier)
    finally:
        parallel.timeout = 0  # Ends the other thread's wait.
    finished.result()
    monitor.report(1)
    return results


def _raise_cluster_failure(client: Any, earlier: set[object]) -> None:
    """joblib waits for ever on a task that Dask gave up, as when workers cannot load its input."""
    for key, state in dict(client.futures).items():
        if state.status == "error" and key not in earlier:
            raise state.exception


def _run_while_leased(
    lease: bytes,
    work: Callable[[Shared, Item, Monitor], Result],
    shared: Shared,
    item: Item,
    time_limit: float,
) -> Result:
    """On a worker. The lease's key comes as bytes, lest Dask take it for a dependency."""
    client: Any = get_client()
    key = lease.decode()
    next_look, lapsed = 0.0, False

    def should_stop() -> bool:
        nonlocal next_look, lapsed
        if not lapsed and time.monotonic() >= next_look:
            next_look = time.monotonic() + _POLL_SECONDS
            lapsed = client.sync(client.scheduler.get_task_status, keys=[key])[key] is None
        return lapsed

    monitor = Monitor(should_stop=should_stop, time_limit=time_limit)
    monitor.check()
    return work(shared, item, monitor)
