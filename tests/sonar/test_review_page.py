"""The page, driven in a browser as a reviewer would, through to the files."""

import re
import shutil
from pathlib import Path

import gpxpy
import pytest
from browser import find_chromium
from playwright.sync_api import expect, sync_playwright
from review_support import saved_decisions, the_same_ground_again, two_targets
from sonar_support import GEOD, TARGET, rows_of, surveyed, with_model

from mmseg_marine.sonar.review.job import reviewing

NOTE = "<img src=x onerror=alert(1)> =1+1 é"
PATIENCE_MS = 30000


@pytest.fixture(scope="module")
def browser():
    chromium = find_chromium()
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture(scope="module")
def original(browser, tmp_path_factory):
    root = tmp_path_factory.mktemp("page")
    surveyed(root / "out", two_targets(root / "<i>line.xtf"), the_same_ground_again(root / "again.xtf"))
    return root / "out"


@pytest.fixture
def out(original, tmp_path):
    return shutil.copytree(original, tmp_path / "out")


@pytest.fixture
def open_tab(browser, out):
    """Also checks that no page has an error, or asks any other server for anything."""
    pages, faults = [], []

    def opened(width=1366, height=768, **options):
        pages.append(page := browser.new_page(viewport=dict(width=width, height=height), **options))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: request.url.startswith((review.url, "data:")) or faults.append(request.url))
        page.goto(review.url)
        expect(page.locator("body")).to_have_class("ready")
        return page

    with with_model(), reviewing(out) as review:
        yield opened
        for page in pages:
            page.close()
    assert not faults


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def wait_for_files(page):
    expect(page.locator("#saving")).to_have_text("Saved, files are up to date")


def show_first_target(page):
    """Returns what gives the place on the screen of so many metres right of its middle, and up from it."""
    page.locator("#list li", has_text="10 m").click()
    page.locator("#sightings figure", has_text="<i>line.xtf").click()
    expect(page.locator("#line option:checked")).to_have_text("<i>line.xtf")
    box = page.locator("#waterfall").bounding_box()
    middle = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(*middle)
    expect(page.locator("#waterfall-cursor")).to_contain_text(re.compile(r"ping 112[3-6] · 22\.\d m to port"))
    pixels_in_metre = 4 / 0.15  # A contact of 10 m is shown at four times the size that was searched.
    return lambda right, up: (middle[0] + right * pixels_in_metre, middle[1] - up * pixels_in_metre)


def test_the_keyboard_alone_takes_a_review_through_to_the_files(open_tab, out):
    page = open_tab()
    expect(page.locator("#sightings img")).to_have_count(2)
    press(page, "1", "n")
    page.keyboard.type(NOTE)
    press(page, "Enter", "a", "a", "z")
    expect(page.locator("#tally")).to_have_text("1 unreviewed · 1 accepted · 0 rejected")
    press(page, "3", "r")
    expect(page.locator("#list li").first).to_contain_text(NOTE)
    wait_for_files(page)
    rows = [(row["id"], row["review"], row["kind"], row["note"]) for row in rows_of(out / "contacts.csv")]
    assert rows == [("1", "accepted", "wreck", NOTE), ("2", "rejected", "rock", "")]
    with page.expect_download() as download:
        page.click("text=GPX")
    assert [point.name for point in gpxpy.parse(Path(download.value.path()).read_text("utf-8")).waypoints] == [
        "Contact 1"
    ]
    with page.expect_popup() as report:
        page.click("text=Report")
    expect(report.value.locator("dd", has_text=NOTE)).to_be_visible()
    assert page.locator("main i, #list img").count() == 0

    page.select_option("#filter", "accepted")
    page.locator("#list li").first.click()
    expect(page.locator("#list li")).to_have_count(1)
    page.reload()
    expect(page.locator("#note")).to_have_value(NOTE)


def test_measuring_and_drawing(open_tab, out):
    page = open_tab()
    at = show_first_target(page)
    expect(page.locator("#plan .ghost")).to_be_visible()
    latitude, longitude = map(float, re.findall(r"[\d.]+(?=°)", page.inner_text("#waterfall-cursor")))
    assert GEOD.inv(longitude, latitude, *TARGET)[2] < 1.2  # The cursor is on the seabed, and the target 2 m above it.

    # The target is drawn from 20.7 to 24 m to port, and its shadow ends at 30.9 m.
    for key, points, result in (
        ("l", [(0, -5), (0, 5)], r"length: (9\.9|10\.[01]) m"),
        ("h", [(-1.65, 0), (-8.55, 0)], r"height: (1\.9|2\.[01]) m"),
    ):
        press(page, key)
        for point in points:
            page.mouse.click(*at(*point))
        expect(page.locator("#tool-text")).to_contain_text(re.compile(result))
    press(page, "Enter")
    expect(page.locator("#note")).to_have_value(re.compile("Measured height"))

    for key, left in (("c", -2), ("d", 4)):
        press(page, key)
        for point in ((left, -8), (left + 4, -8), (left + 4, 8), (left, 8)):
            page.mouse.click(*at(*point))
        press(page, "Enter")
    press(page, "2")  # Before the server has answered.
    expect(page.locator("#title")).to_have_text("Contact 3")
    wait_for_files(page)
    drawn = [row for row in rows_of(out / "contacts.csv") if row["outlined_by"] == "reviewer"]
    assert [float(row["length_m"]) for row in drawn] == pytest.approx([16, 16], abs=0.4)
    assert (drawn[0]["kind"], drawn[1]["kind"], drawn[1]["review"], drawn[1]["confidence"]) == (
        "",
        "debris",
        "accepted",
        "",
    )
    press(page, "z", "z")
    expect(page.locator("#list li")).to_have_count(2)
    press(page, "Shift+Z")
    expect(page.locator("#list li")).to_have_count(3)


def test_two_tabs_keep_each_others_work(open_tab, out):
    one, other = open_tab(), open_tab()
    other.route("**/status*", lambda route: route.abort())  # So that it has not heard of the first tab's work.
    for page, words in ((one, "bow is broken"), (other, "net on the mast")):
        press(page, "n")
        page.keyboard.type(words)
        press(page, "Enter")
        expect(page.locator("#undo")).to_be_enabled()
        expect(page.locator("#saving")).not_to_have_text("Saving…")
    expect(one.locator("#note")).to_have_value("bow is broken\nnet on the mast")
    press(one, "a")
    wait_for_files(one)
    press(other, "r")
    expect(other.locator("#failure")).to_contain_text("changed in another tab")
    press(other, "r")
    expect(one.locator("#tally")).to_have_text("0 unreviewed · 1 accepted · 1 rejected")
    assert [decision["verdict"] for decision in saved_decisions(out)] == ["accepted", "rejected"]


def test_a_tablet_shows_every_part_and_takes_taps(open_tab, out):
    page = open_tab(820, 1180, has_touch=True, is_mobile=True)
    for part in ("#plan", "#waterfall", "#list", "#sightings", "#note"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    with page.expect_response(lambda response: "waterfall.png" in response.url and "view=raw" in response.url) as tile:
        page.tap("#raw")
    assert tile.value.ok
    page.tap("#reject")
    press(page, "Space")
    wait_for_files(page)
    assert [row["review"] for row in rows_of(out / "contacts.csv")] == ["rejected", "unreviewed"]
