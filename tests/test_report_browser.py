"""The report in a real browser, offline: the suite's pages, and a user's ordinary notebook."""

import base64
import re
from contextlib import contextmanager
from unittest import mock
from urllib.parse import unquote

import nbformat
import pytest
from axe_playwright_python.sync_playwright import Axe
from bs4 import BeautifulSoup
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output, new_raw_cell
from traitlets import Integer

from rangerlab.report.build import build
from rangerlab.report.pages import MANUAL
from rangerlab.report.suite import DOCS

PHONE = 390
DESKTOP = 1280
DOT = base64.b64encode(b'<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"/>').decode()
CLIPPED = """() => [...document.querySelectorAll("html, pre, .scroll")]
    .filter(box => box.scrollWidth > box.clientWidth + 1)
    .map(box => box.innerText.slice(0, 60))"""
TOO_SMALL = """() => [...document.querySelectorAll("button, summary, .control, nav a")]
    .filter(control => control.checkVisibility() && control.offsetHeight < 44)
    .map(control => control.innerText)"""


@contextmanager
def opened(browser, path, width=DESKTOP, query=""):
    """A tab with no network. The page must ask for nothing else, and raise no error."""
    faults = []
    with browser.new_context(viewport={"width": width, "height": 844}, offline=True) as context:
        tab = context.new_page()
        tab.on("pageerror", faults.append)
        tab.on("requestfailed", faults.append)
        tab.goto(path.as_uri() + query)
        tab.evaluate("window.MathJax.startup.promise?.then(() => {})")
        yield tab
    assert faults == []


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    build(out=folder, stored=True)
    return folder


@pytest.mark.parametrize("width", [PHONE, DESKTOP])
def test_every_page_fits_and_is_accessible(browser, report, width):
    faults = {}
    for path in sorted(report.glob("*.html")):
        with opened(browser, path, width) as tab:
            found = tab.locator("[data-mjx-error]").all_text_contents()
            if width == PHONE:
                found += tab.evaluate(CLIPPED) + tab.evaluate(TOO_SMALL)
            assert tab.evaluate("document.documentElement.scrollWidth") == width, path.name
            assert tab.locator(".brand[href='index.html']").is_visible()
            # Code is styled alike everywhere and slow to check, so one cell of it will do.
            tab.evaluate(
                "document.querySelectorAll('.code').forEach((c, n) => { c.open = n == 2 })"
            )
            for fault in Axe().run(tab).response["violations"]:
                found.append((fault["id"], len(fault["nodes"]), fault["nodes"][0]["html"][:150]))
        if found:
            faults[path.name] = found
    assert faults == {}


def test_the_filter_outlasts_a_reload_and_a_link_lands_on_its_heading(browser, report):
    with opened(browser, report / "index.html", PHONE) as tab:
        shown = tab.locator(".claims tbody:visible")
        assert shown.count() == tab.locator(".claims tbody").count() > 0
        tile = tab.locator(".tally .not-reproduced")
        tile.click()
        tab.reload()
        verdicts = shown.locator(".verdict").all_inner_texts()
        assert verdicts == ["not reproduced"] * int(tile.locator("b").inner_text())

        tab.get_by_label("Headline claims").check()
        assert shown.count() == tab.locator(".claims .key").count() > 0
        shown.locator("a").first.click()
        tab.wait_for_load_state()
        target = tab.locator(":is(h2, h3):target")
        assert 0 <= target.bounding_box()["y"] < 844


@pytest.mark.parametrize("width", [PHONE, DESKTOP])
def test_the_search_finds_a_word_in_every_page_that_has_it(browser, report, width):
    having = {path.name for path in report.glob("*.html") if "dealer" in text_of(path)}
    assert 10 < len(having) < len(list(report.glob("*.html")))
    with opened(browser, report / "manual-rules.html", width) as tab:
        tab.get_by_role("searchbox").fill("DEALER")
        results = tab.locator(".found a")
        results.first.wait_for()
        addresses = results.evaluate_all("all => all.map(one => one.getAttribute('href'))")
        assert {address.partition("#")[0] for address in addresses} == having
        assert {word.lower() for word in results.locator("mark").all_inner_texts()} == {"dealer"}
        assert Axe().run(tab).response["violations"] == []

        tab.locator(".found a[href^='01']:not([href$='#'])").first.click()
        tab.locator(":is(h2, h3):target").wait_for()
        tab.go_back()
        results.first.wait_for()
        tab.get_by_role("searchbox").fill("<img src=x> (")
        tab.get_by_text("Found in no sections").wait_for()
        tab.get_by_role("searchbox").fill("")
        tab.locator("#contents :is(summary, ol):visible").wait_for()


