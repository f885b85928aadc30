"""The HTML page, in headless Chromium, and the preview pictures."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from ground import real, scatter, write, write_table
from matplotlib.image import imread
from playwright.sync_api import sync_playwright

NAME = "<img src=x onerror=document.title=1> $a_{b$"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def opened(browser):
    page, faults, fetched = browser.new_page(), [], []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: fetched.append(request.url))

    def show(path):
        page.goto(Path(path).resolve().as_uri())
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 10)")
        return page

    yield show
    assert not faults
    assert len([url for url in fetched if not url.startswith("data:")]) == 1


@pytest.mark.needs("chromium")
def test_the_table_sorts_and_the_slider_slides(cli, opened):
    verdict = cli("compare", write("in.tif", real()), "--report", "out.html").out.splitlines()[-2]
    page = opened("out.html")
    assert page.locator("h1 + p").inner_text() == verdict
    headings = {
        "Hillshades",
        "Error maps",
        "Contours",
        "Profiles",
        "Semivariogram",
        "How it was made",
    }
    assert headings <= set(page.locator("h2").all_inner_texts())

    table = page.locator("table").first
    for column, order in (("method", "bgk"), ("rmse", "gkb"), ("rmse", "bkg")):
        table.get_by_role("button", name=column).first.click()
        assert (
            "".join(text[0] for text in table.locator("td:first-child").all_inner_texts()) == order
        )

    stack, views = page.locator(".stack"), []
    for cut in ("0", "100"):
        page.locator("input[type=range]").fill(cut)
        views.append(stack.screenshot())
    page.locator("select").first.select_option("truth")
    assert len({*views, stack.screenshot()}) == 3


@pytest.mark.needs("chromium")
def test_file_and_column_names_stay_text(cli, opened):
    points, grid = scatter()
    write_table(f"{NAME}.csv", points.x, points.y, points.z, header="x,y,<b>level</b>")
    write("dem.tif", real(*grid.shape))
    cli(
        "evaluate",
        "dem.tif",
        "--truth",
        Path(f"{NAME}.csv").resolve(),
        "--z",
        3,
        "--dem-z-unit",
        "$<i>{$",
        "--report",
        "out.html",
    )
    page = opened("out.html")
    assert page.title() == f"Accuracy of dem.tif against {NAME}.csv"
    assert "<b>level</b>" in page.inner_text("body")
    assert page.locator("b, i, img[src=x]").count() == 0
    assert str(Path.cwd()) not in page.content()


def test_a_report_is_not_replaced_unasked(cli, refused):
    words = (
        "evaluate",
        write("a.tif", real() + 1),
        "--truth",
        write("b.tif", real()),
        "--report",
        "out.html",
    )
    cli(*words)
    assert "--overwrite" in refused(*words)


@pytest.mark.parametrize("job", ["upscale in.tif", "fill in.tif", "grid in.csv"])
def test_a_preview_shows_the_input_and_the_output(cli, refused, job):
    heights, (points, _) = real(100, 100), scatter()
    heights[40:50, 40:55] = np.nan
    write("in.tif", heights), write_table("in.csv", points.x, points.y, points.z)
    assert ".png" in refused(*job.split(), "out.tif", "--preview", "view.jpg")
    cli(*job.split(), "out.tif", "--preview", "view.png")
    for half in np.array_split(imread("view.png")[..., 0], 2, axis=1):
        assert len(np.unique(half)) > 50
