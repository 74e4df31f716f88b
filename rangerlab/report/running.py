"""Read a notebook, set its seed, run it in a fresh kernel, and store its outputs."""

import asyncio
import os
import re
import signal
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from pathlib import Path
from threading import Event, current_thread, main_thread
from typing import Any

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError
from nbconvert.preprocessors import CoalesceStreamsPreprocessor
from nbformat import NotebookNode

from rangerlab._util import notices
from rangerlab._util.files import write_files
from rangerlab.report import CellFailed, kernel, suite

_SEED_VALUE = re.compile(r"^(SEED\b[^=\n]*= *)\d[\d_]*(?= *(#|\r?$))", re.MULTILINE)
_MAY_HOLD_ERRORS = {"raises-exception", "skip-execution"}
_GLANCE = 0.2  # seconds. On Windows, Ctrl-C cannot end an endless wait


def read(path: Path) -> NotebookNode:
    """Read a Python notebook, or say why the file is not one."""
    try:
        notebook = _parse(path.read_text(encoding="utf-8-sig"))
        language = notebook.metadata.get("kernelspec", {}).get("language", "python")
    except (ValueError, AttributeError, TypeError, KeyError, nbformat.ValidationError) as error:
        cause = _first_line(str(error), 80)
        raise ValueError(f"{str(path)!r} is not a readable notebook: {cause}") from None
    if not language.lower().startswith("python"):
        raise ValueError(f"{str(path)!r} is written in {language}; only Python can be run")
    return notebook


def _parse(text: str) -> NotebookNode:
    """Forgive what nbformat finds invalid, unless a cell lacks what it takes to run it."""
    faults: dict[str, Any] = {}
    with warnings.catch_warnings(action="ignore"):  # about cells without ids
        notebook = nbformat.reads(text, 4, capture_validation_error=faults)
    needed = {"cell_type", "source", "metadata"}
    if not all(needed.issubset(cell) for cell in notebook.cells):
        raise faults["ValidationError"]
    return notebook


def _first_line(text: str, most: int) -> str:
    line, _, _ = text.partition("\n")
    return line[:most]


def set_seed(path: Path, notebook: NotebookNode, seed: int) -> None:
    """Change the line `SEED = 0` in the cell tagged `parameters`. The file stays as it is."""
    changed = 0
    for cell in notebook.cells:
        if cell.cell_type == "code" and "parameters" in cell.metadata.get("tags", []):
            cell.source, lines = _SEED_VALUE.subn(rf"\g<1>{seed}", cell.source)
            changed += lines
    if not changed:
        raise ValueError(
            f"{path.name} has no seed to set: it needs a code cell tagged 'parameters', "
            "with a line such as SEED = 0"
        )


@contextmanager
def tidy_if_terminated() -> Iterator[None]:
    """Let SIGTERM unwind as Ctrl-C does, so that it leaves no kernel and no scratch folder."""
    with ExitStack() as undo:
        if current_thread() is main_thread():
            previous = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
            undo.callback(signal.signal, signal.SIGTERM, previous)
        yield


def run(
    notebooks: Mapping[Path, NotebookNode], settings: dict[str, str]
) -> dict[Path, dict[str, bytes]]:
    """Replace the notebooks' outputs with fresh ones. Return each one's figures, by file name.

    Their kernels get `settings` as environment variables. Those marked `independent` go two at a
    time, as compiling and plain Python use only one core.
    All run in threads: in the main one, nbclient would take Ctrl-C for a dead kernel.
    """
    stop = Event()
    saved = {}

    def run_one(path: Path) -> None:
        if stop.is_set():
            return
        if not notices.quiet():
            number = list(notebooks).index(path) + 1
            print(f"[{number}/{len(notebooks)}] {path.name}", file=sys.stderr, flush=True)
        saved[path] = _run(path, notebooks[path], settings, stop)

    marks = {path: notebook.metadata.get("rangerlab", {}) for path, notebook in notebooks.items()}
    paired = [path for path in notebooks if marks[path].get("independent")]
    for at_once, paths in (2, paired), (1, [path for path in notebooks if path not in paired]):
        with ThreadPoolExecutor(at_once) as threads:
            try:
                waiting = {threads.submit(run_one, path) for path in paths}
                while waiting:
                    done, waiting = wait(waiting, _GLANCE, FIRST_COMPLETED)
                    for each in done:
                        each.result()
            except BaseException:
                stop.set()
                raise
    return saved


