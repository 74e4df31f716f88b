"""Run one notebook in a fresh kernel of the Python that is running now."""

import asyncio
import os
import subprocess
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError
from nbformat import NotebookNode

from rangerlab.report import CellFailed


def read(path: Path) -> NotebookNode:
    """Read a Python notebook, or say why the file is not one."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about cells without ids
            faults: dict[str, Any] = {}
            text = path.read_text(encoding="utf-8-sig")
            notebook = nbformat.reads(text, 4, capture_validation_error=faults)
            language = notebook.metadata.get("kernelspec", {}).get("language", "python")
            if not all({"cell_type", "source", "metadata"} <= set(cell) for cell in notebook.cells):
                raise faults["ValidationError"]
    except (ValueError, AttributeError, TypeError, KeyError, nbformat.ValidationError) as error:
        cause = str(error).partition("\n")[0][:80]
        raise ValueError(f"{str(path)!r} is not a readable notebook: {cause}") from None
    if not language.lower().startswith("python"):
        raise ValueError(f"{str(path)!r} is written in {language}; only Python can be run")
    return notebook


def run(notebook: NotebookNode, name: str, *, folder: Path, figures: Path, scale: float) -> None:
    """Replace the notebook's outputs with fresh ones, working in `folder`."""
    reached = 0

    def note_cell(cell: NotebookNode, cell_index: int) -> None:
        nonlocal reached
        reached = cell_index

    def failure(index: int, cause: str) -> CellFailed:
        first_line = notebook.cells[index].source.strip().partition("\n")[0][:60]
        return CellFailed(f"{name} failed in cell {index + 1} ({first_line}): {cause}")

    client = NotebookClient(
        notebook,
        kernel_name="python3",
        timeout=None,
        startup_timeout=300,
        record_timing=False,
        store_widget_state=False,
        coalesce_streams=True,
        on_cell_start=note_cell,
        resources={"metadata": {"path": str(folder)}},
    )
    # With no folders to search, "python3" is this interpreter and never a user's registered kernel.
    manager = client.create_kernel_manager()
    manager.kernel_spec_manager = KernelSpecManager(kernel_dirs=[])
    environment = os.environ | {
        "RANGERLAB_QUIET": "1",
        "RANGERLAB_SCALE": repr(scale),
        "RANGERLAB_FIGURES": str(figures),
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    }
    try:
        _execute(client, environment)
    except CellExecutionError as error:
        raise failure(reached, f"{error.ename}: {error.evalue}") from None
    except DeadKernelError:
        raise failure(reached, "the kernel died, perhaps for lack of memory") from None
    # A value that fails while it is being displayed leaves an error without stopping the run.
    for index, cell in enumerate(notebook.cells):
        for result in cell.get("outputs", []):
            if "ename" in result and "raises-exception" not in cell.metadata.get("tags", []):
                raise failure(index, f"{result.ename}: {result.evalue}")


def _execute(client: NotebookClient, environment: dict[str, str]) -> None:
    """Run in a thread: in the main one, nbclient takes Ctrl-C and reports it as a dead kernel."""
    # What cells print reaches the notebook all the same; this drops the kernel's own chatter.
    silent = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with (
        asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner,
        ThreadPoolExecutor(1) as pool,
    ):
        loop = runner.get_loop()
        task = loop.create_task(client.async_execute(False, env=environment, **silent))
        try:
            pool.submit(loop.run_until_complete, task).result()
        except KeyboardInterrupt:
            client.shutdown_kernel = "immediate"
            loop.call_soon_threadsafe(task.cancel)
            raise
