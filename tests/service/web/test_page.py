from playwright.sync_api import expect

from tests.service.example_files import WINE
from tests.service.web.browser import PHONE, copied_command, percentage, settle, train_on

KEY = "a-key-for-the-page-test"


def test_the_page_is_served_with_a_policy_that_allows_only_its_own_scripts(server):
    policy = server.client.get("/").headers["content-security-policy"]
    assert "default-src 'self';" in policy
    assert "script-src" not in policy
    assert "/" not in server.client.get("/openapi.json").json()["paths"]


def test_files_outside_the_page_are_not_served(server):
    assert server.client.get("/static/main.js").status_code == 200
    assert server.client.get("/static/%2E%2E/__init__.py").status_code == 404


def test_the_key_is_asked_for_once_and_never_shown(visit, start_server):
    page = visit(start_server(env={"MERCER_API_KEY": KEY}), "/")
    page.get_by_role("textbox", name="API key").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_text("The server refused that key.")).to_be_visible()
    page.get_by_role("textbox", name="API key").fill(KEY)
    page.keyboard.press("Enter")
    settle(page)
    assert percentage(page, "Training accuracy") > 97
    command = copied_command(page)
    assert "Bearer $MERCER_API_KEY" in command
    assert KEY not in command

    page.get_by_role("link", name="Models").press("Enter")
    page.reload()
    expect(page.get_by_text("No models yet")).to_be_visible()


def test_a_chart_made_while_its_view_is_hidden_fits_a_phone(visit, server):
    page = visit(server, "/#data", PHONE)
    page.route("**/train", lambda sent: (page.evaluate("location.hash = ''"), sent.continue_()))
    train_on(page, WINE, "cultivar", "page-hidden", tune=True)
    expect(page.locator("#trained-card .plot")).to_be_attached()
    page.get_by_role("link", name="Your data").click()
    expect(page.locator("#trained-card .heatmaplayer image")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_every_view_fits_a_phone(visit, server):
    page = visit(server, "/", PHONE)
    width = "document.documentElement.scrollWidth"
    settle(page)
    assert page.evaluate(width) == PHONE["width"]

    page.get_by_role("link", name="Your data").click()
    train_on(page, WINE, "cultivar", "page-phone")
    expect(page.locator("#training-result")).to_be_visible()
    assert page.evaluate(width) == PHONE["width"]

    page.get_by_role("link", name="Models").click()
    expect(page.locator("#model-card article")).to_be_visible()
    assert page.evaluate(width) == PHONE["width"]
