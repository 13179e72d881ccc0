import json
import subprocess

import pytest
from playwright.sync_api import expect

from tests.service.web.browser import copied_command, figure, percentage, settle


@pytest.fixture
def page(visit, server):
    page = visit(server, "/")
    settle(page)
    return page


def choose(page, name):
    page.get_by_role("radio", name=name).check()
    settle(page)


def slide(page, slider, position):
    page.locator(slider).fill(position)
    settle(page)


def pixels(page, canvas):
    return page.locator(canvas).evaluate("canvas => canvas.toDataURL()")


def test_a_line_fails_on_the_circles_where_curved_kernels_succeed(page):
    assert percentage(page, "Held-out accuracy") > 97
    curved = pixels(page, "#boundary")
    choose(page, "Linear")
    assert percentage(page, "Held-out accuracy") < 70
    assert pixels(page, "#boundary") != curved
    choose(page, "Polynomial")
    assert percentage(page, "Held-out accuracy") > 97


def test_each_shape_is_learnt_and_leaves_no_model_or_job(page, server):
    def totals():
        return [server.client.get(path).json()["total"] for path in ("/models", "/jobs")]

    before = totals()
    slide(page, "#penalty", "2")
    for shape in ("Moons", "XOR", "Spirals"):
        choose(page, shape)
        assert percentage(page, "Held-out accuracy") > 90
    assert totals() == before


def test_a_narrow_kernel_overfits_in_plain_sight(page):
    slide(page, "#noise", "0.3")
    slide(page, "#sigma", "-1.5")
    assert percentage(page, "Training accuracy") > percentage(page, "Held-out accuracy") + 15


def test_the_gram_matrix_follows_the_kernel_with_its_verdict(page):
    expect(page.locator("#psd-verdict")).to_have_text("PSD")
    before = [pixels(page, "#gram"), pixels(page, "#spectrum")]
    choose(page, "Sigmoid")
    expect(page.locator("#psd-verdict")).to_have_text("Not PSD")
    assert pixels(page, "#gram") not in before
    assert pixels(page, "#spectrum") not in before
    choose(page, "Linear")
    expect(page.locator("#psd-detail")).to_contain_text("Rank 2 of 300")


def test_a_plane_separates_the_lifted_circles_in_a_view_that_turns(page):
    expect(page.locator("#lift-detail")).to_contain_text("a flat plane separates")
    views = [pixels(page, "#lift")]
    page.locator("#lift").press("ArrowRight")
    views.append(pixels(page, "#lift"))
    page.locator("#lift").drag_to(page.locator("#lift"), target_position={"x": 20, "y": 20})
    views.append(pixels(page, "#lift"))
    assert len(set(views)) == 3


def test_points_are_placed_by_pointer_and_by_keyboard(page):
    choose(page, "Place my own")
    page.locator("#boundary").click(position={"x": 60, "y": 60})
    settle(page)
    expect(page.locator("#playground-status")).to_contain_text("one point of each colour")

    page.get_by_role("radio", name="Blue").press("ArrowRight")
    for key in ("ArrowRight", "ArrowDown", "Enter"):
        page.locator("#boundary").press(key)
    settle(page)
    expect(figure(page, "Support vectors")).to_have_text("2")
    assert '[0.1,-0.1]],"y":[0,1]' in copied_command(page)

    page.get_by_role("button", name="Reset points").click()
    expect(figure(page, "Support vectors")).to_have_text("–")


def test_a_burst_of_changes_sends_only_the_first_and_the_last(page):
    penalties = []
    page.on("request", lambda request: penalties.append(request.post_data_json["C"]))
    page.locator("#penalty").evaluate(
        """slider => {
            for (slider.value of [-2, -1, 0, 1, 2]) {
                slider.dispatchEvent(new Event("input", {bubbles: true}));
            }
        }"""
    )
    settle(page)
    assert penalties == [0.01, 100]


def test_the_curl_command_gives_the_fit_that_is_shown(page):
    answer = subprocess.run(["sh", "-c", copied_command(page)], capture_output=True, check=True)
    expect(figure(page, "Support vectors")).to_have_text(
        str(json.loads(answer.stdout)["n_support"])
    )


def test_a_lost_connection_is_reported_until_it_returns(page):
    page.context.set_offline(True)
    choose(page, "Moons")
    expect(page.locator("#playground-status")).to_contain_text("did not reach the server")
    page.context.set_offline(False)
    slide(page, "#penalty", "1")
    expect(page.locator("#playground-status")).to_be_hidden()
    assert percentage(page, "Held-out accuracy") > 90
