"""Headless Chromium on the workbench page, for tests and benchmarks."""

import shutil
from contextlib import closing, contextmanager

from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
DESKTOP = {"width": 1360, "height": 900}
PHONE = {"width": 375, "height": 740}

expect.set_options(timeout=20_000)


@contextmanager
def chromium():
    with (
        sync_playwright() as playwright,
        closing(playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)) as browser,
    ):
        yield browser


def settle(page):
    """Wait until the playground shows the result of its last change."""
    expect(page.locator("#playground-view")).to_have_attribute("aria-busy", "false")


def figure(scope, label):
    """The number that is shown under `label`."""
    return scope.locator(f"dt:text-is('{label}') + dd").filter(visible=True)


def percentage(scope, label):
    return float(figure(scope, label).inner_text().rstrip("%"))


def copied_command(page):
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    return page.evaluate("navigator.clipboard.readText()")


def train_on(page, file, target, name, tune=False):
    """Go through the first two steps of "Your data", up to pressing Train."""
    page.locator("#training-file").set_input_files(file)
    page.get_by_role("combobox", name="Target").select_option(target)
    page.get_by_label("Model name").fill(name)
    page.get_by_label("Tune the parameters").set_checked(tune)
    page.get_by_role("button", name="Train", exact=True).click()
