"""The labelling page in a real browser, which is Chromium or Chrome on the PATH."""

import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from piles import TOPICS, labelling, save_photos, save_texts, saved_labels, settled, word_encoders  # noqa: F401
from servers import PATIENCE, eventually

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>'


@pytest.fixture(scope="module")
def browser():
    if not (program := next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)):
        pytest.skip("There is no browser.")
    expect.set_options(timeout=1000 * PATIENCE)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def opened(browser):
    """Opens the page on a pile. It must raise no error, and ask nothing of another address."""

    @contextmanager
    def on(inputs):
        errors, addresses = [], []
        with labelling(inputs) as client, browser.new_context() as context:
            settled(client)
            page = context.new_page()
            page.on("pageerror", lambda error: errors.append(error))
            page.on("console", lambda line: "Security Policy" in line.text and errors.append(line.text))
            page.on("request", lambda request: addresses.append(request.url))
            page.goto(str(client.base_url))
            expect(page.locator(".choice").first).to_be_visible()
            yield page, client
        assert not errors and all(address.startswith(str(client.base_url)) for address in addresses)

    return on


def shown(page):
    return page.inner_text("#stage")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def expect_labels(page, labels):
    eventually(lambda: page.wait_for_timeout(10) or saved_labels() == labels)


def test_one_key_accepts_corrects_skips_or_undoes(opened):
    save_texts()
    with opened("texts.csv") as (page, _):
        labels = {}
        for key, rank in (("Enter", 0), ("2", 1)):
            labels[shown(page)] = page.locator(".choice span").nth(rank).inner_text()
            press(page, key)
        last = shown(page)
        press(page, "w")
        expect_labels(page, labels | {last: "wifi"})
        skipped = shown(page)
        press(page, "ArrowRight")
        expect(page.locator("#unskip")).to_have_text("Bring back 1 skipped")
        assert len({*labels, last, skipped, shown(page)}) == 5
        press(page, "ArrowLeft")
        assert shown(page) == skipped
        press(page, "Control+z")
        assert shown(page) == last
        expect_labels(page, labels)

        page.keyboard.down("i"), page.keyboard.down("i"), page.keyboard.up("i")  # held down
        expect_labels(page, labels := labels | {last: "invoice"})

        # With the server out of reach, labels wait in the page, and it says so.
        page.route("**/api/**", lambda route: route.abort())
        for _ in range(2):
            labels[shown(page)] = "parcel"
            press(page, "p")
        expect(page.locator("#saved")).to_have_text("2 not saved")
        page.unroute("**/api/**")
        expect_labels(page, labels)
        expect(page.locator("#trouble")).to_be_hidden()

        labels[shown(page)] = "wifi"
        press(page, "w")
        page.close()
        eventually(lambda: saved_labels() == labels)


def test_a_grid_confirms_a_class_and_a_suspect_is_corrected(opened):
    save_photos(each=10)
    known = ["red 0", "green 1", "blue 2", "red 3", "green 4", "blue 5", "green 7", "blue 8"]
    labels = {f"photos/{name}.png": name.split()[0] for name in known}
    Path("labels.csv").write_text("\n".join(["path,label", *map(",".join, labels.items())]))
    with opened("photos") as (page, client):
        page.wait_for_function("() => document.querySelector('#stage img').naturalWidth > 0")
        press(page, "Shift+R")
        expect(page.locator(".tile")).to_have_count(8)
        unticked, wrong, *ticked = (tile.get_attribute("title") for tile in page.locator(".tile").all())
        press(page, "Space", "ArrowRight", "b")
        expect(page.locator("#confirm span")).to_have_text("Confirm 6 as red")
        press(page, "Enter")
        labels |= {f"photos/{name}": "red" for name in ticked}
        expect_labels(page, labels | {f"photos/{wrong}": "blue"})
        press(page, "Escape")
        assert shown(page) == unticked

        settled(client)
        expect(page.locator("#doubts")).to_have_text("1")
        expect(page.locator("#accuracy")).to_contain_text("%")
        expect(page.locator("#classes .class").first).to_contain_text("%")
        press(page, "!")
        assert shown(page) == wrong and "keep" in page.locator(".choice").first.inner_text()
        expect(page.locator(".choice").nth(1)).to_have_text("2redlikelier")
        press(page, "2")
        expect_labels(page, labels | {f"photos/{wrong}": "red"})
        page.click("#classes .class")
        page.click("#show-labelled")
        expect(page.locator(".tile")).to_have_count(9)


def test_classes_change_on_the_page_and_text_stays_text(opened):
    save_texts(0, [f"{MARKUP} {number}" for number in range(3)])
    with opened("texts.csv") as (page, _):
        first, names = shown(page), page.locator("#classes span")
        assert first.startswith(MARKUP)
        press(page, "/")
        page.keyboard.type("<b>new</b>")
        press(page, "Enter")
        expect_labels(page, {first: "<b>new</b>"})

        press(page, "+")
        page.fill("[name=title]", "WiFi")
        press(page, "Enter")
        expect(page.locator("#editor .error")).to_contain_text("'wifi' already")
        page.fill("[name=title]", "login")
        press(page, "Enter")
        expect(names).to_have_text([*TOPICS, "<b>new</b>", "login"])
        expect(page.locator(".choice")).to_have_count(5)

        names.nth(3).click()
        press(page, "=")
        page.fill("[name=title]", MARKUP)
        page.fill("[name=description]", MARKUP)
        press(page, "Enter")
        expect(page.locator("#many h1")).to_have_text(MARKUP)
        expect(page.locator("#many header p")).to_have_text(MARKUP)
        expect_labels(page, {first: MARKUP})
        press(page, "Backspace")
        expect_labels(page, {})
        assert shown(page) == first and not page.locator("main img, main b, nav img, nav b").count()