def text_of(path):
    return BeautifulSoup(path.read_bytes(), "html.parser").main.text.lower()


def test_the_sidebar_starts_at_the_current_page(browser, report):
    with opened(browser, report / "manual-references.html") as tab:
        entry = tab.locator("[aria-current]").bounding_box()
        assert tab.get_by_role("searchbox").bounding_box()["y"] < entry["y"]
        assert entry["y"] + entry["height"] < 844
        assert tab.evaluate("document.getElementById('contents').scrollTop") > 0


def test_still_boards_point_to_the_game(report):
    for name, notes in ("12_playground", 1), ("04_score_histograms", 0):
        page = BeautifulSoup((report / f"{name}.html").read_bytes(), "html.parser")
        assert len(page.select(".notice a[href='play.html']")) == notes


def test_hidden_code_stays_hidden_from_page_to_page(browser, report):
    with opened(browser, min(report.glob("*.html"))) as tab:
        tab.get_by_text("Hide all code").click()
        tab.evaluate("localStorage.clear()")  # as in Firefox, where each file has its own
        tab.locator(".brand").click()
        tab.locator(".notebooks .title").nth(1).click()
        tab.get_by_text("Show all code").wait_for()
        assert tab.locator(".code[open]").count() == 0
        tab.goto(min(report.glob("*.html")).as_uri())
        assert tab.locator(".code[open]").count() == 0
        tab.get_by_text("Show all code").click()
        assert tab.locator(".code:not([open])").count() == 0


@pytest.mark.parametrize("width", [PHONE, DESKTOP])
def test_the_keyboard_skips_to_the_content_and_a_figure_enlarges(browser, report, width):
    with opened(browser, report / "index.html", width) as tab:
        tab.keyboard.press("Tab")
        tab.keyboard.press("Enter")
        assert tab.evaluate("document.activeElement.tagName") == "MAIN"

        figure = tab.locator("figure").first
        assert (report / figure.get_by_text("PDF").get_attribute("href")).is_file()
        small = figure.locator("img").bounding_box()["width"]
        figure.get_by_text("Enlarge").click()
        picture = tab.locator("dialog img")
        large = picture.bounding_box()
        assert large["width"] > max(small, large["height"])  # and so upright
        tab.get_by_text("Zoom in").click()
        zoomed = picture.bounding_box()
        assert zoomed["width"] == pytest.approx(1.5 * large["width"], abs=2)
        tab.mouse.move(200, 400)
        tab.mouse.down()
        tab.mouse.move(150, 400)
        tab.mouse.up()
        assert picture.bounding_box()["x"] < zoomed["x"]
        tab.keyboard.press("Escape")
        assert not tab.locator("dialog").is_visible()


def test_going_back_keeps_the_last_choice_of_code(browser, report):
    with opened(browser, min(report.glob("*.html"))) as tab:
        tab.get_by_text("Hide all code").click()
        tab.locator(".turn [rel=next]").click()
        tab.wait_for_url("**/02_*")
        tab.locator(".code summary").first.click()
        tab.locator(".turn [rel=next]").click()
        tab.wait_for_url("**/03_*")
        tab.go_back()
        assert tab.locator(".code[open]").count() == 1

        tab.go_forward()
        tab.get_by_text("Show all code").click()
        tab.go_back()  # to an address that says to hide it
        assert tab.locator(".code:not([open])").count() == 0


STOPS = ":is(a[href], button, summary, input, [tabindex]):visible"
FOCUS_IS_SEEN = """() => {
    const focus = document.activeElement;
    if (focus === document.body) return null;
    const isOnTop = box => {
        const [top, bottom] = [Math.max(box.top, 0), Math.min(box.bottom, innerHeight)];
        const there = document.elementFromPoint((box.left + box.right) / 2, (top + bottom) / 2);
        return top < bottom && focus.contains(there);
    };
    const isRinged = getComputedStyle(focus).outlineStyle !== "none";
    return isRinged && [...focus.getClientRects()].some(isOnTop) || focus.outerHTML.slice(0, 100);
}"""


