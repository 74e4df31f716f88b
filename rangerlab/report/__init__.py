"""Run notebooks afresh and publish them as HTML that works offline. `rangerlab report` calls it."""


class CellFailed(RuntimeError):
    """A cell raised, or its kernel died. The message names the notebook and the cell."""
