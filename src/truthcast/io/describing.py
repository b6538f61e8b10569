"""How the input was read, in a line or two."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from truthcast._runtime.wording import counted, listed, quoted
from truthcast.io.formats.headers import plain
from truthcast.io.formats.sheet import Sheet
from truthcast.io.layout import Layout
from truthcast.questions.panel import NO_CODE, Panel

ORDERS = {"dmy": "the day first", "mdy": "the month first", "ymd": "the year first"}


def count_kinds(panel: Panel) -> dict[str, int]:
    counts: Counter[str] = Counter()
    for kind, count in zip(panel.kinds.distinct, np.bincount(panel.kinds.codes).tolist(), strict=False):
        counts[kind.name] += count
    return dict(counts)


def describe_contest(panel: Panel) -> str:
    kinds = ", ".join(counted(count, f"{name} question") for name, count in count_kinds(panel).items())
    timing = ", scored over time" if panel.history else "" if panel.times is None else ", scored on last forecasts"
    return f"{kinds} and {counted(len(panel.forecasters), 'forecaster')}{timing}"


def _describe_related(panel: Panel) -> str:
    """A column headed `group` may only have been meant to sort the questions, so say what it did."""
    said = ""
    if panel.groups is not None:
        members = counted(int(np.count_nonzero(panel.groups != NO_CODE)), "question")
        groups = counted(int(panel.groups.max()) + 1, "group")
        said += f" Each group counts as one question at most: {members} in {groups}."
    if panel.decisions is not None:
        taken = (panel.decisions != NO_CODE) & (panel.outcomes >= 0)
        if idle := int(np.count_nonzero(taken & (panel.multipliers == 0))):
            said += f" Counted for nothing, as an action had no chance or no weight: {counted(idle, 'decision')}."
    return said


def describe_tables(sheets: Sequence[Sheet], layout: Layout, panel: Panel) -> str:
    """It gets published with the results, so it names no folder, and nobody who was left out as asked."""
    shape = "one row per forecast" if layout.shape == "long" else f"one column per {str(layout.shape)[:-1]}"
    guessed: dict[str, list[str]] = {}
    unused: list[str] = []
    for outcomes, sheet in enumerate(sheets):
        for name, (role, *_) in layout.roles(bool(outcomes)).items():
            if role in ("info", "unused"):
                unused += [name] * (name in sheet.headers and name not in (*layout.ignore, *unused))
            elif role != "forecasts" and plain(name) != plain(role) and name not in guessed.setdefault(role, []):
                guessed[role].append(name)
    details = [f"{role} from {' and '.join(map(quoted, names))}" for role, names in guessed.items()]
    details += ["probabilities in percent"] * (layout.scale == "percent")
    details += ["probabilities of no"] * (layout.chance_of == "no")
    details += [f"dates with {ORDERS[layout.date_order]}"] if layout.date_order else []
    apart = f", with {sheets[1].public_name}" if sheets[1:] else ""
    return (
        f"Read {sheets[0].public_name} as {shape}{apart}: {describe_contest(panel)}."
        + (f" Took {', '.join(details)}." if details else "")
        + _describe_related(panel)
        + (f" Columns that affect no score: {listed(unused, 8)}." if unused else "")
    )
