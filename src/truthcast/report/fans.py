"""The consensus on numbers, arranged for fan charts: its median and two intervals against each outcome."""

from collections import defaultdict
from functools import partial
from typing import NamedTuple

import numpy as np

from truthcast._runtime.arrays import Floats, Ints
from truthcast.contest.own_units import USUAL_INTERVALS
from truthcast.contest.question_results import QuestionResults
from truthcast.contest.result import Result
from truthcast.questions.kinds import Date, Kind, Number
from truthcast.questions.losses import on_scale
from truthcast.questions.panel import ANNULLED, NO_CODE, Panel
from truthcast.questions.times import NEVER
from truthcast.report.confidence import bins_at, is_binned

UNLIKE = 30
"""Questions are not about one quantity if a tenth of their ranges are this many times narrower than all together."""
FOLLOWING, FEWEST_TO_FOLLOW = 0.6, 12
"""The correlation between neighbours, over at least so many questions, above which they are joined by a line."""
MOST_ALONE = 4
"""So few questions with nothing in common each get a chart of their own."""


class FanBand(NamedTuple):
    claimed: float
    low: Floats
    high: Floats


class Fan(NamedTuple):
    """Each array has an entry for each of `questions`, which are in order of closing."""

    name: str | None
    """Of the series, or of a lone question."""
    unit: str
    """What the values are: "number", "date", or "range" for the place from 0 to 1 in each question's own range."""
    questions: Ints
    median: Floats
    bands: list[FanBand]
    """The widest first."""
    outcomes: Floats
    closes: np.ndarray | None = None
    """As datetime64, where each question of a series has a close of its own."""
    is_path: bool = False
    """Whether the questions follow one quantity through time."""

    def held(self, band: FanBand) -> tuple[int, int]:
        """How many outcomes fell inside a band, and how many there are."""
        inside = (band.low <= self.outcomes) & (self.outcomes <= band.high)
        return int(inside.sum()), int(np.count_nonzero(~np.isnan(self.outcomes)))


def fans_of(result: Result) -> list[Fan]:
    """One for each series, the longest first. Questions with units of their own share a fan, each on its own range."""
    asked, panel = result.asked, result.panel
    kinds = asked.kinds
    drawable = np.array([isinstance(kind, Number) or is_binned(kind) for kind in kinds.distinct], bool)[kinds.codes]
    questions = np.flatnonzero(drawable & ~np.isnan(asked.consensus[asked.columns[:-1]]) & (asked.outcomes != ANNULLED))
    closes = panel.calendar.closed if panel and panel.calendar else None
    if closes is not None:
        questions = questions[np.argsort(closes[questions], kind="stable")]
    series = np.full(len(kinds), NO_CODE) if panel is None or panel.series is None else panel.series
    alike: dict[tuple[int, Number], list[int]] = defaultdict(list)
    unlike: dict[tuple[float, ...] | None, list[int]] = defaultdict(list)  # by their levels, or None for bins
    fans = []
    for question in questions.tolist():
        kind = kinds[question]
        if isinstance(kind, Number):
            # Without a series, only questions with one declared range, or none, can be about one quantity.
            alike[series[question], kind if series[question] == NO_CODE else type(kind)(kind.levels)].append(question)
        else:
            unlike[None].append(question)
    for (code, kind), listed in alike.items():
        members, name = np.array(listed), None if code == NO_CODE else _series_name(panel, listed[0])
        dates = closes[members] if name is not None and closes is not None and closes[listed[-1]] < NEVER - 1 else None
        is_path = dates is not None or _follow_on(_values(asked, members).mean(axis=1))
        if len(members) > 1 and (is_path or _share_a_scale(asked, members)):
            fans.append(_in_own_units(asked, members, name, dates, is_path))
        else:
            unlike[kind.levels] += listed
    for levels, listed in unlike.items():
        members = questions[np.isin(questions, listed)]
        if levels is None:
            fans.append(_of_bins(asked, members))
        elif len(members) > MOST_ALONE:
            fans.append(_on_own_ranges(asked, members))
        else:
            titles = ((asked.titles and asked.titles[each]) or str(asked.names[each]) for each in members)
            fans += map(partial(_in_own_units, asked), members[:, None], titles)
    return sorted(fans, key=lambda fan: (-len(fan.questions), fan.name or ""))


