"""Which questions a purse is paid on while others are still open.

Until its scheduled close, a question has an outcome only if it resolved early, which mostly means YES. Counting it
would make saying 1 a riskless lie, so it waits for that close as it would have done for a NO.
"""

from dataclasses import replace
from datetime import date

import numpy as np

from truthcast._runtime.arrays import Bools, Ints
from truthcast._runtime.wording import counted, listed
from truthcast.errors import InputError
from truthcast.io.layout import Layout
from truthcast.prizes.base import PrizeNote
from truthcast.prizes.scores import question_worth
from truthcast.questions.panel import NEVER, UNRESOLVED, Panel


def cut_off(panel: Panel, as_of: str | date | None, layout: Layout) -> tuple[Panel, list[PrizeNote]]:
    """The panel with the questions that do not count yet reopened, and notes that say which."""
    counting = (question_worth(panel) > 0) & (panel.outcomes >= 0)
    still_open = (panel.outcomes == UNRESOLVED) & (panel.multipliers > 0)
    scheduled = np.full(len(counting), NEVER) if panel.scheduled is None else panel.scheduled
    if as_of is not None:
        due = scheduled <= _moment(as_of, layout)
        _refuse_undated(panel, counting & (scheduled == NEVER))
        panel, notes = _left_out(panel, counting & ~due, f"scheduled to close after {as_of}")
        missing = _noted(panel, still_open & due, f"Scheduled to close by {as_of} but not counted, having no outcome")
        return panel, notes + missing
    if panel.calendar is None:
        return panel, []
    early = counting & _not_due(panel, scheduled, panel.calendar.resolved, still_open)
    if still_open.any():
        return _left_out(panel, early, "resolved early and scheduled to close after the last event on file")
    advice = "If the purse was due on a fixed date, give it with --as-of."
    return panel, _noted(panel, early, "Counted before the scheduled close, as no question is open", advice=advice)


def _refuse_undated(panel: Panel, undated: Bools) -> None:
    if undated.any():
        raise InputError(
            "To pay as of a date, every resolved question needs a scheduled_close_at, and there is none for "
            f"{_names(panel, undated)}. Add it to the outcomes, or leave out --as-of."
        )


def _moment(as_of: str | date, layout: Layout) -> int:
    """A date with no time is read as the file's deadlines are, so that those on the day itself count."""
    import polars as pl

    from truthcast.io.values.times import DAY, parse_times

    (moment,), (ambiguous,) = parse_times(pl.Series([str(as_of).strip()]), layout.date_order)
    if moment == NEVER or ambiguous:
        raise InputError(f"Cannot tell which date {str(as_of)!r} is. Write it as 2026-06-30 or 2026-06-30T18:00.")
    whole_day = layout.deadline_day == "end" and ":" not in str(as_of)
    return int(moment) + whole_day * (DAY - 1)


def _not_due(panel: Panel, scheduled: Ints, resolved: Ints, still_open: Bools) -> Bools:
    """The questions whose scheduled close has not come, as far as the file shows.

    A file without `resolved_at` does not say what day it is. A NO is a clue: it cannot come early, so its close has
    passed. A YES with a later close may have come early. It is held back if a question that is due no later is still
    open, as when a YES due in December stands beside an open question due in June.
    """
    undated = (panel.outcomes >= 0) & (resolved > panel.last_event) & (scheduled != NEVER)
    is_no = (panel.outcomes == 0) & panel.kinds.yes_no
    now = scheduled.max(initial=panel.last_event, where=undated & is_no)
    in_doubt = ~undated | (scheduled >= scheduled.min(initial=NEVER, where=still_open))
    not_due: Bools = (scheduled != NEVER) & (scheduled > now) & in_doubt
    return not_due


def _left_out(panel: Panel, late: Bools, reason: str) -> tuple[Panel, list[PrizeNote]]:
    if not late.any():
        return panel, []
    panel = replace(panel, outcomes=np.where(late, UNRESOLVED, panel.outcomes))
    if not question_worth(panel).any():
        raise InputError(f"Every question with an outcome is {reason}. Give a later --as-of. Nothing was paid.")
    return panel, _noted(
        panel, late, f"Left out, as {reason}", " Counting only those that end early would reward saying 1."
    )


def _noted(panel: Panel, chosen: Bools, lead: str, why: str = "", advice: str = "") -> list[PrizeNote]:
    if not chosen.any():
        return []
    return [PrizeNote(f"{lead}: {counted(int(chosen.sum()), 'question')} ({_names(panel, chosen)}).{why}", advice)]


def _names(panel: Panel, chosen: Bools) -> str:
    return listed(panel.titles_of(np.flatnonzero(chosen)))
