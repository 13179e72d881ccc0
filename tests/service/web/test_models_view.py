import pytest
from playwright.sync_api import expect

from tests.service.web.browser import copied_command


@pytest.fixture
def name(server, request):
    """A model of this test's own, with two versions."""
    name = request.node.name[-40:].strip("_")
    for kernel in ("linear", "rbf"):
        server.train(name=name, X=[[0], [1], [2], [3]], y=[0, 0, 1, 1], kernel=kernel)
    return name


@pytest.fixture
def page(visit, server, name):
    return visit(server, f"/#models/{name}")


def press(page, button):
    page.get_by_role("button", name=button).press("Enter")


def confirm(page, answer="Delete"):
    page.get_by_role("dialog").get_by_role("button", name=answer).click()


def test_each_version_has_its_card(page, name):
    expect(page.locator("#model-card")).to_contain_text(f"{name}@2")
    press(page, "Card of version 1")
    expect(page.locator("#model-card")).to_contain_text(f"{name}@1")
    expect(page.locator("#model-card")).to_contain_text("linear")


def test_promoting_and_rolling_back_move_the_alias(page, server, name):
    for button, version in [("Promote version 2", 2), ("Roll back to version 1", 1)]:
        press(page, button)
        expect(page.locator("#models-status")).to_contain_text(f"is now version {version}")
        assert server.predict(f"{name}@production", [[0]])["version"] == version
    assert f"-X PUT {server.url}/models/{name}/aliases/production" in copied_command(page)


def test_a_promoted_version_is_deleted_only_once_its_alias_is_unset(page, server, name):
    press(page, "Promote version 1")
    expect(page.locator("#versions .badge")).to_have_text("production")
    press(page, "Delete version 1")
    confirm(page)
    expect(page.locator("#models-status .error")).to_contain_text("production")

    press(page, "Unset alias of version 1")
    expect(page.locator("#versions .badge")).to_have_count(0)
    press(page, "Delete version 1")
    confirm(page)
    expect(page.locator("#versions tbody tr")).to_have_count(1)
    assert server.client.get(f"/models/{name}@1").status_code == 404


def test_a_model_is_deleted_only_when_confirmed(page, server, name):
    press(page, "Delete model")
    confirm(page, "Keep it")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert server.client.get(f"/models/{name}").status_code == 200

    press(page, "Delete model")
    confirm(page)
    expect(page.locator("#models-status")).to_contain_text("Deleted")
    assert server.client.get(f"/models/{name}").status_code == 404
