"""Choose which forecasts to check, and gather what was found by forecaster."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from truthcast._runtime.arrays import Bools, Floats, Ints
from truthcast._runtime.compiled import compiling
from truthcast.contest.paying.cut_off import cut_off
from truthcast.errors import InputError
from truthcast.io.layout import Layout
from truthcast.questions.panel import Panel
from truthcast.studies.check.hindsight.pay import pay_what_if
from truthcast.studies.check.hindsight.standings import ScoreWhatIf, WeightWhatIf
from truthcast.studies.check.hindsight.what_if import WhatIf
from truthcast.studies.check.hunt import Hunt
from truthcast.studies.check.payoffs import Payoff, PayPayoff, WeightPayoff
from truthcast.studies.check.verdict import NEARLY, Verdict
from truthcast.studies.check.worlds import Said

BUDGET = 5.0
"""The rough number of seconds after which a default search checks only some of each forecaster's forecasts."""


@dataclass(frozen=True)
class Hindsight(Verdict):
    """The most profitable lie in a contest, and a row for each forecaster, largest total gain first."""

    forecasters: tuple[dict[str, Any], ...] = ()
    notes: tuple[str, ...] = ()
    reading: str = ""
    """How the input was read."""
    is_share: bool = True
    """Whether amounts are shares of the weight or the purse. Otherwise they are scores."""


class _Checked(NamedTuple):
    forecaster: int
    question: int
    belief: Said
    best_report: Said
    gain: float
    honest: float | None


def check_contest(
    panel: Panel, payoffs: Sequence[Payoff], limit: int | None, progress: Callable[[int, int], None] | None
) -> Hindsight:
    """Check the same forecasts for each payoff: at most `limit` by each forecaster, evenly spread."""
    if not ((panel.outcomes >= 0) & (panel.sizes > 0)).any():
        raise InputError("No question has both a forecast and an outcome, so there is nothing to check.")
    if isinstance(payoffs[0], PayPayoff):
        panel, left_out = cut_off(panel, None, Layout())
        panel = replace(panel, notes=(*panel.notes, *(note.finding for note in left_out)))
    what_ifs = [_what_if(payoff, panel) for payoff in payoffs]
    counts = what_ifs[0].counts()
    if not counts.any():
        raise InputError("Every resolved question has a weight of 0, so there is nothing to check.")
    seconds = np.repeat(sum(what_if.seconds() for what_if in what_ifs) * counts, panel.sizes)
    chosen = _spread(panel, seconds > 0, limit or _affordable_limit(panel, seconds))
    if limit is None:
        chosen &= _affordable_forecasters(panel, seconds * chosen, what_ifs[0].earned())[panel.codes()]
    total, verdicts = int(chosen.sum()), []
    for place, what_if in enumerate(what_ifs):
        what_if.expect_work(float(seconds[chosen].sum()))
        checked: list[_Checked] = []
        for batch in _each_question(what_if, chosen):
            checked += batch
            if progress:
                progress(place * total + len(checked), len(what_ifs) * total)
        verdicts.append(_summary(what_if, checked, np.bincount(what_if.codes[seconds > 0])))
    return replace(verdicts[0], others=tuple(verdicts[1:]))


def _what_if(payoff: Payoff, panel: Panel) -> WhatIf:
    if isinstance(payoff, WeightPayoff):
        return WeightWhatIf(payoff, panel)
    return pay_what_if(payoff, panel) if isinstance(payoff, PayPayoff) else ScoreWhatIf(payoff, panel)


def _affordable_limit(panel: Panel, seconds: Floats) -> int:
    counts, totals = np.bincount(panel.codes(), seconds > 0), np.bincount(panel.codes(), seconds)
    limit = int(counts.max())
    while limit > 1 and totals @ np.minimum(limit / np.maximum(counts, 1), 1) > BUDGET:
        limit = limit * 3 // 4
    return limit


def _affordable_forecasters(panel: Panel, seconds: Floats, earned: Floats) -> Bools:
    """Where even one forecast each would take too long, those who did best come first."""
    costs, best_first = np.bincount(panel.codes(), seconds, len(earned)), np.argsort(-earned, kind="stable")
    affordable = np.empty(len(earned), bool)
    affordable[best_first] = (costs[best_first].cumsum() - costs[best_first]) <= 3 * BUDGET
    return affordable


