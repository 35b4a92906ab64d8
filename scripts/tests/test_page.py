"""The page in Chromium, and its server."""

import http.client
import json
import re
import shutil
from urllib.parse import urlsplit

import pytest
from conftest import TINY
from playwright.sync_api import expect, sync_playwright

HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture
def address(hexzero):
    return hexzero.start("serve --port 0 --game hex:5 --threads 1").stdout.readline().strip()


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


def test_a_run_shows_its_curves_and_games(hexzero, page):
    hexzero.run(f"train hex:4 --run r --steps 100 {TINY}")
    page.goto(hexzero.start("serve --port 0 --run r").stdout.readline().strip() + "#run")
    expect(page.locator("#run-status")).to_contain_text("100 steps")
    expect(page.locator("#policy-loss polyline").first).to_have_attribute("points", re.compile(" "))
    page.locator("#recent button").first.click()
    expect(page.locator("#players")).to_contain_text("hex:4")


def request(address, path, body=None, **headers):
    connection = http.client.HTTPConnection(urlsplit(address).netloc, timeout=120)
    headers["Content-Type"] = "application/json"
    connection.request("POST" if body else "GET", path, body and json.dumps(body), headers)
    response = connection.getresponse()
    return response.status, response.read().decode()


def test_the_server_refuses_other_sites_reads_no_file_and_bounds_its_work(address, tmp_path):
    assert urlsplit(address).hostname == "127.0.0.1"
    question = {"game": "hex:13", "record": "a1", "visits": 10**15}
    assert request(address, "/", Host="elsewhere.test")[0] == 403
    assert request(address, "/api/move", question, Origin="http://elsewhere.test")[0] == 403
    assert request(address, "/api/about", **{"Sec-Fetch-Site": "cross-site"})[0] == 403
    (tmp_path / "game.sgf").write_text("(;GM[11];B[a1])")
    assert request(address, "/game.sgf")[0] == 404
    assert request(address, "/api/position", {"record": str(tmp_path / "game.sgf")})[0] == 400
    assert request(address, "/api/position", {"record": " " * 1_000_000})[0] == 413
    assert request(address, "/api/move", question, Origin=address.rstrip("/"))[0] == 200
