"""Start-up in a new process, in seconds. Less is better."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.probe import AGAINST, HERE
from benchmarks.timing import Amount, Row, seconds

_FIRST_ANSWERS = {
    "simulate": "rl.simulate(rl.Greedy(), 1000)",
    "search": "rl.simulate(rl.SmartRanger(), 2)",
    "advice": "rl.advise(rl.State('10♠', '7♦ 7♣ 4♥'))",
}
_ALL = "; ".join(_FIRST_ANSWERS.values())


def _took(code: str, cache: str, repeats: int = 1, checkout: str | Path = HERE) -> float:
    command = [sys.executable, "-c", f"import rangerlab as rl; {code}"]
    environment = os.environ | {"NUMBA_CACHE_DIR": cache}
    run = partial(subprocess.run, command, cwd=checkout, env=environment, check=True)
    return seconds(run, repeats)


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        yield Amount("import rangerlab", "seconds", _took("", folder, 3))
        for name, code in _FIRST_ANSWERS.items():
            work = f"The first ever {name}" if name == "simulate" else f"Then the first ever {name}"
            yield Amount(work, "seconds", _took(code, folder))
        yield Amount("All three in one process, once compiled", "seconds", _took(_ALL, folder, 3))
        for name, code in {"simulate": _FIRST_ANSWERS["simulate"], "All three": _ALL}.items():
            work = f"{name} in one process, from an empty cache"
            ours = _took(code, f"{folder}/our {name}")
            yield Amount(work, "seconds", ours)
            if AGAINST:
                theirs = _took(code, f"{folder}/their {name}", 1, AGAINST)
                yield work, "the other checkout", ours / theirs