def _run(
    path: Path, notebook: NotebookNode, settings: dict[str, str], stop: Event
) -> dict[str, bytes]:
    # Windows cannot remove a folder that a kernel's worker has yet to leave.
    with tempfile.TemporaryDirectory(prefix="rangerlab-", ignore_cleanup_errors=True) as scratch:
        figures = Path(scratch, "figures")
        figures.mkdir()
        if path.parent == suite.SUITE:  # the install may be read-only, and is no place for files
            path = Path(scratch, "notebooks", path.name)
            suite.copy_suite(path.parent)
        # In an empty folder, "python3" is this interpreter and never a user's registered kernel.
        kernels = Path(scratch, "kernels")
        if path.with_name("nbval.cfg").exists():  # the suite, or a copy of it
            kernel.install(kernels / "python3")
        environment = (
            os.environ
            | settings
            | {
                "RANGERLAB_QUIET": "1",
                "RANGERLAB_FIGURES": str(figures),
                "MPLBACKEND": "module://matplotlib_inline.backend_inline",
            }
        )
        notebook.metadata.pop("widgets", None)  # the state of an earlier run's widgets
        _run_cells(path, notebook, kernels, environment, stop)
        _check_outputs(path, notebook)
        CoalesceStreamsPreprocessor().preprocess(notebook, {})
        return {file.name: file.read_bytes() for file in sorted(figures.glob("*.*"))}


def _run_cells(
    path: Path, notebook: NotebookNode, kernels: Path, environment: dict[str, str], stop: Event
) -> None:
    """Run every cell in a fresh kernel of the Python that is running now."""
    reached = 0

    def note_cell(cell: NotebookNode, cell_index: int) -> None:
        nonlocal reached
        reached = cell_index

    client = NotebookClient(
        notebook,
        kernel_name="python3",
        timeout=None,
        startup_timeout=300,
        iopub_timeout=3600,  # the usual four seconds drop the end of a cell with much to show
        raise_on_iopub_timeout=True,
        extra_arguments=["--InteractiveShell.display_page=True"],  # as for `len?`
        record_timing=False,
        on_cell_start=note_cell,
        resources={"metadata": {"path": str(path.parent)}},
    )
    manager = client.create_kernel_manager()
    manager.kernel_spec_manager = KernelSpecManager(kernel_dirs=[str(kernels)])
    try:
        # ZeroMQ needs a selector loop, which is not the default on Windows.
        with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
            runner.run(_execute(client, environment, stop))
    except CellExecutionError as error:
        raise _failure(path, notebook, reached, f"{error.ename}: {error.evalue}") from None
    except DeadKernelError:
        cause = "the kernel died, perhaps for lack of memory"
        raise _failure(path, notebook, reached, cause) from None


async def _execute(client: NotebookClient, environment: dict[str, str], stop: Event) -> None:
    """Run a client to its end, or kill its kernel when told to stop."""
    # What cells print reaches the notebook all the same; this drops the kernel's own chatter.
    silent = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    task = asyncio.create_task(client.async_execute(reset_kc=False, env=environment, **silent))
    while not (task.done() or stop.is_set()):
        await asyncio.wait([task], timeout=_GLANCE)
        # When nbclient answers a widget, it can miss that the cell has ended. This wakes it.
        if socket := client.kc and client.kc.shell_channel.socket:
            _ = socket.events
    client.shutdown_kernel = "immediate"
    task.cancel()
    await task


def _check_outputs(path: Path, notebook: NotebookNode) -> None:
    """A value that fails while it is being displayed leaves an error without stopping the run."""
    for index, cell in enumerate(notebook.cells):
        if _MAY_HOLD_ERRORS.intersection(cell.metadata.get("tags", [])):
            continue
        for result in cell.get("outputs", []):
            if "ename" in result:
                raise _failure(path, notebook, index, f"{result.ename}: {result.evalue}")


def _failure(path: Path, notebook: NotebookNode, index: int, cause: str) -> CellFailed:
    opening = _first_line(notebook.cells[index].source.strip(), 60)
    return CellFailed(f"{path.name} failed in cell {index + 1} ({opening}): {cause}")


def store(path: Path, notebook: NotebookNode, original: bytes) -> None:
    """Write the notebook over its file, unless that no longer holds `original`."""
    if path.read_bytes() != original:
        raise ValueError(f"{str(path)!r} was edited while it ran, so its outputs were not stored")
    notebook.metadata["language_info"] = {"name": "python"}  # no version, to keep diffs small
    notebook.metadata.pop("widgets", None)  # large, and different in every run
    text = nbformat.writes(notebook) + "\n"
    write_files(path.parent, {path.name: text.encode()})
