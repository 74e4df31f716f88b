"""Threads for kernels. joblib's own pool polls for results, which costs 10 ms a batch."""

import contextlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import joblib

from rangerlab import checks


def thread_count(n_jobs: int) -> int:
    """How many threads `n_jobs` asks for: -1 is one for each core, and -2 is one fewer."""
    jobs = checks.whole("n_jobs", n_jobs, -1024, 1024)
    if jobs == 0:
        raise ValueError("n_jobs must be a number of threads, or -1 for all cores, not 0")
    return jobs if jobs > 0 else max(int(joblib.cpu_count()) + 1 + jobs, 1)


@contextlib.contextmanager
def threaded_map(threads: int) -> Iterator[Callable[..., Iterator[Any]]]:
    """A `map` that runs on threads. An error or Ctrl-C drops the tasks not yet begun."""
    if threads <= 1:
        yield map
        return
    pool = ThreadPoolExecutor(threads)
    try:
        yield pool.map
    finally:
        pool.shutdown(cancel_futures=True)
