import os
import shutil
import subprocess

import pandas as pd
import pytest

RANKED = "#table-top_compounds table"


@pytest.fixture(scope="module")
def opened(report):
    """The report in a browser, and the addresses that it asked for."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None or shutil.which("pdftotext") is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium or pdftotext is not on PATH")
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


def sort_by(page, table, heading):
    header = page.locator(f"{table} th").filter(has=page.get_by_role("button", name=heading, exact=True))
    before = header.get_attribute("aria-sort")
    header.get_by_role("button").click()
    page.wait_for_function("([cell, old]) => cell.ariaSort !== old", arg=[header.element_handle(), before])


def test_a_click_sorts_all_rows_by_number_and_another_reverses(opened, report):
    page, _ = opened
    table = pd.read_csv(report / "tables" / "top_compounds.csv")
    hits = sorted(table.n_active)
    assert len(column(page, "Hits")) == 50 < len(hits)
    assert hits != sorted(hits, key=str)
    for expected in (hits, hits[::-1]):
        sort_by(page, RANKED, "Hits")
        assert list(map(int, column(page, "Hits"))) == expected
        assert page.locator(f"{RANKED} tbody tr:visible").count() == 50
    assert dict(zip(column(page, "Rank"), column(page, "Hits"), strict=True)) == dict(
        table[["rank", "n_active"]].astype(str).to_numpy()
    )
    page.locator("#table-top_compounds").get_by_role("button", name="show all").click()
    page.locator(f"{RANKED} tbody tr").last.wait_for()
    assert page.locator(f"{RANKED} tbody tr:visible").count() == len(hits)


def test_a_table_is_downloaded_as_it_is_in_the_folder(opened, report):
    page, _ = opened
    with page.expect_download() as download:
        page.locator("#table-top_compounds").get_by_role("button", name="Download").click()
    pd.testing.assert_frame_equal(
        pd.read_csv(download.value.path()), pd.read_csv(report / "tables" / "top_compounds.csv")
    )


def test_search_finds_any_compound_by_id_or_smiles(opened, report, markup):
    page, _ = opened
    ranked = pd.read_csv(report / "ranked.csv")
    last, unusable = ranked.iloc[-1], ranked[ranked.smiles == "C1CC"].iloc[0]
    queries = {
        last.compound_id.upper(): f"{last.compound_id}: rank {len(ranked)},",
        "C1CC": f"{unusable.compound_id}: rank {unusable['rank']},",
        markup: f"{markup}: rank",
    }
    for query, expected in queries.items():
        page.get_by_label("Find a compound").fill(query)
        page.locator(".finder li:first-child", has_text=expected).wait_for(timeout=5000)
    page.get_by_label("Find a compound").fill("no such thing")
    page.get_by_text("0 found.").wait_for(timeout=5000)
    assert page.evaluate("window.broken") is None


def test_a_structure_enlarges(opened):
    page, _ = opened
    small = page.locator(f"{RANKED} img").first
    small.click()
    assert page.locator("dialog img").bounding_box()["width"] > 3 * small.bounding_box()["width"]
    page.keyboard.press("Escape")


def test_a_printed_table_has_its_headings_on_every_page(opened, tmp_path):
    page, _ = opened
    page.pdf(path=tmp_path / "report.pdf")
    text = subprocess.check_output(["pdftotext", "-raw", tmp_path / "report.pdf", "-"], text=True)
    pages = [each for each in text.split("\f") if each.count("its record ×") > 2]
    assert len(pages) > 2
    assert all("Observed" in each for each in pages)


def test_part_one_has_no_jargon_and_headings_are_words(opened):
    page, _ = opened
    first_part = page.locator("main").inner_text().split("For the statistician")[0]
    assert [
        term for term in ("BIC", "LOO", "AUC", "posterior", "jackknife", "log odds") if term in first_part
    ] == []
    assert "logP: how greasy" in page.locator("#findings").inner_text()
    assert [heading for heading in page.locator("th").all_text_contents() if "_" in heading] == []


def test_a_name_that_is_markup_stays_text(opened, markup):
    page, _ = opened
    assert markup in column(page, "Compound")
    assert page.evaluate("window.broken") is None


def test_the_page_fits_a_phone(opened):
    page, _ = opened
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    row = page.locator(f"{RANKED} tbody tr").first
    structure, score = (row.locator(part).bounding_box() for part in ("img", ".bounds"))
    assert structure["x"] + structure["width"] <= score["x"] < score["x"] + score["width"] <= 360
    # At 72 pixels to the inch, a label of 9 points is 9 pixels high.
    lead = page.locator("#figure-effects img")
    assert lead.bounding_box()["width"] >= 72 * lead.evaluate("image => image.naturalWidth") / 150
