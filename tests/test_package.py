"""The package as a whole: its layers, its exports and its cache of compiled code."""

import ast
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import rangerlab as rl

PACKAGE = Path(rl.__file__).parent
MANUAL = (PACKAGE.parent / "docs" / "architecture.md").read_text(encoding="utf-8")
# From the bottom up. A module may import its own part, and any part in a lower layer.
LAYERS = re.findall(r"^\| (`.*?) \|", MANUAL.split("## Layers")[1].split("##")[0], re.M)[::-1]
LAYER = {part: n for n, parts in enumerate(LAYERS) for part in re.findall(r"\w+", parts)}


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("rangerlab"):
            names = [f"{node.module}.{alias.name}" for alias in node.names]
            yield from (name.split(".")[1] for name in names)


def test_imports_point_down():
    upward = []
    for path in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}:
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        upward += [(path, p) for p in imported_parts(path) if p != part and LAYER[p] >= LAYER[part]]
    assert upward == []


def test_the_manual_lists_just_the_parts_that_there_are():
    parts = {path.relative_to(PACKAGE).parts[0] for path in PACKAGE.rglob("*.py")}
    assert {part.removesuffix(".py") for part in parts} == {"__init__", *LAYER}


def test_no_export_shadows_a_module():
    assert set(rl.__all__) & set(LAYER) == {"plots"}


def run(code, folder):
    environment = os.environ | {"PYTHONPATH": str(folder), "RANGERLAB_QUIET": ""}
    environment.pop("NUMBA_CACHE_DIR", None)
    options = {"cwd": folder, "env": environment, "capture_output": True, "text": True}
    return subprocess.run([sys.executable, "-c", code], check=True, **options)


def test_importing_loads_nothing_heavy():
    code = "import sys, rangerlab; print({'numba', 'pandas', 'matplotlib'} & set(sys.modules))"
    assert run(code, PACKAGE.parent).stdout == "set()\n"


def test_editing_a_kernel_in_another_file_is_never_missed(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "rangerlab", ignore=shutil.ignore_patterns("__pycache__"))
    code = "import rangerlab as rl; print(rl.strengths([int(rl.cards('As Ah Ad'))], 3)[0] >> 13)"
    first, second = run(code, tmp_path), run(code, tmp_path)
    assert (first.stdout, "compiling" in first.stderr) == ("6\n", True)
    assert (second.stdout, second.stderr) == ("6\n", "")

    # The edit is to a constant in another file, which the kernel's module imports relatively.
    hands = tmp_path / "rangerlab" / "hands"
    source = (hands / "evaluators.py").read_text(encoding="utf-8")
    source = (
        source.replace("_better(best, trips,", "_better(best, trips > LEAST,")
        + "from .least import LEAST\n"
    )
    (hands / "evaluators.py").write_text(source, encoding="utf-8")
    for least, category in (0, "6\n"), (9999, "2\n"):
        (hands / "least.py").write_text(f"LEAST = {least}\n")
        assert run(code, tmp_path).stdout == category