def _follow_on(values: Floats) -> bool:
    """Whether each is much like the one before, as in a series through time whose file has no dates."""
    gaps = values - values.mean()
    return len(values) >= FEWEST_TO_FOLLOW and bool(gaps[1:] @ gaps[:-1] > FOLLOWING * (gaps @ gaps))


def _share_a_scale(asked: QuestionResults, members: Ints) -> bool:
    low, high = asked.ranges["low"][members], asked.ranges["high"][members]
    widths = (high - low)[high > low]  # a unanimous crowd's range is empty, and says nothing of scale
    return not len(widths) or bool(UNLIKE * np.quantile(widths, 0.1) >= high.max() - low.min())


def _series_name(panel: Panel | None, question: int) -> str:
    assert panel is not None and panel.series is not None
    names = panel.columns.get("series")
    return str(names[question]) if names is not None else f"Series {panel.series[question] + 1}"


def _in_own_units(
    asked: QuestionResults, members: Ints, name: str | None, closes: Ints | None = None, is_path: bool = False
) -> Fan:
    kind = asked.kinds[members[0]]
    dates = None if closes is None or not np.diff(closes).all() else closes.astype("datetime64[us]")
    unit, spread = "date" if isinstance(kind, Date) else "number", _spread(kind, _values(asked, members))
    return Fan(name, unit, members, *spread, asked.happened[members], dates, is_path)


def _on_own_ranges(asked: QuestionResults, members: Ints) -> Fan:
    scaled = np.vectorize(on_scale, otypes=[float])
    logs = asked.kinds.shapes.logs[asked.kinds.codes[members]].astype(bool)[:, None]
    low, high = (scaled(asked.ranges[end][members, None], logs) for end in ("low", "high"))
    gaps = scaled(np.column_stack([_values(asked, members), asked.happened[members]]), logs) - (low + high) / 2
    places = 0.5 + np.where(high > low, gaps / np.where(high > low, high - low, 1), np.sign(gaps))
    return Fan(None, "range", members, *_spread(asked.kinds[members[0]], places[:, :-1]), places[:, -1])


def _of_bins(asked: QuestionResults, members: Ints) -> Fan:
    """A band is made of whole bins, so what it claims is their chance, which is a little above its level."""
    claims = sorted(USUAL_INTERVALS, reverse=True)
    levels = [0.5, *((1 + side * claim) / 2 for claim in claims for side in (-1, 1))]
    found = [bins_at(_values(asked, each), levels) for each in members[:, None]]
    bins, before, after = (np.vstack(column).T for column in zip(*found, strict=True))
    widths, bands = asked.kinds.widths[members], []
    for low in range(1, len(levels), 2):
        claimed = round(float(np.mean(after[low + 1] - before[low])), 2)
        bands.append(FanBand(claimed, bins[low] / widths, (bins[low + 1] + 1) / widths))
    return Fan(None, "range", members, (bins[0] + 0.5) / widths, bands, (asked.happened[members] + 0.5) / widths)


def _values(asked: QuestionResults, members: Ints) -> Floats:
    return asked.consensus[asked.columns[members, None] + np.arange(asked.kinds.widths[members[0]])]


def _spread(kind: Kind, values: Floats) -> tuple[Floats, list[FanBand]]:
    """The median, or NaN if it is not among several levels, and the intervals that are nearest to the usual two."""
    assert isinstance(kind, Number)
    if kind.width == 1:
        return values[:, 0], []
    intervals = kind.intervals() or {round(kind.levels[-1] - kind.levels[0], 9): (0, -1)}
    claims = {min(intervals, key=lambda claim: abs(claim - usual)) for usual in USUAL_INTERVALS}
    bands = [FanBand(claim, *values[:, intervals[claim]].T) for claim in sorted(claims, reverse=True)]
    return values[:, kind.levels.index(0.5)] if 0.5 in kind.levels else np.full(len(values), np.nan), bands
