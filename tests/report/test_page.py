import shutil
from pathlib import Path

import pytest

from skfold.report import fold_colour, write_page
from tests.report.samples import ANSWERS, MARKUP, answer, domain


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        pytest.skip("needs chromium")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])


@pytest.fixture
def show(browser):
    """Open a page, which must raise no error and ask for no other file."""
    page, events = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: events.append(error))
    page.on("request", lambda request: events.append(request.url))
    path = Path("page.html").absolute()

    def open_page(answers=ANSWERS):
        with path.open("w", encoding="utf-8") as file:
            write_page(answers, file, MARKUP, "skfold")
        page.goto(path.as_uri())
        return page

    yield open_page
    page.close()
    assert events == [path.as_uri()]


def listed(page):
    return page.locator(".head b").all_text_contents()


def details(page, number):
    protein = page.locator("details").nth(number)
    protein.locator("summary").click()
    protein.locator(".cards").wait_for()
    return protein.locator(".cards")


def test_domains_are_drawn_to_one_scale(show):
    page = show()
    first, bare = (page.locator(".chain").nth(n) for n in (0, 1))
    chain = first.bounding_box()
    boxes = [part.bounding_box() for part in first.locator(".stretch").all()]
    residues = [400 * x / chain["width"] for b in boxes for x in (b["x"] - chain["x"], b["width"])]
    assert residues == pytest.approx([4, 66, 167, 143, 74, 86, 320, 80], abs=0.1)
    assert bare.bounding_box()["width"] == pytest.approx(chain["width"] / 4, abs=0.1)
    assert (first.locator(".link").count(), bare.locator("*").count()) == (1, 0)
    colours = first.locator(".stretch").evaluate_all(
        "parts => parts.map(part => getComputedStyle(part).backgroundColor)"
    )
    full = [f"rgb{tuple(bytes.fromhex(fold_colour(fold)[1:]))}" for fold in ("c.1", "b.58")]
    assert colours[0] == colours[1] == colours[3] == full[0]
    assert colours[2] not in full


def test_search_and_filters(show):
    page = show()
    for text, found in [
        ("BARE", ["bare"]),
        ("kinase pyruvate", ["pykF"]),
        ("tim barrel", ["pykF"]),
        ("c.1", ["pykF"]),
        ("c.", ["pykF", "pykF"]),
        ("c.2", []),
        ("", [item.id for item in ANSWERS]),
    ]:
        page.fill("#search", text)
        assert listed(page) == found, text
    page.click(".fold >> text=3.4.21")
    assert (listed(page), page.text_content("#count")) == (["#x"], "1 of 6 proteins")
    page.click("#clear")
    page.select_option("#kind", "unknown")
    assert listed(page) == ["bare", "."]


def test_details_link_only_the_sites_own_ids(show):
    page = show()
    cards = [details(page, number) for number in (0, 4, 5)]
    scope, own, cath = (c.locator("a").evaluate_all("all => all.map(a => a.href)") for c in cards)
    assert scope[:4] + scope[-2:] == [
        "https://scop.berkeley.edu/sccs=c.1",
        "https://scop.berkeley.edu/sccs=c.1.12",
        "https://scop.berkeley.edu/sid=d1pkla2",
        "https://www.rcsb.org/structure/1PKL",
        "https://scop.berkeley.edu/sid=d1xyz.1",
        "https://www.rcsb.org/structure/1XYZ",
    ]
    assert (own, cath[-1]) == ([], "https://www.rcsb.org/structure/1OAI")
    text = cards[0].text_content().replace("\N{EN DASH}", "-")
    assert "5-310 to the template's 2-209" in text
    assert "Next bestc.2 (0.02)" in text


def test_names_stay_text(show):
    page = show()
    assert details(page, 3).text_content().count(MARKUP) == 3
    assert (page.title(), listed(page)[3]) == (MARKUP, "<b>é;%#")
    assert (page.locator("img").count(), page.evaluate("window.ran")) == (0, None)
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_proteome_is_drawn_as_it_is_scrolled_but_searched_whole(show):
    giant = answer("giant", 35_000, domain("1-90", "b.1"))
    page = show([giant, *(answer(f"p{n}", 200, domain("1-90", "a.1")) for n in range(5000))])
    shown = len(listed(page))
    assert shown <= 100
    assert "shrunk" in page.locator(".size").first.text_content()
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    page.locator("details").nth(shown).wait_for()
    page.fill("#search", "p4999")
    assert listed(page) == ["p4999"]


def test_page_with_no_domain_at_all(show):
    page = show([answer("bare", 1)])
    assert page.locator("#totals b").all_text_contents() == ["1", "0", "0.0%", "0"]
    assert "No domain was found" in details(page, 0).text_content()
