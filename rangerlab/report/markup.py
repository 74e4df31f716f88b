"""Markdown, maths, code and cell outputs as HTML that needs nothing from outside."""

import base64
import json
import mimetypes
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from bs4 import BeautifulSoup
from latex2mathml.converter import convert
from nbconvert.filters.ansi import ansi2html
from nbconvert.filters.markdown_mistune import InvalidNotebook, IPythonRenderer, MarkdownWithMath
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

_WIDGET = "application/vnd.jupyter.widget-view+json"
_NO_ALT = "A figure drawn by the code above"


def maths(latex: str, display: str) -> str:
    """LaTeX as MathML, which browsers draw with no script; as code if it cannot be converted."""
    for name in ("aligned", "align", "eqnarray*", "eqnarray"):
        latex = latex.replace(f"{{{name}}}", "{align*}")
    try:
        return convert(latex, display=display)
    except Exception:  # latex2mathml's errors share no base class
        return f"<code>{escape(latex)}</code>"


class _Renderer(IPythonRenderer):
    def inline_math(self, body: str) -> str:
        return maths(body, "inline")

    def block_math(self, body: str) -> str:
        return f'<span class="scroll">{maths(body, "block")}</span>'

    def latex_environment(self, name: str, body: str) -> str:
        whole = f"\\begin{{{name}}}{body}\\end{{{name}}}"
        return self.block_math(body if name.startswith("equation") else whole)

    def image(self, text: str, url: str, title: str | None = None) -> str:
        try:
            return super().image(text, url, title)
        except InvalidNotebook:  # its attachment is gone
            return text


def markdown(source: str, attachments: dict[str, Any] | None = None) -> str:
    """Markdown as Jupyter reads it."""
    renderer = _Renderer(escape=False, exclude_anchor_links=True, attachments=attachments)
    return MarkdownWithMath(renderer=renderer).render(source)


def code(source: str) -> str:
    """Python with its syntax coloured."""
    return str(highlight(source, PythonLexer(), HtmlFormatter()))


def code_style() -> str:
    """The CSS that `code` needs."""
    return "\n".join(HtmlFormatter(style="xcode").get_token_style_defs(".highlight"))


def output(result: Any) -> str:
    """One output of a cell, in the richest form that works without a kernel."""
    if result.output_type == "stream":
        return _text(result.text)
    if result.output_type == "error":
        return _text("\n".join(result.traceback))
    data = result.data
    if data.get("text/html"):
        return str(data["text/html"])
    for kind in ("image/svg+xml", "image/png", "image/jpeg", "image/gif"):
        if kind in data:
            return _image(kind, data[kind], {**result.metadata, **result.metadata.get(kind, {})})
    for kind in ("text/markdown", "text/latex"):
        if kind in data:
            return markdown(data[kind])
    if _WIDGET in data:
        return '<p class="aside">A widget stands here. Run the notebook to use it.</p>'
    if "application/json" in data:
        return _text(json.dumps(data["application/json"], indent=2, ensure_ascii=False))
    return _text(data.get("text/plain", ""))


def _text(text: str) -> str:
    return f"<pre>{ansi2html(text)}</pre>" if text.strip() else ""


def _image(kind: str, content: str, metadata: dict[str, Any]) -> str:
    if kind == "image/svg+xml":
        content = base64.b64encode(content.encode()).decode()
    width = f' width="{escape(str(metadata["width"]))}"' if "width" in metadata else ""
    alt = escape(str(metadata.get("alt") or _NO_ALT))
    return f'<img src="data:{kind};base64,{"".join(content.split())}" alt="{alt}"{width}>'


def self_contained(html: str, folder: Path) -> BeautifulSoup:
    """Balance the tags, embed pictures from `folder`, and load nothing else."""
    soup = BeautifulSoup(html, "html.parser")
    for tag in soup.select("link, base, meta, script[src]"):
        tag.decompose()
    for tag in soup.select("[src], object[data]"):
        source = str(tag.get("src") or tag.get("data") or "")
        if tag.name == "img":
            tag["alt"] = tag.get("alt") or _NO_ALT
            del tag["srcset"]
        if source.startswith("data:"):
            continue
        if tag.name == "img" and (embedded := _embed(source, folder)):
            tag["src"] = embedded
        else:
            link = soup.new_tag("a", href=source)
            link.string = f"[Not included: {source}]"
            tag.replace_with(link)
    for table in soup.select("table"):
        table.wrap(soup.new_tag("div", attrs={"class": "scroll"}))
    return soup


def _embed(source: str, folder: Path) -> str:
    address = urlsplit(source)
    path = folder / unquote(address.path)
    kind = mimetypes.guess_type(path)[0] or ""
    if address.netloc or not kind.startswith("image/") or not path.is_file():
        return ""
    return f"data:{kind};base64,{base64.b64encode(path.read_bytes()).decode()}"
