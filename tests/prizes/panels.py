"""Panels made straight from Python values, for tests that need many or odd ones."""

import numpy as np

from truthcast.questions.building import Questions, build_panel
from truthcast.questions.kinds import Kinds, YesNo
from truthcast.questions.panel import ANNULLED
from truthcast.questions.revisions import Revisions

WINDOW = 10
"""Over time, a question opens at time 0 and by default is scheduled to close at this time."""


def panel_of(forecasts, outcomes, *, kinds=None, over_time=False, forecasters=None, **columns):
    """From (question, forecaster, forecast or None to withdraw[, time]) and {question: outcome or None if annulled}.

    Each of `columns` is {question: value}, for the field of `Questions` with that name.
    """
    names, people = list(outcomes), forecasters or list(dict.fromkeys(row[1] for row in forecasts))
    kinds = Kinds.of((kinds or {}).get(name, YesNo()) for name in names)
    happened = np.array([np.nan if outcomes[name] is None else outcomes[name] for name in names], float)

    def column(field, default, kind=None):
        values = [columns.get(field, {}).get(name, default) for name in names]
        return np.array(values, kind) if kind else values

    questions = Questions(
        names,
        kinds,
        np.where(np.isnan(happened), ANNULLED, np.where(kinds.numeric, 0, happened)).astype(np.int64),
        happened if kinds.has_numbers else None,
        opened=column("opened", 0, np.int64),
        scheduled=(scheduled := column("scheduled", WINDOW, np.int64)),
        resolved=np.where((early := column("resolved", -1, np.int64)) < 0, scheduled, early),
        groups=column("groups", None),
        decisions=column("decisions", None),
        **{field: column(field, np.nan, float) for field in ("weights", "chances", "published")},
    )
    question_code, code = ({name: place for place, name in enumerate(each)} for each in (names, people))
    events = [
        (question_code[question], code[name], time[0] if time else 0, None if said is None else np.ravel(said))
        for question, name, said, *time in forecasts
    ]
    return build_panel(questions, people, Revisions.of(events, kinds.widths), over_time=over_time, keep_absent=True)


def rows_of(table):
    """From {question: {forecaster: forecast}}."""
    return [(question, name, said) for question, row in table.items() for name, said in row.items()]
