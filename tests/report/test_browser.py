"""The report as a reader meets it, in headless Chromium."""

import shutil

import pytest

from tercet.report import notebook_html

playwright = pytest.importorskip("playwright.sync_api")

NO_BACKGROUND_TRAFFIC = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if chromium is None:
        pytest.skip("chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=NO_BACKGROUND_TRAFFIC)
        yield browser
        browser.close()


@pytest.fixture(scope="module")
def reports(browser, iris, hostile, markup, tmp_path_factory):
    paths = {name: tmp_path_factory.mktemp(name) / "report.html" for name in ("iris", "hostile")}
    iris.report(paths["iris"], command="tercet compare " + "x" * 300)
    hostile.report(paths["hostile"], "zh", f"tercet compare '{markup}'")
    return paths


@pytest.fixture
def open_file(browser):
    """Opens a file, and afterwards requires that it made no request, complaint or dialog."""
    context, events = browser.new_context(offline=True), []

    def opened(path):
        page = context.new_page()
        page.on("request", lambda request: request.url == path.as_uri() or events.append(request))
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: events.append(what))
        page.goto(path.as_uri())
        return page

    yield opened
    context.close()
    assert events == []


def unfold(page):
    page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")


def test_branches_fold_and_unfold(reports, open_file):
    page = open_file(reports["iris"])
    root = page.locator(".tercet-tree summary").first
    leaf = page.locator(".tercet-tree b", has_text="setosa")
    assert not root.is_visible()
    page.get_by_text("The tree and its rules").click()
    page.get_by_text("Explore the tree").click()
    assert leaf.is_visible()
    root.click()
    assert root.is_visible() and not leaf.is_visible()
    root.click()
    assert leaf.is_visible()


def test_markup_stays_text(reports, markup, open_file):
    page = open_file(reports["hostile"])
    unfold(page)
    assert page.locator("img, script, [onerror]").count() == 0
    for place in ("h1", "#data", "#classes", "#importances", ".rules", "#regions", "#command"):
        assert markup[:50] in page.locator(place).first.inner_text(), place
    assert "含糖率" in page.locator("#regions").inner_text()


def test_nothing_is_wider_than_the_window(reports, open_file):
    for path in reports.values():
        page = open_file(path)
        unfold(page)
        for width in (360, 700, 1100):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            assert page.locator(".drawing:visible").count() == 1


def test_a_scorecards_classes_leave_room_for_its_lines_on_a_phone(reports, open_file):
    page = open_file(reports["iris"])
    unfold(page)
    page.set_viewport_size({"width": 320, "height": 800})
    assert page.locator("#scorecard td").first.bounding_box()["width"] > 100


def test_notebook_display_leaves_the_notebook_alone(hostile, open_file, tmp_path):
    notebook = "<!DOCTYPE html><meta charset=utf-8><p class=caption>a<table><tr><td class=number>b"
    notebook += "</table><div class=scroll><span class=badge>c</span></div><output>{}</output>"
    styles = """() => [...document.querySelectorAll('body, body :not(output, output *)')].map(
        element => ['color', 'font', 'padding', 'margin', 'border', 'background', 'overflow'].map(
            name => getComputedStyle(element).getPropertyValue(name)))"""
    seen = []
    for fragment in ("", notebook_html(hostile)):
        (tmp_path / "notebook.html").write_text(notebook.format(fragment), "utf-8")
        page = open_file(tmp_path / "notebook.html")
        seen.append(page.evaluate(styles))
    assert seen[0] == seen[1]
    assert page.locator(".board tbody tr").count() == len(hostile.standings)
