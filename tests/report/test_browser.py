import os
import shutil

import pytest

RANKED = ".tall table"


@pytest.fixture(scope="module")
def opened(report):
    """The report in a browser, and the addresses that it asked for."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page, requests = browser.new_page(offline=True), []
        page.on("request", lambda request: requests.append(request.url))
        # The page's own policy would block a request before it was seen, and say so here.
        page.on("console", lambda message: requests.append(message.text))
        page.goto((report / "report.html").as_uri())
        yield page, requests
        browser.close()


def column(page, heading):
    position = page.locator(f"{RANKED} th").all_text_contents().index(heading)
    return page.locator(f"{RANKED} td:nth-child({position + 1})").all_text_contents()


def test_the_page_asks_for_nothing_and_shows_every_image(opened, report):
    page, requests = opened
    assert [url for url in requests if not url.startswith("data:")] == [(report / "report.html").as_uri()]
    widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
    assert len(widths) > 50
    assert all(widths)


def test_a_click_sorts_by_number_and_another_reverses(opened):
    page, _ = opened
    pairs = set(zip(column(page, "Compound"), column(page, "Hits"), strict=True))
    hits = sorted(map(int, column(page, "Hits")))
    assert hits != sorted(hits, key=str)
    for expected in (hits, hits[::-1]):
        page.locator(RANKED).get_by_role("button", name="Hits").click()
        assert list(map(int, column(page, "Hits"))) == expected
    assert set(zip(column(page, "Compound"), column(page, "Hits"), strict=True)) == pairs


def test_a_name_that_is_markup_stays_text(opened, markup):
    page, _ = opened
    assert markup in column(page, "Compound")
    assert page.evaluate("window.broken") is None


def test_the_page_fits_a_phone(opened):
    page, _ = opened
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
