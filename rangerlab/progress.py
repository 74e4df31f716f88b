"""The one progress bar."""

from typing import Any

from rangerlab import checks

_DELAY = 2.0  # seconds; quick work shows no bar


def progress_bar(total: int, unit: str, show: bool | None, label: str | None = None) -> Any:
    """A tqdm bar. With `show=None` it appears on long work, unless RANGERLAB_QUIET is set."""
    from tqdm.auto import tqdm  # late, as it may import ipywidgets, which is slow

    if show is None:
        options = {"disable": checks.quiet(), "delay": _DELAY, "leave": False}
    else:
        options = {"disable": not checks.flag("progress", show)}
    bar: Any = tqdm
    return bar(total=total, unit=f" {unit}", unit_scale=total >= 10_000, desc=label, **options)
