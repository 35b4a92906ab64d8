"""The page in Chromium."""

import json
import re
import shutil
from urllib.parse import urlsplit

import pytest
from conftest import TINY
from playwright.sync_api import expect, sync_playwright

HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture
def page():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        problems, requests = [], []
        page.on("pageerror", problems.append)
        page.on("dialog", problems.append)
        page.on("request", lambda request: requests.append(urlsplit(request.url)))
        yield page
        assert not problems
        assert {url.hostname for url in requests if url.scheme.startswith("http")} == {"127.0.0.1"}


def new_game(page, game, side="black"):
    kind, size = game.split(":")
    expect(page.locator("#status")).not_to_be_empty()
    page.select_option("#kind", kind)
    page.fill("#size", size)
    page.select_option("#side", side)
    page.select_option("#level", "16")
    with page.expect_response("**/api/position"):
        page.click("text=New game")


def settled(page):
    """Waits for the person's turn or the end, and says whether it is the end."""
    page.wait_for_function(
        "() => document.querySelector('.open')"
        " || /win|draw/.test(document.getElementById('status').textContent)"
    )
    return page.locator(".open").count() == 0


@pytest.mark.parametrize("game", ["hex:5", "y:6", "cylinder:4x4", "projective:3", "t-rex:3"])
def test_a_whole_game_is_played_saved_and_reviewed(hexzero, address, page, game):
    page.goto(address)
    new_game(page, game)
    while not settled(page):
        page.locator("#play-board .cell:not(.black, .white, .echo)").first.click()
    with page.expect_download() as saved:
        page.click("#save")
    review = json.loads(hexzero.run(f"analyze {saved.value.path()} --visits 1 --json"))
    assert review["game"] == game
    assert review["winner"] in page.inner_text("#status").lower()
    assert [move["move"] for move in review["moves"]] == page.inner_text("#moves").split()
    page.click("#to-review")
    expect(page.locator("#move-list button")).to_have_count(len(review["moves"]))


def test_a_board_that_the_net_has_not_trained_on_is_named(address, page):
    page.goto(address)
    new_game(page, "hex:23", side="both")
    expect(page.locator("#caveat")).to_contain_text("hex:23 is outside the sizes")
    new_game(page, "hex:9", side="both")
    expect(page.locator("#caveat")).to_be_empty()


def test_the_keyboard_plays_swaps_undoes_and_shows_the_overlays(address, page):
    page.goto(address)
    new_game(page, "hex:5", side="both")
    expect(page.locator("#status")).to_have_text("Black to move.")
    page.focus("#play-board")
    for keys, moves in [("ArrowUp Enter", "c2"), ("s", "c2 swap-pieces"), ("u", "c2")]:
        for key in keys.split():
            page.keyboard.press(key)
        expect(page.locator("#moves")).to_have_text(moves)
    page.keyboard.press("o")
    expect(page.locator("#chance")).to_contain_text("The best move is")
    page.keyboard.press("o")
    expect(page.locator("#play-board .best")).to_have_count(1)
    page.reload()
    expect(page.locator("#moves")).to_have_text("c2")


def test_a_record_is_reviewed_on_a_phone_and_its_text_stays_text(address, page, tmp_path):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(f"{address}#review")
    record = tmp_path / "game.sgf"
    record.write_text(f"(;GM[11]SZ[5]PB[{HOSTILE}];B[c3]C[{HOSTILE}];W[a1];B[b4])")
    page.set_input_files("#file", record)
    expect(page.locator("#players")).to_contain_text(HOSTILE)
    expect(page.locator("#review-board .black")).to_have_count(2)
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#comment")).to_have_text(HOSTILE)
    expect(page.locator("#review-board .white")).to_have_count(0)
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.fill("#record", "a1 a1")
    page.click("#start-review")
    expect(page.locator("#error")).to_contain_text("a1 is occupied")


def test_a_saved_review_keeps_the_record_and_an_empty_file_is_named(address, page, tmp_path):
    page.goto(f"{address}#review")
    record, saved = tmp_path / "game.sgf", []
    record.write_text("\ufeff\r\n")
    page.set_input_files("#file", record)
    expect(page.locator("#error")).to_have_text("The file is empty.")
    record.write_text("(;GM[11]SZ[3]DT[2020]RE[W+Time];B[b2](;W[a1])(;W[c3]C[side]))(;GM[11])")
    for _ in range(2):
        with page.expect_response("**/api/review"):
            page.set_input_files("#file", record)
        expect(page.locator("#start-review")).to_be_enabled()
        expect(page.locator("#record-notes")).to_contain_text("Only the first game")
        with page.expect_download() as download:
            page.click("#save-review")
        download.value.save_as(record)
        saved.append(record.read_text())
    assert "DT[2020]RE[W+Time]" in saved[1]
    assert saved[1].endswith("(;W[c3]C[side]))\n(;GM[11])\n")
    assert [text.count("Black wins") for text in saved] == [2, 2]


def test_a_run_shows_its_curves_and_games(hexzero, page):
    hexzero.run(f"train hex:4 --run r --steps 100 {TINY}")
    page.goto(hexzero.start("serve --port 0 --run r").stdout.readline().strip() + "#run")
    expect(page.locator("#run-status")).to_contain_text("100 steps")
    expect(page.locator("#policy-loss polyline").first).to_have_attribute("points", re.compile(" "))
    page.locator("#recent button").first.click()
    expect(page.locator("#players")).to_contain_text("hex:4")
