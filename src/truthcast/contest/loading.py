"""From anything that a user may pass to a checked panel."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from truthcast.errors import InputError, choose
from truthcast.io.arrays import panel_from_arrays
from truthcast.ledger.marker import is_ledger
from truthcast.questions.panel import Panel

if TYPE_CHECKING:
    from truthcast.io.layout import Layout


def load_panel(
    forecasts: Any,
    outcomes: Any = None,
    *,
    timing: str = "auto",
    layout: "Layout | None" = None,
    kind: Any = None,
    levels: Any = None,
) -> Panel:
    """Any input that `run` takes, checked."""
    choose("timing", timing, dict.fromkeys(("auto", "final", "average")))
    if isinstance(forecasts, Panel):
        return forecasts
    if isinstance(forecasts, np.ndarray | list | tuple):
        if timing == "average":
            raise InputError("Arrays carry no times, so they cannot be scored over time. Pass a frame or a file.")
        return panel_from_arrays(forecasts, outcomes, kind=kind, levels=levels)
    if is_ledger(forecasts, outcomes):
        from truthcast.contest.live.inputs import ledger_panel

        return ledger_panel(forecasts, timing)
    from truthcast.io.layout import Layout
    from truthcast.io.reading import read_panel

    if levels is not None:
        raise InputError("levels= is for arrays. In a file or a frame, give each value's level in a quantile column.")
    if kind is not None:
        if not isinstance(kind, str):
            raise InputError('For a file or a frame, name the kind, as in kind="number", and give ranges as columns.')
        layout = replace(layout or Layout(), kind="probability" if kind in ("yes/no", "choice") else kind)  # type: ignore[arg-type]
    return read_panel(forecasts, outcomes, timing=timing, layout=layout)
