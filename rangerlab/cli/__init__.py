"""The `rangerlab` command."""

import io
import json
import os
import sys
from collections.abc import Sequence

from rangerlab.cli import commands
from rangerlab.cli.parser import make_parser
from rangerlab.report import CellFailed

# The package's errors give advice for Python; this is the same advice for a shell.
_IN_A_SHELL = {
    "rangerlab.train(rules)": "rangerlab train",
    "with keep_games=False": "alone, without --csv",
    "pass keep_games=False": "play one strategy, without --csv",
    "pass a dict by name": "name each once",
    "n_jobs": "--jobs",
    "start from FIVE_CARD or TWO_PLAYER": "use --rules five-card or two-player",
    "start from TWO_PLAYER": "use --rules two-player",
}


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. The status is 0, 1 for a failed cell, 2 for bad input or 130 for Ctrl-C."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a pipe on Windows has no suit symbols otherwise
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        options = make_parser().parse_args(arguments)
        text, result = getattr(commands, options.command)(options)
        print(
            json.dumps(result, indent=2, ensure_ascii=False) if options.json else text, flush=True
        )
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except CellFailed as error:
        return _fail(error, 1)
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else error, 2)
    except (ValueError, TypeError, MemoryError) as error:
        cause = str(error) or "out of memory"
        for python, shell in _IN_A_SHELL.items():
            cause = cause.replace(python, shell)
        return _fail(cause, 2)
    except KeyboardInterrupt:
        return _fail("interrupted", 130)
    return 0


def _fail(cause: object, status: int) -> int:
    line = " ".join(str(cause).split())
    print(
        "rangerlab:",
        line if len(line) <= 600 else f"{line[:400]} ... {line[-150:]}",
        file=sys.stderr,
    )
    return status
