"""From notebooks to a report: check the request, make each page, then write them all."""

from collections.abc import Sequence
from pathlib import Path

from nbformat import NotebookNode

from rangerlab._util import checks
from rangerlab._util.files import write_files
from rangerlab.report import cells, running, scorecard, suite
from rangerlab.report.folder import ReportFolder, check_page, check_writable
from rangerlab.report.pages import FRONT_PAGE, Page, page_file, prose, render_alone, to_page

MIN_SCALE = 0.001
MAX_SCALE = 10_000
MAX_SEED = 10**16  # a notebook makes a thousand 64-bit seeds of it
STYLES = ("screen", "print", "column")


@running.tidy_if_terminated()
def build(
    names: Sequence[str] = (),
    *,
    out: Path | None = None,
    scale: float = 1.0,
    seed: int | None = None,
    style: str = "screen",
    figures: Path | None = None,
    store: bool = False,
    stored: bool = False,
) -> tuple[Path, list[Page]]:
    """Run notebooks and write the report.

    Args:
        names: numbers or names from the suite, files or folders. These notebooks replace their own
            pages in an earlier report and leave the rest. With none, the suite replaces it whole;
            named in full, it replaces the pages of its groups.
        out: a folder, or an ``.html`` file for one notebook alone.
        scale: multiplies the notebooks' sample sizes.
        seed: takes the place of each notebook's `SEED`, for this run only.
        style: one of `STYLES`, which the figures are drawn in.
        figures: a folder that gets a copy of the figures.
        store: write the fresh outputs back into the notebooks.
        stored: run nothing, and show the outputs that the notebooks hold.

    Returns:
        The file to open, and the report's pages.

    Raises:
        ValueError: a name is no notebook, or a file that is not ours would be replaced.
        CellFailed: a cell raised or its kernel died. Nothing is written then.
    """
    _check_options(scale, seed, style, store, stored)
    paths = suite.choose(names)
    originals = {path: path.read_bytes() for path in paths}
    notebooks = {path: running.read(path) for path in paths}
    if seed is not None:
        for path, notebook in notebooks.items():
            running.set_seed(path, notebook, seed)
    out = out or _default_out(paths)
    if figures:
        check_writable(figures)
    if store:
        for path in paths:
            check_writable(path.parent)
    report = _destination(out, paths)

    before = {path: scorecard.claims_of(cells.published(notebooks[path])) for path in paths}
    settings = {"RANGERLAB_SCALE": repr(scale), "RANGERLAB_STYLE": style}
    saved = {} if stored else running.run(notebooks, settings)
    pages = []
    drawn: dict[str, bytes] = {}
    for path, notebook in notebooks.items():
        page, files = _page_and_figures(path, notebook, saved.get(path))
        page.scale = scale
        page.seed = seed
        if not stored:
            page.compared = len(before[path])
            page.changes = scorecard.changes(before[path], page.claims)
        pages.append(page)
        drawn |= files

    if report is None:
        front = out
        check_page(out)  # again, as a file may have come while the notebook ran
        write_files(out.parent, {out.name: render_alone(pages[0], drawn).encode()})
    else:
        front = out / FRONT_PAGE
        if not names:
            report.pages.clear()
        elif suite.is_whole(paths):
            report.drop_groups({page.group for page in pages if page.group})
        report.pages |= {page.name: page for page in pages}
        report.findings = _findings(paths) or report.findings
        pages = report.save(drawn)
    if figures:
        write_files(figures, drawn)
    if store:
        for path, notebook in notebooks.items():
            running.store(path, notebook, originals[path])
    return front, pages


# Checking the request


def _check_options(scale: float, seed: int | None, style: str, store: bool, stored: bool) -> None:
    if not MIN_SCALE <= scale <= MAX_SCALE:
        raise ValueError(f"scale must be from {MIN_SCALE} to {MAX_SCALE:,}, not {scale:g}")
    if seed is not None:
        checks.whole("seed", seed, 0, MAX_SEED)
    checks.choice("style", style, STYLES)
    asked = {"--scale": scale != 1, "--seed": seed is not None, "--style": style != "screen"}
    for option in filter(asked.get, asked):
        if stored:
            raise ValueError(f"--stored runs nothing, so it cannot take {option}")
        if store:
            raise ValueError(
                f"--store keeps the outputs that nbval expects, so it cannot take {option}"
            )
    if stored and store:
        raise ValueError("--stored runs nothing, so it cannot take --store")


def _default_out(paths: Sequence[Path]) -> Path:
    """One notebook of the user's own gets one page, and anything else a folder."""
    if len(paths) == 1 and paths[0].parent != suite.SUITE:
        return Path(f"{paths[0].stem}.html")
    return Path("report")


def _destination(out: Path, paths: Sequence[Path]) -> ReportFolder | None:
    """The report's folder, or None for a page that stands alone."""
    if out.suffix.lower() not in (".html", ".htm"):
        report = ReportFolder(out)
        report.check_free(page_file(path.stem) for path in paths)
        return report
    if len(paths) > 1:
        raise ValueError(f"{str(out)!r} is one page, for one notebook; give a folder for several")
    check_page(out)
    return None


# Making a page


def _page_and_figures(
    path: Path, notebook: NotebookNode, saved: dict[str, bytes] | None
) -> tuple[Page, dict[str, bytes]]:
    """A notebook's page, and its figures by file name: those `saved` by a run, or else stored."""
    shown = cells.published(notebook)
    figures: dict[str, bytes] = {}
    if saved is None:
        for name, png in _pictures(shown).items():
            figures |= suite.figure_files(name, png, path.parent)
    else:
        hidden = _pictures(notebook).keys() - _pictures(shown).keys()
        figures = {name: file for name, file in saved.items() if Path(name).stem not in hidden}
    page = to_page(shown, path)
    page.stored = saved is None
    page.figures = list(figures)
    return page, figures


def _pictures(notebook: NotebookNode) -> dict[str, str]:
    """The PNGs that `rangerlab.notebook.figure` has shown, in base64 and by name."""
    found = {}
    for result in cells.outputs_of(notebook):
        if name := result.get("metadata", {}).get("image/png", {}).get("name"):
            found[name] = result.data["image/png"]
    return found


def _findings(paths: Sequence[Path]) -> str:
    """The findings.md that lies beside the notebooks, as HTML."""
    for path in paths:
        file = path.with_name("findings.md")
        if file.is_file():
            return prose(file)
    return ""
