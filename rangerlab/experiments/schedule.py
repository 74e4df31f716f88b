"""Cuts a simulation into pieces of a moment each, and runs them on joblib.

A game depends only on its seed and number, so no way of cutting can change a result. Short pieces
keep Ctrl-C, the progress bar and checkpoints prompt, for fast and slow strategies alike.
"""

import contextlib
import itertools
import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import cloudpickle
import joblib

from rangerlab import checks
from rangerlab.experiments.pieces import Job, Piece
from rangerlab.strategies.base import OneByOne

_PIECE_SECONDS = 0.25
_GROWTH = 8  # the most that a piece may outgrow the last one timed
_PROBE_SECONDS = 0.001  # long enough to time
_POOL_SECONDS = 0.02  # less work than this is done before threads would have started
_PROCESS_SECONDS = 4.0  # and less than this before processes would have paid for their start

Span = tuple[int, int]


def check_jobs(n_jobs: object) -> int:
    """The number of workers: as given, else as in `joblib.parallel_config`, else all cores."""
    if n_jobs is None:
        return joblib.parallel.get_active_backend()[1] or -1
    count = checks.whole("n_jobs", n_jobs, -1024, 1024)
    if count == 0:
        raise ValueError("n_jobs must be a number of workers, or -1 for all cores, not 0")
    return count


class Cutter:
    """Hands out the games still to play, in pieces sized by how long the earlier ones took."""

    def __init__(self, spans: Iterable[Span]) -> None:
        self._spans = deque(spans)
        self.left = sum(stop - start for start, stop in self._spans)
        self.workers = 1
        self._size, self._pace, self._quickest = 1, 0.0, math.inf

    @property
    def seconds_left(self) -> float:
        """The work not yet handed out, for one worker."""
        return self.left * self._pace

    def __iter__(self) -> Iterator[Span]:
        while self._spans:
            start, stop = self._spans.popleft()
            # Pieces shrink towards the end, so that the workers finish together.
            share = self.left // (2 * self.workers) if self.workers > 1 else self.left
            size = min(stop - start, self._size, max(1, self._size // 32, share))
            if start + size < stop:
                self._spans.appendleft((start + size, stop))
            self.left -= size
            yield start, start + size

    def learn(self, games: int, seconds: float) -> None:
        """Take note of a finished piece."""
        seconds = max(seconds, 1e-6)
        self._pace, self._quickest = seconds / games, min(self._quickest, seconds)
        # A strategy with a high cost for each call needs pieces long enough to spread it.
        fitting = max(_PIECE_SECONDS, 2 * self._quickest) / self._pace
        self._size = max(1, int(min(fitting, max(self._size, _GROWTH * games))))


def play_spans(
    job: Job, whole: Piece, spans: Iterable[Span], n_jobs: int, receive: Callable[[Piece], None]
) -> None:
    """Play the given spans of `whole`, and hand each piece to `receive` as it finishes."""
    cutter = Cutter(spans)

    def finished(piece: Piece) -> None:
        cutter.learn(piece.stop - piece.start, piece.seconds)
        receive(piece)

    # Time a few pieces here. The first may include compiling or loading, so it does not count.
    # Plain Python is timed for longer, as a wrong guess could start processes for nothing.
    python = any(isinstance(strategy, OneByOne) for strategy in job.strategies)
    for probe, span in enumerate(cutter):
        piece = job.play(*span, whole)
        finished(piece) if probe else receive(piece)
        if probe and piece.seconds > _PROBE_SECONDS * (20 if python else 1):
            break

    # Kernels release the GIL, so threads serve them; plain Python needs processes.
    slow = python and cutter.seconds_left > _PROCESS_SECONDS and _travels(job)
    prefer = "processes" if slow else "threads"
    backend = joblib.parallel.get_active_backend(prefer=prefer)[0]
    shared = getattr(backend, "supports_sharedmem", False)
    if not cutter.left or (shared and cutter.seconds_left < _POOL_SECONDS):
        for span in cutter:
            finished(job.play(*span, whole))
        return
    if not (shared or slow or _travels(job)):
        raise ValueError(
            f"{job.strategies} uses something that cannot be sent to another process, such as an "
            "open file or a lock; open it inside the function, or use the threading backend"
        )

    cutter.workers = max(1, backend.effective_n_jobs(n_jobs))
    tasks = (joblib.delayed(job.play)(*span, whole if shared else None) for span in cutter)
    options: dict[str, Any] = {"n_jobs": n_jobs, "prefer": prefer, "batch_size": 1}
    if not backend.supports_return_generator:
        with joblib.Parallel(**options) as parallel:
            while wave := list(itertools.islice(tasks, 2 * cutter.workers)):
                for piece in parallel(wave):
                    finished(piece)
        return
    pieces = joblib.Parallel(return_as="generator_unordered", **options)(tasks)
    try:
        for piece in pieces:
            finished(piece)
    except BaseException as error:
        pieces.throw(error)  # stops the workers; merely closing it would add a warning


def _travels(job: Job) -> bool:
    """Whether a job can be sent to another process."""
    with contextlib.suppress(Exception):
        return bool(cloudpickle.dumps(job))
    return False
