"""When each question opened, closed and resolved, and so how its forecasts can be scored."""

import numpy as np

from truthcast._runtime.arrays import Bools, Ints
from truthcast.errors import InputError
from truthcast.io.outcomes import Outcomes
from truthcast.io.times import COUNTED_BEFORE, DAY
from truthcast.questions.panel import NEVER, UNRESOLVED


def check_schedule(outcomes: Outcomes, codes: Ints, answered: Bools, times: Ints | None, timing: str) -> bool:
    """Refuse times that cannot be true, and say whether forecasts are scored over time."""
    table, dates = outcomes.table, outcomes.dates
    _refuse_mixed_clocks(outcomes, times)
    window = timing != "final" and times is not None and _window(outcomes, answered & (codes != UNRESOLVED))
    if not window:
        _explain_final(outcomes, times, timing)
    resolved = np.where(codes == UNRESOLVED, NEVER, dates["resolved_at"])
    _check_close(outcomes, resolved, over_time=window)
    undated = resolved == NEVER
    if not undated.all():
        table.fault(
            outcomes.rows[undated & (codes >= 0)],
            "{question} has an outcome but no resolved_at, though other questions have one.",
            "Fill it in, or remove the column to take the questions in order.",
        )
    table.settle()
    return window


def _check_close(outcomes: Outcomes, resolved: Ints, *, over_time: bool) -> None:
    dates = outcomes.dates
    closed = np.minimum(dates["closed_at"], resolved)
    if over_time:
        closed = np.minimum(closed, dates["scheduled_close_at"])
        outcomes.table.fault(
            outcomes.rows[(dates["opened_at"] != NEVER) & (closed < dates["opened_at"])],
            "{question} closes or resolves before it opens at {opened_at}.",
            "Correct the dates. A date with no time means its 00:00.",
        )
    else:
        outcomes.table.fault(
            outcomes.rows[(dates["closed_at"] != NEVER) & (dates["closed_at"] > resolved) & ~_ended_early(outcomes)],
            "{question} closes at {closed_at}, after it resolves at {resolved_at}.",
            "Close it no later than its outcome was known. A date with no time means its 00:00.",
        )


def _ended_early(outcomes: Outcomes) -> Bools:
    """Unlike a close, a deadline is set in advance, so the outcome may be known days before it."""
    table, dates = outcomes.table, outcomes.dates
    planned = "closed_at" in table and "clos" not in table.sheet.headers[table.columns["closed_at"]].lower()
    return (dates["closed_at"] - dates["resolved_at"] >= DAY) & planned


def _window(outcomes: Outcomes, decided: Bools) -> bool:
    table = outcomes.table
    opened, scheduled = outcomes.dates["opened_at"], outcomes.dates["scheduled_close_at"]
    complete = (opened != NEVER) & (scheduled != NEVER)
    if not complete.any():
        return False
    remedy = "Correct the dates, or score only the last forecasts with --timing final."
    table.fault(
        outcomes.rows[decided & ~complete],
        "{question} lacks opened_at or scheduled_close_at, though other questions have both.",
        remedy,
    )
    table.fault(
        outcomes.rows[complete & (scheduled <= opened)],
        "{question} opens at {opened_at}, which is not before its scheduled close at {scheduled_close_at}.",
        remedy,
    )
    table.settle()
    return True


def _explain_final(outcomes: Outcomes, times: Ints | None, timing: str) -> None:
    if timing == "average" and (times is None or len(times)):
        raise InputError(
            "Scoring over time needs a time on each forecast, and opened_at and scheduled_close_at on the "
            "questions. Add them, or use --timing final."
        )
    if times is not None:
        advice = " With opened_at and scheduled_close_at, forecasts are scored over time." * (timing == "auto")
        outcomes.table.notes.append(
            "Each forecaster's last forecast is scored, which is truthful only if no question's close "
            f"depended on its outcome.{advice}"
        )


def _refuse_mixed_clocks(outcomes: Outcomes, times: Ints | None) -> None:
    """Round 3 cannot be compared with a date. Numbers that merely run past 10,000 leave no such gap."""
    columns = {**outcomes.dates, **({} if times is None else {"time": times})}
    if counts := [role for role, values in columns.items() if values.min(initial=0) < COUNTED_BEFORE]:
        dated = [role for role, values in columns.items() if ((values >= 0) & (values != NEVER)).any()]
        if dated and not any(((values >= COUNTED_BEFORE) & (values < 0)).any() for values in columns.values()):
            raise InputError(
                f"The column {counts[0]} holds small numbers, such as rounds or years, but {dated[0]} holds "
                "dates. Use dates throughout, or numbers throughout."
            )
