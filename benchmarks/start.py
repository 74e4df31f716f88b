"""Start-up in a new process, in seconds. Less is better."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial

from benchmarks.timing import Row, seconds

_SIMULATE = "rl.simulate(rl.Greedy(), 1000); rl.simulate(rl.SmartRanger(), 2)"
_ADVISE = "rl.advise(rl.State('10♠', '7♦ 7♣ 4♥'))"


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as empty_cache:
        environment = os.environ | {"NUMBA_CACHE_DIR": empty_cache}

        def took(code: str, repeats: int) -> float:
            command = [sys.executable, "-c", f"import rangerlab as rl; {code}"]
            return seconds(partial(subprocess.run, command, env=environment, check=True), repeats)

        yield "import rangerlab", "one second", took("", 3)
        yield (
            "first ever three-card games, Greedy and SmartRanger",
            "one second",
            took(_SIMULATE, 1),
        )
        yield "the same, once compiled", "one second", took(_SIMULATE, 3)
        yield "then the first ever advice", "one second", took(_ADVISE, 1)
        yield "the same, once compiled", "one second", took(_ADVISE, 3)
