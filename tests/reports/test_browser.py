"""The HTML report in Chromium."""

import pymupdf
import pytest
from playwright.sync_api import expect

from assay.reports.export import write_report
from tests.support.browser import chromium

pytestmark = pytest.mark.slow
every_kind = pytest.mark.parametrize("kind", ["question", "claims", "draft"])

OPEN_ALL = "document.querySelectorAll('details').forEach(each => each.open = true)"
# WCAG's ratio, for each element that has text of its own, against the nearest background behind it.
CONTRASTS = """() => {
  const luminance = colour => colour.match(/[\\d.]+/g).slice(0, 3).map(c => c / 255)
    .map(c => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4)
    .reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0);
  const fill = e => getComputedStyle(e).backgroundColor;
  const behind = e => fill(e) === 'rgba(0, 0, 0, 0)' ? behind(e.parentElement) : fill(e);
  return [...document.body.querySelectorAll('*')]
    .filter(e => [...e.childNodes].some(node => node.nodeType === Node.TEXT_NODE && node.data.trim()))
    .map(e => [luminance(getComputedStyle(e).color) + 0.05, luminance(behind(e)) + 0.05])
    .map(pair => Math.max(...pair) / Math.min(...pair));
}"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a run's report, and holds it to making no request, dialog or breach of its own policy."""
    path, events, pages = tmp_path / "report.html", [], []

    def visit(run, **options):
        write_report(run, path)
        pages.append(page := browser.new_page(offline=True, **options))
        for name in ("request", "console", "dialog", "pageerror"):
            page.on(name, lambda event: events.append(getattr(event, "url", event)))
        page.goto(path.as_uri())
        return page

    yield visit
    for page in pages:
        page.close()
    assert set(events) == {path.as_uri()}


def test_a_sentence_opens_and_closes_by_keyboard_without_javascript(visit, runs):
    page = visit(runs.question(), java_script_enabled=False)
    quote = page.locator("mark").first
    expect(quote).to_be_hidden()
    page.keyboard.press("Tab")
    expect(page.locator("summary").first).to_have_css("outline-style", "solid")
    page.keyboard.press("Enter")
    expect(quote).to_be_visible()
    page.keyboard.press("Space")
    expect(quote).to_be_hidden()


def test_a_drafts_sentence_opens_by_keyboard_and_closing_it_returns_there(visit, runs):
    page = visit(runs.draft(), java_script_enabled=False)
    for _ in range(page.locator(".attention a").count() + 1):
        page.keyboard.press("Tab")
    expect(page.locator("#sentence-1")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#finding-1")).to_be_in_viewport()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#finding-1")).to_be_hidden()
    expect(page.locator("#sentence-1")).to_be_focused()


def test_the_sides_of_a_dispute_stand_together_or_on_a_phone_in_turn(visit, runs):
    page = visit(runs.question())
    for width, shared in ((1100, "y"), (360, "x")):
        page.set_viewport_size({"width": width, "height": 800})
        one, other = (side.bounding_box() for side in page.locator(".sides > div").all())
        assert one[shared] == other[shared]


def test_hostile_text_does_nothing_and_fits_a_phone(visit, hostile_run):
    page = visit(hostile_run, viewport={"width": 360, "height": 740})
    page.evaluate(OPEN_ALL)
    page.evaluate("location.hash = 'finding-1'")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator("script, img").count() == 0
    expect(page.locator("mark:visible").first).to_contain_text("<script>alert(1)</script>")


@every_kind
def test_all_text_has_enough_contrast_in_light_and_dark(visit, runs, kind):
    page, backgrounds = visit(getattr(runs, kind)()), set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        assert min(page.evaluate(CONTRASTS)) >= 4.5
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2


@every_kind
def test_it_prints_dark_on_white_with_everything_open(visit, runs, kind):
    page = visit(getattr(runs, kind)(), color_scheme="dark", java_script_enabled=False)
    with pymupdf.open(stream=page.pdf()) as printed:
        text = " ".join(" ".join(sheet.get_text() for sheet in printed).split())
    assert text.count("kelp failed replication") == page.locator(".searches").count() > 0
    page.emulate_media(media="print")
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