def _spread(panel: Panel, eligible: Bools, limit: int) -> Bools:
    """Mark up to `limit` of each forecaster's eligible forecasts, one from the middle of each equal stretch."""
    places = np.flatnonzero(eligible)
    places = places[np.argsort(panel.codes()[places], kind="stable")]
    _, firsts, counts = np.unique(panel.codes()[places], return_index=True, return_counts=True)
    turn, count = np.arange(len(places)) - np.repeat(firsts, counts), np.repeat(counts, counts)
    limit = min(limit, int(counts.max()))
    chosen = np.zeros(len(eligible), bool)
    chosen[places] = ((turn + 1) * limit + count // 2) // count > (turn * limit + count // 2) // count
    return chosen


def _each_question(what_if: WhatIf, chosen: Bools) -> Iterator[list[_Checked]]:
    starts = what_if.panel.starts
    for number in what_if.questions(np.diff(np.append(0, chosen.cumsum())[starts]) > 0):
        seats = np.flatnonzero(chosen[starts[number] : starts[number + 1]])
        who, beliefs = what_if.who_on(number)[seats].tolist(), what_if.forecasts_on(number)[seats]
        yield [
            _Checked(forecaster, number, _said(belief), _said(lie.report), lie.gain, lie.honest)
            for forecaster, belief, lie in zip(who, beliefs, what_if.best_lies(number, seats), strict=True)
        ]


def _said(forecast: Floats) -> Said:
    return forecast.tolist() if len(forecast) > 1 else float(forecast[0])


def _summary(what_if: WhatIf, checked: list[_Checked], eligible: Ints) -> Hindsight:
    """`eligible` counts each forecaster's forecasts that could have been checked."""
    panel, payoff, earned = what_if.panel, what_if.payoff, what_if.earned().tolist()
    by_forecaster: dict[int, list[_Checked]] = {}
    for forecast in checked:
        by_forecaster.setdefault(forecast.forecaster, []).append(forecast)
    rows = [_row(panel, own, earned[code], int(eligible[code])) for code, own in sorted(by_forecaster.items())]
    top = max(checked, key=lambda forecast: forecast.gain)
    where = {"forecaster": panel.forecasters[top.forecaster], "question": panel.questions[top.question]}
    relative = top.gain / top.honest if top.honest and payoff.is_share else None
    story, nearly = [], False
    if top.gain:
        story.append("That is the forecast by {forecaster} on the question {question!r}.".format(**where))
    if isinstance(payoff, PayPayoff):
        with compiling(False):
            sound = Hunt(payoff, horizon=1).one_wager_is_truthful()
        nearly = sound and relative is not None and relative <= NEARLY
        if top.honest is not None:
            story.append(payoff.earnings(top.honest, top.gain))
        elif not sound:
            story.append("No one lie would have changed this contest, but in others it pays to lie under this method.")
    searched = (
        f"Searched {len(checked):,} of the {eligible.sum():,} last forecasts on resolved questions, by exact "
        f"expectation. Each was taken as its author's belief, and {what_if.method}."
    )
    if len(rows) < (everyone := np.count_nonzero(eligible)):
        searched += f" Of {everyone:,} forecasters, only the {len(rows):,} who did best were checked."
    return Hindsight(
        not top.gain, top.belief, top.best_report, top.gain, searched, tuple(story), where,
        tuple(sorted(rows, key=lambda row: -row["total_gain"])), (*panel.notes, *what_if.notes()), panel.reading,
        payoff.is_share, checked=payoff.label, honest=top.honest, relative_gain=relative, nearly_truthful=nearly,
    )  # fmt: skip


def _row(panel: Panel, own: list[_Checked], earned: float, forecasts: int) -> dict[str, Any]:
    best = max(own, key=lambda forecast: forecast.gain)
    return {
        "forecaster": panel.forecasters[best.forecaster],
        "earned": earned,
        "forecasts": forecasts,
        "checked": len(own),
        "lies": sum(forecast.gain > 0 for forecast in own),
        "total_gain": sum(forecast.gain for forecast in own),
        "question": panel.questions[best.question],
        "belief": best.belief,
        "best_report": best.best_report,
        "gain": best.gain,
    }
