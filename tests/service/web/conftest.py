import pytest

from tests.service.web.browser import CHROMIUM, DESKTOP, chromium


@pytest.fixture(scope="module")
def browser():
    """Not for the whole session, because Playwright keeps an event loop running in this thread."""
    if CHROMIUM is None:
        pytest.skip("Chromium is not on PATH")
    with chromium() as running:
        yield running


@pytest.fixture
def visit(browser):
    """Opens a page, and fails the test if a script throws, is blocked or leaves the server."""
    contexts, faults = [], []

    def open_page(server, address, viewport=DESKTOP):
        context = browser.new_context(
            viewport=viewport, permissions=["clipboard-read", "clipboard-write"]
        )
        contexts.append(context)
        page = context.new_page()
        local = (server.url, "data:", "blob:")
        page.on("pageerror", faults.append)
        page.on("request", lambda sent: sent.url.startswith(local) or faults.append(sent.url))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.goto(server.url + address)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []
