"""Cuts a simulation into pieces of a moment each, and runs them on joblib.

A game depends only on its seed and number, so no way of cutting can change a result. Short pieces
keep Ctrl-C, the progress bar and checkpoints prompt, for fast and slow strategies alike.
"""

import contextlib
import itertools
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from typing import Any

import cloudpickle
import joblib

from rangerlab import checks
from rangerlab.experiments.pieces import Job, Piece
from rangerlab.strategies.base import OneByOne

_PROBE_SECONDS = 0.004
_PIECE_SECONDS = 0.3
_LARGEST_PIECE = 2**19
_PROCESS_START_SECONDS = 4.0  # about what it costs to start worker processes

Span = tuple[int, int]


def check_jobs(n_jobs: object) -> int:
    """The number of workers: as given, else as in `joblib.parallel_config`, else all cores."""
    if n_jobs is None:
        return joblib.parallel.get_active_backend()[1] or -1
    count = checks.whole("n_jobs", n_jobs, -1024, 1024)
    if count == 0:
        raise ValueError("n_jobs must be a number of workers, or -1 for all cores, not 0")
    return count


def play_spans(job: Job, spans: Iterable[Span], n_jobs: int) -> Generator[Piece, None, None]:
    """Play the given spans of game numbers, yielding pieces as they finish."""
    left, size, pace = deque(spans), 1, 0.0
    # Time growing pieces here. The first may include compiling, so it does not count.
    for probe in itertools.count():
        if not left:
            return
        start, stop = left.popleft()
        piece = job.play(start, min(stop, start + size))
        if piece.stop < stop:
            left.appendleft((piece.stop, stop))
        yield piece
        pace = piece.seconds / (piece.stop - start)
        if probe and piece.seconds > _PROBE_SECONDS:
            break
        size *= 3

    remaining = sum(stop - start for start, stop in left)
    python = any(isinstance(strategy, OneByOne) for strategy in job.strategies)
    slow = python and remaining * pace > 2 * _PROCESS_START_SECONDS and _travels(job)
    # Kernels release the GIL, so threads serve them; plain Python needs processes.
    prefer = "processes" if slow else "threads"
    backend = joblib.parallel.get_active_backend(prefer=prefer)[0]
    workers = max(1, backend.effective_n_jobs(n_jobs))
    tasks = (joblib.delayed(job.play)(*span) for span in _cut(left, remaining, pace, workers))
    options: dict[str, Any] = {"n_jobs": n_jobs, "prefer": prefer, "batch_size": 1}
    if backend.supports_return_generator:
        yield from joblib.Parallel(return_as="generator_unordered", **options)(tasks)
    else:
        with joblib.Parallel(**options) as parallel:
            while wave := list(itertools.islice(tasks, 2 * workers)):
                yield from parallel(wave)


def _cut(spans: Iterable[Span], remaining: int, pace: float, workers: int) -> Iterator[Span]:
    """Pieces shrink towards the end, so that the workers finish together."""
    largest = min(_LARGEST_PIECE, int(_PIECE_SECONDS / pace))
    for first, stop in spans:
        start = first
        while start < stop:
            size = max(1, largest // 16, min(largest, remaining // (2 * workers)))
            size = min(size, stop - start)
            yield start, start + size
            start, remaining = start + size, remaining - size


def _travels(job: Job) -> bool:
    """Whether a job can be sent to another process."""
    with contextlib.suppress(Exception):
        return bool(cloudpickle.dumps(job))
    return False
