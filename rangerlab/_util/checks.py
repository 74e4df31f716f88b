"""Argument checks whose errors name the value and the cause."""

import contextlib
import functools
import math
import numbers
import os
from collections.abc import Collection
from pathlib import Path

import numpy as np
import psutil


def whole(name: str, value: object, low: int = 0, high: int | None = None) -> int:
    """Return `value` as an int from `low` to `high`. A whole float such as 1e6 is accepted."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if isinstance(value, numbers.Integral):
        count = int(value)
    elif float(value).is_integer():
        count = int(float(value))
    else:
        raise ValueError(f"{name} must be a whole number, not {value!r}")
    if high is None and count < low:
        raise ValueError(f"{name} must be at least {low:,}, not {count:,}")
    if high is not None and not low <= count <= high:
        raise ValueError(f"{name} must be from {low:,} to {high:,}, not {count:,}")
    return count


def real(name: str, value: object, low: float, high: float = math.inf) -> float:
    """Return `value` as a finite float from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    if not (math.isfinite(value) and low <= float(value) <= high):
        limits = f"finite and at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise ValueError(f"{name} must be {limits}, not {value!r}")
    return float(value)


def flag(name: str, value: object) -> bool:
    """Return `value` as a bool. Text is refused, as "no" would read as true."""
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def choice(name: str, value: object, options: Collection[str]) -> str:
    """Return the option that `value` names, whatever its case and surrounding spaces."""
    if isinstance(value, str) and value.strip().lower() in options:
        return value.strip().lower()
    listed = ", ".join(map(repr, options))
    raise ValueError(f"{name} must be one of {listed}, not {value!r}")


def seed(value: object) -> int:
    """Return `value` as a seed, a whole number that fits 64 bits."""
    return whole("seed", value, 0, 2**64 - 1)


def path(name: str, value: object) -> Path:
    """Return `value` as a path. An empty one is refused, as it would mean the current folder."""
    if not isinstance(value, str | os.PathLike):
        raise TypeError(f"{name} must be a path, not {value!r}")
    if not os.fspath(value).strip():
        raise ValueError(f"{name} must be a path, but it is empty")
    return Path(os.path.expanduser(value))  # noqa: PTH111 (Path's own raises on an unknown user)


def fits_in_memory(what: str, size: float, advice: str) -> None:
    """Refuse work that needs `size` bytes when that is over half of the machine's memory."""
    limit = _memory() / 2
    if size > limit:
        raise ValueError(
            f"{what} would need {size / 1e9:,.1f} GB, over the limit of {limit / 1e9:,.1f} GB "
            f"(half of this machine's memory); {advice}"
        )


@functools.cache
def _memory() -> int:
    """This machine's bytes of memory, or its container's if that has fewer."""
    total: int = psutil.virtual_memory().total
    with contextlib.suppress(OSError, ValueError):
        return min(total, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return total


def store(frozen: object, **checked: object) -> None:
    """Put checked values into the fields of a frozen dataclass."""
    vars(frozen).update(checked)
