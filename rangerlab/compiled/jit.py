"""The `kernel` decorator: numba compilation with a cache that cannot go stale.

numba's own cache watches only the file that defines a function, and silently keeps old code when a
callee or a table in another file changes. Here each module's kernels are cached in a folder named
after the sources of that module and of everything that it imports from the package.
"""

import ast
import contextlib
import functools
import hashlib
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, overload

import numba
import platformdirs
from numba.core import event

import rangerlab
from rangerlab.checks import quiet

PACKAGE = Path(__file__).parent.parent
_KEEP_SECONDS = 24 * 3600  # a running notebook may still be using an older folder

Kernel = Callable[..., Any]


@overload
def kernel(function: Kernel, /) -> Kernel: ...
@overload
def kernel(*, inline: bool = ..., allocates: bool = ...) -> Callable[[Kernel], Kernel]: ...
def kernel(
    function: Kernel | None = None, /, *, inline: bool = False, allocates: bool = False
) -> Kernel:
    """Compile a function on its first call. It releases the GIL and checks nothing.

    Unless `allocates` is set, it cannot create arrays. That spares every call the atomic reference
    counts of its array arguments, which would otherwise dominate small kernels.
    """
    if function is None:
        return lambda function: _compile(function, inline, allocates)
    return _compile(function, inline, allocates)


def _compile(function: Kernel, inline: bool, allocates: bool) -> Kernel:
    folder = _cache_folder(function.__module__)
    config: Any = numba.config
    previous, config.CACHE_DIR = config.CACHE_DIR, str(folder or "")
    try:
        options: dict[str, Any] = {"forceinline": inline, "_nrt": allocates, "nogil": True}
        options |= {"error_model": "numpy", "no_cfunc_wrapper": True, "cache": folder is not None}
        compiled: Kernel = numba.njit(**options)(function)
        return compiled
    finally:
        config.CACHE_DIR = previous


def _source(module: str) -> Path | None:
    """The file of one of the package's modules."""
    top, *parts = module.split(".")
    stem = PACKAGE.joinpath(*parts)
    if top != PACKAGE.name or not parts:
        return None
    return next((p for p in (stem.with_suffix(".py"), stem / "__init__.py") if p.is_file()), None)


@functools.cache
def imports(path: Path) -> frozenset[Path]:
    """The package's files that a source file imports."""
    names: list[str] = []
    for node in ast.parse(path.read_bytes()).body:
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            names += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    return frozenset(filter(None, map(_source, names)))


@functools.cache
def _cache_folder(module: str) -> Path | None:
    """Where to cache a module's kernels, or None if they must not or cannot be cached."""
    source = _source(module)
    if source is None or _cache_root() is None:
        return None
    files = {source}
    while more := frozenset().union(*map(imports, files)) - files:
        files |= more
    if any(rangerlab._IMPORTED_AT < file.stat().st_mtime <= time.time() for file in files):
        return None  # the code in memory may not be the code on disk
    digest = hashlib.sha256(b"\0".join(file.read_bytes() for file in sorted(files))).hexdigest()
    folder = Path(_cache_root() or "", f"{module}-{digest[:16]}")
    for old in set(folder.parent.glob(f"{module}-*")) - {folder}:
        with contextlib.suppress(OSError):
            if old.stat().st_mtime < time.time() - _KEEP_SECONDS:
                shutil.rmtree(old)
    return folder if _writable(folder) else None


@functools.cache
def _cache_root() -> Path | None:
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    install = hashlib.sha256(bytes(PACKAGE)).hexdigest()[:8]
    places = [Path(chosen, f"rangerlab-{install}")] if chosen else []
    places += [PACKAGE / "__pycache__/kernels", platformdirs.user_cache_path("rangerlab") / install]
    return next(filter(_writable, places), None)


def _writable(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True


class _Notice(event.Listener):
    """Explains the first long wait of a process."""

    given = False

    def on_start(self, compilation: Any) -> None:
        module = compilation.data["dispatcher"].py_func.__module__ or ""
        if not self.given and module.startswith("rangerlab.") and not quiet():
            self.given = True
            print("rangerlab: compiling for this machine; later runs reuse it.", file=sys.stderr)

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Notice())
