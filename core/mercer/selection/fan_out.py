"""Independent fits, on this machine's threads or on a Dask cluster."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from joblib.parallel import get_active_backend

from mercer.monitor import Monitor
from mercer.threads import spread

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")


def fan_out(
    work: Callable[[Shared, Item, Monitor], Result],
    shared: Shared,
    items: Sequence[Item],
    monitor: Monitor,
) -> list[Result]:
    """`work` on each of `items`: on Dask if that is joblib's active backend, or else on threads."""
    backend, _ = get_active_backend()
    if (client := getattr(backend, "client", None)) is not None:
        from mercer.selection.cluster import run_on_cluster

        return run_on_cluster(client, work, shared, items, monitor)
    parts = monitor.split([1] * len(items))
    return spread(lambda index: work(shared, items[index], parts[index]), range(len(items)))
