"""Starting and stopping the server's processes."""

import logging
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory

import uvicorn

from mercer import warmup
from mercer.errors import MercerError
from mercer_service import keys, logs
from mercer_service.settings import Settings, load_settings
from mercer_service.store import Store

logger = logging.getLogger(__name__)

_COMPILING = "Compiling the solver for this machine. Only the first start does this."


def serve(host: str = "127.0.0.1", port: int = 8000, workers: int = 1) -> None:
    """Serve until SIGTERM or SIGINT."""
    # uvicorn raises the signal again once it has shut down, and that is a clean exit.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(0))
    settings = load_settings()
    logs.configure(settings.log_level)
    _check_store(settings)
    if key := keys.required_key(settings, host):
        os.environ["MERCER_API_KEY"] = key  # Where every worker reads it.
        logger.info("Requests need the API key, which `mercer key` prints.")
    warmup.warm_up(lambda: logger.warning(_COMPILING))
    with _shared_metrics(workers):
        uvicorn.run(
            "mercer_service.app:create_app",
            factory=True,
            host=host,
            port=port,
            workers=workers,
            ws="none",
            lifespan="on",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=75,  # Longer than proxies keep an idle connection.
            timeout_graceful_shutdown=settings.shutdown_seconds,
            timeout_worker_healthcheck=60,  # Parsing a huge body holds the GIL.
        )


def _check_store(settings: Settings) -> None:
    """Fail now and in one line, rather than in every worker with a traceback."""
    try:
        Store(settings).close()
    except MercerError as error:
        raise ValueError(error.detail) from None


@contextmanager
def _shared_metrics(workers: int) -> Iterator[None]:
    """Give several workers one fresh folder to count in."""
    if workers == 1:
        yield
        return
    with TemporaryDirectory(prefix="mercer-metrics-") as folder:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        yield