@pytest.mark.parametrize("name", ["index", "play", "04_score_histograms"])
def test_on_a_phone_the_focus_stays_in_sight(browser, report, name):
    with opened(browser, report / f"{name}.html", PHONE) as tab:
        found = []
        for _ in range(tab.locator(STOPS).count()):
            tab.keyboard.press("Tab")
            found.append(tab.evaluate(FOCUS_IS_SEEN))
    assert found.count(True) > 20
    assert [each for each in found if each not in (True, None)] == []


def test_every_link_of_the_suite_leads_somewhere(report):
    soups = {
        path.name: BeautifulSoup(path.read_bytes(), "html.parser") for path in report.glob("*.html")
    }
    ids = {name: {tag["id"] for tag in soup.select("[id]")} | {""} for name, soup in soups.items()}
    for name, soup in soups.items():
        for link in soup.select("a[href]:not([href^=http], .pdf)"):
            file, _, anchor = unquote(link["href"]).partition("#")
            assert anchor in ids[file or name], (name, link)


def test_the_manuals_pages_in_the_report_point_to_no_page_outside_it():
    for name in MANUAL:
        linked = re.findall(r"\]\((\S+\.md)", (DOCS / name).read_text(encoding="utf-8"))
        assert set(linked) <= set(MANUAL), name


def tagged(tag, source, **more):
    return new_code_cell(source, metadata={"tags": [tag]}, **more)


SECRET_FIGURE = """
import matplotlib.pyplot as plt
from rangerlab.notebook import figure
figure(plt.figure(), "secret", "A secret figure")
ui.Label("secret widget")
"""
ORDINARY = [
    new_markdown_cell("# Mine\n$\\newcommand{\\Win}{\\mathrm{W}}$ <div><b>left open"),
    new_code_cell("import ipywidgets as ui\nfrom IPython.display import HTML, Latex, Markdown"),
    new_code_cell("ui.interact(lambda n: print('cubed', n**3), n=3);"),
    new_code_cell("box = ui.Output()\nwith box:\n    display(HTML('<i>boxed</i>'))\nbox"),
    new_code_cell("ui.Dropdown(options=['hearts', 'spades'], value='spades', description='Suit')"),
    new_code_cell("print('one'); shown = display('x', display_id=True); print('three')"),
    new_code_cell("shown.update('two')"),
    new_markdown_cell("\\begin{gather} w = 12 \\\\ l = 6 \\end{gather}"),
    new_markdown_cell("$\\Win = 1$ and \\begin{equation} p \\label{p} \\end{equation}"),
    new_markdown_cell("See $\\eqref{p}$, **bold $a*b*c$**, `$code$`, and \\\\$5 or \\\\$6."),
    new_code_cell("Latex(r'\\[ p^2 \\]')"),
    new_markdown_cell("Also \\\\( q_1 * r_1 \\\\)."),
    new_code_cell("import pandas as pd\npd.DataFrame({r'$\\alpha$': [1]})"),
    new_markdown_cell("| Chance | Value |\n|---|---|\n| $P(w)$ | half |"),
    new_markdown_cell(
        '![Hand](attachment:my%20hand.svg) <img alt="Hand" src="attachment:my hand.svg">',
        attachments={"my hand.svg": {"image/svg+xml": DOT}},
    ),
    new_code_cell("print('\\x1b[34mblue\\x1b[0m \\x1b[95mpink\\x1b[0m $not maths$')"),
    new_code_cell("print('10%', end='', flush=True); print('\\rall done')"),
    tagged("remove-cell", SECRET_FIGURE),
    tagged("remove-output", "print('SECRET'.lower())"),
    tagged("remove-input", "print('kept')  # secret"),
    tagged("skip-execution", "1 / 0", outputs=[new_output("stream", text="stale secret")]),
    tagged("raises-exception", "{}['no such key']"),
    new_raw_cell("<em>raw</em>", metadata={"raw_mimetype": "text/html"}),
    new_code_cell("import plotly.graph_objects as go\ngo.Figure(go.Bar(y=[1, 2, 3]))"),
    new_code_cell("display({'application/geo+json': {}}, raw=True)"),
    new_code_cell("HTML('<script src=\"https://example.invalid/chart.js\"></script>')"),
    new_code_cell("from IPython.display import JSON, SVG\nJSON({'suit': '♠'})"),
    new_code_cell(f"import base64\nSVG(base64.b64decode('{DOT}'))"),
    new_code_cell("%%javascript\nelement.append('scr' + 'ipted')"),
    new_code_cell("""display({'image/svg+xml': '<svg width="7" height="7"/>'}, raw=True)"""),
    new_code_cell("len?"),
    new_code_cell("""HTML('<a href="http://[host]/a">far</a> <img src="//[host]/a.png">')"""),
    # So many that the reply comes while nbclient is answering the widget, and can be missed.
    new_code_cell("many = ui.Output()\nwith many:\n    for n in range(200): display(n)\nmany"),
]


