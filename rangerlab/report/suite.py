"""Find the notebooks that come with the package, and a user's own."""

import shutil
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel holds the notebooks inside the package, and a checkout holds them beside it.
SUITE = next(
    (
        folder
        for folder in (_PACKAGE / "notebooks", _PACKAGE.parent / "notebooks")
        if folder.is_dir()
    ),
    _PACKAGE / "notebooks",
)


def notebooks_in(folder: Path) -> list[Path]:
    """The notebooks of a folder, in the order of their names."""
    found = sorted(path for path in folder.glob("*.ipynb") if not path.name.startswith("."))
    if not found:
        raise ValueError(f"there are no notebooks in {str(folder)!r}")
    return found


def choose(names: Sequence[str]) -> list[Path]:
    """The notebooks that numbers, names, files or folders stand for; with none, the suite."""
    chosen = list(dict.fromkeys(path for name in names or [str(SUITE)] for path in _find(name)))
    for stem, times in Counter(path.stem.lower() for path in chosen).items():
        if times > 1:
            raise ValueError(f"two of the notebooks are named {stem!r}, and would share one page")
    return chosen


def _find(name: str) -> list[Path]:
    path = Path(name).expanduser()
    if path.is_file():
        if path.suffix.lower() != ".ipynb":
            raise ValueError(f"{name!r} is not a notebook: its name does not end in .ipynb")
        return [path.resolve()]
    if name and path.is_dir() and any(path.glob("*.ipynb")):
        return notebooks_in(path.resolve())
    suite = notebooks_in(SUITE)
    for notebook in suite:
        number, _, topic = notebook.stem.partition("_")
        if name.lower() in (number, number.lstrip("0"), topic, notebook.stem, notebook.name):
            return [notebook]
    if "," in name:
        return [path for part in name.split(",") if part.strip() for path in _find(part.strip())]
    stems = ", ".join(notebook.stem for notebook in suite)
    raise ValueError(f"{name!r} is no notebook file, no folder of them and none of {stems}")


def copy_suite(folder: Path) -> list[Path]:
    """Copy the notebooks, and the files that they read, into a folder. Overwrite nothing."""
    copies = {
        source: folder / source.relative_to(SUITE)
        for source in sorted(SUITE.rglob("*"))
        if source.is_file()
        and not any(part.startswith((".", "__")) for part in source.relative_to(SUITE).parts)
    }
    for source, copy in copies.items():
        if (copy.exists() or copy.is_symlink()) and not (
            copy.is_file() and copy.read_bytes() == source.read_bytes()
        ):
            raise ValueError(f"{str(copy)!r} exists and differs from ours; choose another folder")
    for source, copy in copies.items():
        if not copy.exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, copy)  # not its mode: a read-only install gives editable copies
    return [copies[notebook] for notebook in notebooks_in(SUITE)]
