"""An executed notebook becomes a page, and the pages' claims become the front page."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cache, partial
from html import escape
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import quote, unquote, urlsplit

import jinja2
from bs4 import BeautifulSoup
from nbformat import NotebookNode

import rangerlab
from rangerlab.report import markup

GENERATOR = '<meta name="generator" content="rangerlab report">'
_VERDICTS = ("reproduced", "not reproduced", "cannot be told")


@dataclass
class Page:
    """What a report keeps of a notebook's run. It holds only what JSON can."""

    name: str
    title: str
    question: str
    body: str
    sections: list[dict[str, str]]  # id, text
    claims: list[dict[str, str]]  # claim, published, ours, verdict, note, anchor
    scale: float
    figures: list[str] = field(default_factory=list)
    version: str = rangerlab.__version__
    day: str = field(default_factory=lambda: date.today().isoformat())

    @property
    def file(self) -> str:
        return page_file(self.name)

    @property
    def number(self) -> str:
        prefix = self.name.partition("_")[0]
        return prefix.lstrip("0") if prefix.isdigit() else ""


def page_file(name: str) -> str:
    """The file of a notebook's page, which is never the front page's."""
    return "index_notebook.html" if name.lower() == "index" else f"{name}.html"


def to_page(notebook: NotebookNode, path: Path, scale: float) -> Page:
    """Convert the executed notebook that lives at `path`."""
    cells = (markup.self_contained(_cell(cell), path.parent) for cell in notebook.cells)
    soup = BeautifulSoup("\n".join(map(str, cells)), "html.parser")
    anchors: dict[str, str] = {}
    sections, taken = [], Counter[str]()
    for heading in soup.select(".prose :is(h1, h2, h3, h4, h5, h6)"):
        text = heading.get_text().strip()
        anchor = text.replace(" ", "-")  # as Jupyter names it, so that a notebook's links work
        taken[anchor] += 1
        heading["id"] = anchor = anchor + (f"-{taken[anchor]}" if taken[anchor] > 1 else "")
        anchors.setdefault(text, anchor)
        if heading.name == "h2":
            sections.append({"id": anchor, "text": text})
    title, question = soup.select_one(".prose h1"), soup.select_one(".prose h1 + p")
    claims = [
        {**claim, "anchor": anchors.get(_plain(claim.get("see", "")), "")}
        for claim in claims_of(notebook)
    ]
    return Page(
        name=path.stem,
        title=title.get_text().strip() if title else path.stem,
        question=question.decode_contents() if question else "",
        body=str(soup),
        sections=sections,
        claims=claims,
        scale=scale,
    )


def claims_of(notebook: NotebookNode) -> list[dict[str, str]]:
    """The claims that the notebook's tables carry. A table shown twice counts once."""
    found = {
        tuple(claim.items()): claim
        for cell in notebook.cells
        for result in cell.get("outputs", [])
        for claim in result.get("metadata", {}).get("rangerlab", {}).get("claims", [])
    }
    return list(found.values())


def _plain(heading: str) -> str:
    return BeautifulSoup(markup.markdown(f"# {heading}"), "html.parser").get_text().strip()


def _cell(cell: Any) -> str:
    if not cell.source.strip():
        return ""
    if cell.cell_type == "markdown":
        return f'<div class="prose">{markup.markdown(cell.source, cell.get("attachments"))}</div>'
    if cell.cell_type != "code":
        return f'<div class="output"><pre>{escape(cell.source)}</pre></div>'
    results = filter(None, map(markup.output, cell.outputs))
    return (
        f'<details class="code" open><summary>Code</summary>{markup.code(cell.source)}</details>'
        + "".join(f'<div class="output">{result}</div>' for result in results)
    )


def render_page(page: Page, pages: Sequence[Page] = ()) -> str:
    """One notebook as a whole HTML file, linked to the report's `pages` if there are any."""
    place = pages.index(page) if pages else 0
    return _template("notebook.html").render(
        page=page,
        pages=pages,
        before=pages[place - 1] if place else None,
        after=pages[place + 1] if place + 1 < len(pages) else None,
        body=_relink(page.body, pages),
    )


def render_index(pages: Sequence[Page], findings: str) -> str:
    """The front page: the findings, given as HTML, above the scorecard of all claims."""
    verdicts = Counter(claim["verdict"] for page in pages for claim in page.claims)
    return _template("index.html").render(
        page=None,
        pages=pages,
        findings=_relink(findings, pages),
        questions=[_relink(page.question, pages) for page in pages],
        tally={verdict: verdicts[verdict] for verdict in (*_VERDICTS, *verdicts)},
    )


def _relink(html: str, pages: Sequence[Page]) -> str:
    """Point links to notebooks at their pages, and unlink files that the report does not hold."""
    files = {f"{page.name}.ipynb": page.file for page in pages}
    soup = BeautifulSoup(html, "html.parser")
    for link in soup.select("a[href]"):
        address = urlsplit(str(link["href"]))
        if address.scheme or address.netloc or not address.path:
            continue
        if file := files.get(PurePosixPath(unquote(address.path)).name):
            link["href"] = quote(file) + (f"#{address.fragment}" if address.fragment else "")
        else:
            link.unwrap()
    return str(soup)


@cache
def _template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("rangerlab.report"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["unbroken_intervals"] = partial(re.sub, r", (?=[^][ ]+\])", ",\u00a0")
    return environment.get_template(
        name, globals={"generator": GENERATOR, "code_style": markup.code_style()}
    )
