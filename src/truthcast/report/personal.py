"""The forecasters' own records in the report: as many as fit, each with as many questions as fit."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from truthcast._runtime.arrays import Ints
from truthcast.questions.panel import Label
from truthcast.report.feedback import ForecasterRecord
from truthcast.report.findings import Findings
from truthcast.report.listings import size_of
from truthcast.report.wording import shortened

FEWEST_ROWS, MOST_ROWS = 5, 1000
SAMPLE, SAMPLE_ROWS = 9, 20
"""How many records, of how many rows, are made first to see what a record and a row take."""
SHORTEST_ROW = 120
SPARE = 0.9
"""The share of the room that is planned for, since other records may have longer rows than those."""


class PersonalRecords(NamedTuple):
    sections: list[Markup]
    anchors: dict[Label, str]
    """For each forecaster who has a record, the id of its section."""
    left_out: int
    """How many others have answered a scored question."""
    rows_each: int | None
    """The most questions that a record lists, if that cuts any short."""


def personal_records(findings: Findings, render: Callable[[ForecasterRecord, str], str], room: int) -> PersonalRecords:
    """From the top of the leaderboard down. Shorter records for everyone come before long ones for a few."""
    board = findings.board.filter(findings.board["answered"] > 0)
    if not findings.is_replayable:
        return PersonalRecords([], {}, 0, None)
    names, answered = board["forecaster"].to_list(), board["answered"].to_numpy()

    def section(record: ForecasterRecord, place: int) -> Markup:
        effects = [effect._replace(title=shortened(effect.title, 160)) for effect in record.questions]
        return Markup(re.sub(r"\n\s+", "\n", render(replace(record, questions=effects), f"f{place + 1}")))

    sample = np.unique(np.linspace(0, len(names) - 1, SAMPLE).astype(int))
    tried = [findings.feedback.of(names[place], SAMPLE_ROWS) for place in sample]
    short = np.mean([size_of(section(record, 0)) for record in tried])
    bare = np.mean([size_of(section(replace(record, questions=[]), 0)) for record in tried])
    row = max((short - bare) / np.minimum(answered[sample], SAMPLE_ROWS).mean(), SHORTEST_ROW)
    rows = _rows_that_fit(answered, (SPARE * room - bare * len(names)) / row)
    sections = []
    for place, name in enumerate(names):
        html = section(findings.feedback.of(name, rows), place)
        if (room := room - size_of(html)) < 0:
            break
        sections.append(html)
    anchors = {name: f"f{place + 1}" for place, name in enumerate(names[: len(sections)])}
    is_cut = bool((answered[: len(sections)] > rows).any())
    return PersonalRecords(sections, anchors, len(names) - len(sections), rows if is_cut else None)


def _rows_that_fit(answered: Ints, total: float) -> int:
    """The largest limit on each record's rows under which they come to no more than `total`.

    >>> _rows_that_fit(np.array([10, 500, 500]), 210)
    100
    """
    limits = np.arange(FEWEST_ROWS, MOST_ROWS + 1)
    counts = np.bincount(np.minimum(answered, MOST_ROWS), minlength=MOST_ROWS + 1)
    longer = len(answered) - np.cumsum(counts)
    totals = np.cumsum(longer)[limits - 1]
    return int(limits[totals <= total].max(initial=FEWEST_ROWS))
