"""The `rangerlab` command."""

import io
import json
import os
import sys
from collections.abc import Sequence

from rangerlab.cli import commands
from rangerlab.cli.parser import make_parser
from rangerlab.report import CellFailed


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
    except (ValueError, TypeError, OSError) as error:
        return _fail(error, 2)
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