class Impatient(NotebookClient):
    """Unless told to wait, it drops outputs that come late, however quick the machine is."""

    iopub_timeout = Integer(0)


@pytest.fixture(scope="module")
def mine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mine")
    nbformat.write(new_notebook(cells=ORDINARY), folder / "mine.ipynb")
    with mock.patch("rangerlab.report.running.NotebookClient", Impatient):
        build([str(folder / "mine.ipynb")], out=folder / "out")
    return folder / "out" / "mine.html"


@pytest.fixture(scope="module")
def tab(browser, mine):
    with opened(browser, mine) as tab:
        yield tab


def test_outputs_come_in_order_with_widgets_as_stills(tab):
    still = "This is a still picture of a widget. Run the notebook to use it."
    outputs = [text.strip() for text in tab.locator(".output").all_inner_texts()]
    assert outputs[:7] == ["n: 3", "cubed 27", still, "boxed", still, "Suit: spades", still]
    assert outputs[7:10] == ["one", "'two'", "three"]
    assert {"all done", "kept", "scripted", '{\n  "suit": "♠"\n}'} <= set(outputs)
    assert any("KeyError" in text for text in outputs)


def test_help_bad_addresses_and_much_output_are_as_in_jupyterlab(tab):
    outputs = [text.strip() for text in tab.locator(".output").all_inner_texts()]
    assert any("Return the number of items" in text for text in outputs)
    assert set(map(str, range(200))) <= set(outputs)
    assert tab.get_by_text("far", exact=True).get_attribute("href") == "http://[host]/a"


def test_tex_is_typeset_as_in_jupyterlab(tab):
    formulas = tab.locator("mjx-assistive-mml math")
    read = [" ".join(text.split()) for text in formulas.all_text_contents()]
    assert read == [
        *["", "(1)w=12(2)l=6", "W=1", "(3)p", "(3)"],
        *["a∗b∗c", "p2", "q1∗r1", "α", "P(w)"],
    ]
    assert formulas.nth(1).locator("mlabeledtr").count() == 2
    assert tab.locator(".prose td").all_inner_texts()[-1] == "half"
    assert "$code$, and $5 or $6." in tab.inner_text("main")


def test_pictures_colours_raw_html_and_plotly_are_shown(tab):
    widths = tab.locator("main img").evaluate_all("all => all.map(one => one.naturalWidth)")
    assert widths == [7, 7, 7, 7]
    words = tab.locator(".output pre:has-text('pink'), .output pre:has-text('pink') span")
    assert len(set(words.evaluate_all("all => all.map(one => getComputedStyle(one).color)"))) == 3
    assert tab.inner_text("main em") == "raw"
    assert tab.locator("b .output").count() == 0
    tab.locator(".plotly .bars .point").nth(2).wait_for()


def test_what_is_left_out_is_noted_and_what_is_held_back_is_nowhere(tab, mine):
    notes = tab.locator("p.aside:not(:has-text('widget'))").all_inner_texts()
    assert [note.partition(". ")[0] for note in notes] == [
        "This cell was not run.",
        "Left out: an output of type application/geo+json",
        "Left out: scripts from the web",
    ]
    for path in mine.parent.rglob("*"):
        assert "secret" not in path.name
        assert "secret" not in path.read_text(encoding="utf-8")
