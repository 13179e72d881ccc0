import csv
import json
import subprocess

import pytest
from playwright.sync_api import expect
from sklearn.datasets import load_diabetes

from tests.service.example_files import NEW_WINE, NEW_WINE_CULTIVARS, WINE, slow_to_tune, write_csv
from tests.service.harness import eventually
from tests.service.web.browser import copied_command, percentage, train_on

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def page(visit, server):
    return visit(server, "/#data")


def drop(page, zone, file):
    """Drag a file in from outside the browser."""
    page.locator(zone).scroll_into_view_if_needed()
    box = page.locator(zone).bounding_box()
    data = {"items": [], "files": [str(file)], "dragOperationsMask": 1}
    browser = page.context.new_cdp_session(page)
    for step in ("dragEnter", "dragOver", "drop"):
        event = {"type": step, "x": box["x"] + 20, "y": box["y"] + 20, "data": data}
        browser.send("Input.dispatchDragEvent", event)


def test_a_file_becomes_a_tuned_model_and_downloaded_predictions(page, server):
    train_on(page, WINE, "cultivar", "page-wine", tune=True)
    expect(page.locator("#trained-card .heatmaplayer image")).to_be_visible()
    assert percentage(page, "Held-out accuracy") > 95
    matrix = server.client.get("/models/page-wine").json()["metrics"]["cv"]["confusion_matrix"]
    expect(page.locator(".confusion td")).to_have_text([str(n) for row in matrix for n in row])

    drop(page, "#prediction-file", NEW_WINE)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the predictions").click()
    assert download.value.suggested_filename == "new-wine-predictions.csv"
    rows = csv.DictReader(download.value.path().read_text().splitlines())
    assert [row["prediction"] for row in rows] == NEW_WINE_CULTIVARS


def test_each_regression_shows_a_residual_for_each_row(page, tmp_path):
    diabetes = load_diabetes(as_frame=True).frame
    diabetes.to_parquet(tmp_path / "diabetes.parquet")
    for version in (1, 2):  # The first waits for the plotting script, and the second does not.
        train_on(page, tmp_path / "diabetes.parquet", "target", "page-diabetes")
        expect(page.locator("#trained-card .title")).to_have_text(f"page-diabetes@{version}")
        expect(page.locator("#trained-card .scatterlayer .point")).to_have_count(len(diabetes))


def test_an_unticked_column_is_left_out(page, server):
    page.locator("#training-file").set_input_files(WINE)
    page.get_by_role("checkbox", name="proline").uncheck()
    page.get_by_label("Model name").fill("page-unticked")
    page.keyboard.press("Enter")
    expect(page.locator("#training-result")).to_be_focused()
    assert server.client.get("/models/page-unticked").json()["n_features"] == 12


def test_cancel_stops_the_job_and_stores_nothing(page, server, tmp_path):
    train_on(page, slow_to_tune(tmp_path), "label", "page-cancelled", tune=True)
    expect(page.get_by_role("progressbar")).to_be_visible()
    expect(page.locator("#job")).to_contain_text("%")
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#training-status")).to_contain_text("Cancelled")
    eventually(lambda: server.client.get("/jobs").json()["jobs"][0]["state"] == "cancelled")
    assert server.client.get("/models/page-cancelled").status_code == 404


def test_the_servers_refusals_are_shown_at_their_step(page, tmp_path):
    (tmp_path / "broken.parquet").write_text("not a table")
    page.locator("#training-file").set_input_files(tmp_path / "broken.parquet")
    expect(page.locator("#table-status .error")).to_contain_text("Parquet")

    one_class = write_csv(tmp_path / "same.csv", ["x", "kind"], [[n, "a"] for n in range(10)])
    train_on(page, one_class, "kind", "page-refused")
    expect(page.locator("#training-status .error")).to_contain_text("class")

    train_on(page, WINE, "cultivar", "page-refused")
    expect(page.locator("#prediction-step")).to_be_visible()
    page.locator("#prediction-file").set_input_files(one_class)
    expect(page.locator("#prediction-status .error")).to_contain_text("alcohol")


def test_markup_in_columns_classes_and_file_names_shows_as_text(page, tmp_path):
    column, target = f"{MARKUP} size", f"{MARKUP} kind"
    rows = [[n, MARKUP if n < 10 else "plain"] for n in range(20)]
    file = write_csv(tmp_path / f"{MARKUP}.csv", [column, target], rows)
    train_on(page, file, target, "page-markup", tune=True)
    expect(page.locator("#table-preview th")).to_have_text([column, target])
    expect(page.locator(".confusion tbody th")).to_have_text([MARKUP, "plain"])
    page.locator("#prediction-file").set_input_files(file)
    expect(page.locator("#predictions")).to_contain_text(MARKUP)

    page.evaluate("location.hash = 'models/page-markup'")
    expect(page.locator("#model-card .confusion tbody th")).to_have_text([MARKUP, "plain"])
    expect(page.locator("#model-card").get_by_text(column)).to_be_attached()
    expect(page.locator("main img")).to_have_count(0)


def test_the_curl_command_survives_quotes_and_shell_syntax(page, server, tmp_path):
    target = "@it's; $(echo kind)"
    rows = [[n, "low" if n < 10 else "high"] for n in range(20)]
    file = write_csv(tmp_path / "Q1; o'clock, $HOME.csv", ["size", target], rows)
    train_on(page, file, target, "page-quoted")
    expect(page.locator("#training-result")).to_be_visible()

    answer = subprocess.check_output(["sh", "-c", copied_command(page)], cwd=tmp_path)
    address = f"/jobs/{json.loads(answer)['id']}"
    card = eventually(lambda: server.client.get(address).json().get("model"))
    assert (card["version"], card["target"]) == (2, target)
