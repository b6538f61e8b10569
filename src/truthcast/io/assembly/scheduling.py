"""When each question opened, closed and resolved, and so how its forecasts can be scored."""

import numpy as np

from truthcast._runtime.arrays import Bools, Ints
from truthcast._runtime.sorting import gather
from truthcast.errors import InputError
from truthcast.io.assembly.forecasts import Rows
from truthcast.io.assembly.outcomes import Outcomes
from truthcast.io.layout import CLOSES
from truthcast.io.values.table import Table
from truthcast.io.values.times import COUNTED_BEFORE, DAY
from truthcast.questions.panel import NEVER, UNRESOLVED


def place_deadlines(outcomes: Outcomes, table: Table, rows: Rows) -> None:
    """Give each close that is a bare date its time of day. Then count a deadline as the close that was scheduled."""
    dates, day = outcomes.dates, table.layout.deadline_day
    for role in (*CLOSES, "resolved_at"):
        if role not in outcomes.table or day == "start" or (day is None and (rows.time is None or role not in CLOSES)):
            continue
        bare = outcomes.table.whole_days(role, dates[role])
        if day == "end":
            dates[role] = dates[role] + bare * (DAY - 1)
        elif bare.any() and rows.time is not None:
            starts = np.full(max(len(bare), int(rows.question.max(initial=0)) + 1), NEVER)
            starts[: len(bare)][bare] = dates[role][bare]
            since = rows.time - gather(starts, rows.question)
            table.fault(
                np.sort(rows.in_table(np.flatnonzero((since > 0) & (since < DAY)))),
                "{forecaster} forecast on the day that {question} closes, and its deadline has no time of day.",
                "Pass --deadline-day end if that whole day counts, or --deadline-day start if none of it does.",
            )
            table.raise_if_errors()
    deadline = dates["deadline"]
    if "deadline" in outcomes.table:  # unlike a close, it is set in advance, so the outcome may be known before it
        dates["closed_at"] = np.minimum(dates["closed_at"], np.where(deadline > dates["resolved_at"], NEVER, deadline))
        dates["scheduled_close_at"] = np.minimum(dates["scheduled_close_at"], deadline)


def check_schedule(outcomes: Outcomes, codes: Ints, answered: Bools, times: Ints | None, timing: str) -> bool:
    """Refuse times that cannot be true, and say whether forecasts are scored over time."""
    dates, opened = outcomes.dates, outcomes.dates["opened_at"]
    _refuse_mixed_clocks(outcomes, times)
    over_time = timing != "final" and times is not None and _has_windows(outcomes, answered & (codes != UNRESOLVED))
    resolved = np.where(codes == UNRESOLVED, NEVER, dates["resolved_at"])
    if over_time:
        outcomes.fault(
            (opened != NEVER) & (np.minimum(dates["closed_at"], resolved) < opened),
            "{question} closes or resolves before it opens at {opened_at}.",
            "Correct the dates. A date with no time means its 00:00.",
        )
    elif timing == "average" and (times is None or len(times)):
        raise InputError(
            "Scoring over time needs a time on each forecast, and opened_at and scheduled_close_at on the "
            "questions. Add them, or use --timing final."
        )
    else:
        outcomes.fault(
            (dates["closed_at"] != NEVER) & (dates["closed_at"] > resolved),
            "{question} closes at {closed_at}, after it resolves at {resolved_at}.",
            "Close it no later than its outcome was known. A date with no time means its 00:00. "
            "If this is the close that was planned, pass its column to --scheduled-column.",
        )
    if (resolved != NEVER).any():
        outcomes.fault(
            (resolved == NEVER) & (codes >= 0),
            "{question} has an outcome but no resolved_at, though other questions have one.",
            "Fill it in, or remove the column to take the questions in order.",
        )
    outcomes.table.raise_if_errors()
    return over_time


def _has_windows(outcomes: Outcomes, decided: Bools) -> bool:
    opened, scheduled = outcomes.dates["opened_at"], outcomes.dates["scheduled_close_at"]
    complete = (opened != NEVER) & (scheduled != NEVER)
    if not complete.any():
        return False
    remedy = "Correct the dates, or score only the last forecasts with --timing final."
    problem = "{question} lacks opened_at or scheduled_close_at, though other questions have both."
    outcomes.fault(decided & ~complete, problem, remedy)
    problem = "{question} opens at {opened_at}, which is not before its scheduled close."
    outcomes.fault(complete & (scheduled <= opened), problem, remedy)
    outcomes.table.raise_if_errors()
    return True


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
