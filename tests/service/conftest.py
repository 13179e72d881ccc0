from contextlib import ExitStack, closing

import pytest

from tests.service.harness import Server


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One server with default settings. Tests share it, so each names its own models."""
    with closing(Server(tmp_path_factory.mktemp("server"))) as shared:
        yield shared.start()


@pytest.fixture
def start_server(tmp_path_factory):
    """Starts servers that last for one test."""
    with ExitStack() as stack:

        def start(env=None, args=(), prefix=()):
            own = Server(tmp_path_factory.mktemp("server"), env, args, prefix)
            return stack.enter_context(closing(own)).start()

        yield start
