"""An experiment's tables: the consensus to be nudged, and then what was published and what happened.

The readers are imported late, so that the rest of the package does not wait for polars.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from truthcast._runtime.arrays import Bools, Floats
from truthcast.errors import InputError
from truthcast.performative.estimation import ROUNDED, WHY_RANDOMISE, Estimate, estimate_drift, randomise

if TYPE_CHECKING:
    import polars as pl

    from truthcast.io.layout import Layout
    from truthcast.io.values.table import Table

ALIASES = {
    "nudge": ("random nudge", "offset", "shift", "noise", "jitter", "perturbation", "randomisation", "randomization"),
    "consensus": ("baseline", "unrandomised", "unrandomized"),
}


def estimate(table: Any, *, level: float = 0.95, layout: "Layout | None" = None) -> Estimate:
    """`estimate_drift` on a file or frame of outcome, published, nudge and optionally consensus and question."""
    from truthcast._runtime.wording import counted
    from truthcast.io.assembly.outcomes import read_yes_no
    from truthcast.io.reading import read_table

    optional = ["nudge", "consensus", "question"]
    rows = read_table(table, ["outcome", "published"], optional, aliases=ALIASES, layout=layout)
    if "nudge" not in rows:
        raise InputError(
            f"{rows.sheet.name} has no nudge column, so nothing says that the published values were randomised and α "
            f"cannot be estimated. {WHY_RANDOMISE} If you did randomise, head the amounts that you drew 'nudge'."
        )
    _refuse_repeats(rows)
    outcomes = read_yes_no(rows)
    resolved = np.isin(outcomes, (0, 1))
    columns = _filled(rows, resolved)
    try:
        found = estimate_drift(outcomes[resolved], level=level, **columns)
    except InputError as error:
        raise InputError(f"{rows.sheet.name}: {error}") from None
    if not resolved.all():
        rows.notes.append(f"Left out {counted(int((~resolved).sum()), 'question')}: open or annulled.")
    return replace(found, notes=tuple(rows.notes))


def randomise_table(
    table: Any, spread: float = 0.05, *, seed: int | None = None, layout: "Layout | None" = None
) -> tuple["pl.DataFrame", tuple[str, ...]]:
    """From question and consensus, the table that `estimate` reads, with its outcomes blank; and notes on the input."""
    import polars as pl

    from truthcast.io.reading import read_table
    from truthcast.io.values.probabilities import read_probabilities

    optional = ["status", "outcome", "option", "kind"]
    rows = read_table(table, ["question", "consensus"], optional, aliases=ALIASES, layout=layout)
    _keep_open_yes_no(rows)
    _refuse_repeats(rows)
    consensus = read_probabilities(rows, "consensus")
    rows.fault(np.flatnonzero(np.isnan(consensus)), "the consensus is missing.", "Fill it in, or remove the row.")
    rows.raise_if_errors()
    published, nudge = randomise(consensus, spread, seed=seed)
    columns = {"consensus": consensus, "nudge": nudge.round(12), "published": published.round(12)}
    frame = pl.DataFrame({"question": rows.text("question"), **columns}).with_columns(outcome=pl.lit(None, pl.String))
    return frame, tuple(rows.notes)


def _filled(rows: "Table", resolved: Bools) -> dict[str, Floats]:
    """The numbers of the resolved rows, none of which may be missing."""
    from truthcast.io.values.probabilities import read_probabilities

    columns = {role: read_probabilities(rows, role) for role in ("published", "consensus") if role in rows}
    columns["nudge"] = nudges = rows.numbers("nudge")
    for role, values in columns.items():
        remedy = "Fill it in; a question that was not nudged has the nudge 0."
        rows.fault(np.flatnonzero(resolved & np.isnan(values)), f"the {role} is missing.", remedy)
    before = columns["published"] - nudges
    wrong = np.abs(nudges) > 1 if "consensus" in rows else np.abs(before - 0.5) > 0.5 + ROUNDED
    rows.fault(
        np.flatnonzero(resolved & wrong),
        "no probability gives the published {published} after the nudge {nudge}.",
        "Write five points down as -0.05 or -5%.",
    )
    rows.raise_if_errors()
    return {role: values[resolved] for role, values in columns.items()}


def _keep_open_yes_no(rows: "Table") -> None:
    """`run --out` lists every question, but a nudge means something only on one that is still to be published."""
    from truthcast._runtime.wording import counted, listed
    from truthcast.io.assembly.declarations import kind_named
    from truthcast.io.assembly.outcomes import meanings
    from truthcast.io.values.names import folded
    from truthcast.io.values.numbers import is_missing
    from truthcast.questions.panel import UNRESOLVED

    wanted = np.ones(len(rows), bool)
    tests: dict[str, Callable[[pl.Series], Any]] = {
        **dict.fromkeys(("status", "outcome"), lambda words: meanings(words) == UNRESOLVED),
        "option": lambda words: meanings(words) == 1,
        "kind": lambda words: np.array([kind_named(word) == "yes/no" for word in words]),
    }
    for role, test in tests.items():
        cells = rows.labels(role)
        wanted &= cells.spread(is_missing(cells.names, rows.layout.missing) | test(folded(cells.names)))
    if "option" in rows:  # YES may be one of several options
        _, question, options = np.unique(rows.labels("question").codes, return_inverse=True, return_counts=True)
        wanted &= options[question] == 1
    if not wanted.any():
        raise InputError(f"{rows.sheet.name} has no open yes/no question. Nudge questions before they are published.")
    if not wanted.all():
        codes, names = rows.labels("question")
        others = listed(names.gather(codes[~wanted]).unique(maintain_order=True).to_list())
        rows.notes.append(f"Left out {counted(int((~wanted).sum()), 'row')}: not an open yes/no question ({others}).")
        rows.keep(np.flatnonzero(wanted))


def _refuse_repeats(rows: "Table") -> None:
    """Counting a question twice would make the interval too narrow."""
    if "question" in rows:
        _, first = np.unique(np.array(rows.text("question"), object), return_index=True)
        repeats = np.delete(np.arange(len(rows)), first)
        rows.fault(repeats, "the question {question} appears again.", "Keep one row for each question.")
        rows.raise_if_errors()
