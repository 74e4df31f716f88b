"""Numbers, paths and NAME=VALUE settings, as people type them in a shell."""

import os
import re
from argparse import ArgumentTypeError
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import Any

_WHOLE = re.compile(r"[-+]?(\d{1,30}|[1-9]\d{0,2}([,_]\d{3}){1,9}|\d+(\.\d+)?[eE]\+?\d{1,2})")
_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def whole(text: str) -> int:
    """Read 1000000, 1,000,000, 1_000_000 or 1e6. Not 1.000, which some write for a thousand."""
    if _WHOLE.fullmatch(text.strip()):
        number = Decimal(re.sub("[,_]", "", text))
        if number == int(number):
            return int(number)
    raise ArgumentTypeError(f"{text!r} is not a whole number such as 2000, 2,000 or 2e3")


def factor(text: str) -> float:
    """Read a multiplier such as 0.1, 10 or 1,000. Not 1.000, which some write for a thousand."""
    try:
        value = _value(text.strip())
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None
    if isinstance(value, bool | str):
        raise ArgumentTypeError(f"{text!r} is not a number such as 0.1 or 10")
    return float(value)


def path(text: str) -> Path:
    """Read a path. An empty one, as from an unset shell variable, is not the current folder."""
    if not text.strip():
        raise ArgumentTypeError("the path is empty")
    return Path(os.path.expanduser(text))  # noqa: PTH111 (Path's own raises on an unknown user)


def settings(texts: Iterable[str]) -> dict[str, Any]:
    """Read NAME=VALUE pairs. A value is a number or a flag if it looks like one, or else text."""
    found: dict[str, Any] = {}
    for text in texts:
        name, equals, value = (part.strip() for part in text.partition("="))
        name = name.lower().replace("-", "_")
        if not (name and equals):
            raise ValueError(f"{text!r} is not a setting of the form NAME=VALUE")
        if name in found:
            raise ValueError(f"{name} is set twice")
        found[name] = value if name == "deck" else _value(value)
    return found


def _value(text: str) -> Any:
    with suppress(ArgumentTypeError):
        return whole(text)
    if re.fullmatch(r"[1-9]\d{0,2}\.000", text):
        raise ValueError(f"{text!r} could be a thousand times too small; leave out the point")
    with suppress(ValueError):
        return float(text)
    return _FLAGS.get(text.lower(), text)
