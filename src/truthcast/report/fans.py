"""The consensus on numbers, arranged for fan charts: its median and two intervals against each outcome."""

from collections import defaultdict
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

UNLIKE = 300
"""Questions are not about one quantity if a tenth of their ranges are this many times narrower than all together."""


class FanBand(NamedTuple):
    claimed: float
    low: Floats
    high: Floats


class Fan(NamedTuple):
    """Each array has an entry for each of `questions`, which are in order of closing."""

    series: str | None
    unit: str
    """What the values are: "number", "date", or "range" for the place from 0 to 1 in each question's own range."""
    questions: Ints
    closes: np.ndarray | None
    """As datetime64, where each question of a series has a close of its own."""
    median: Floats
    bands: list[FanBand]
    """The widest first."""
    outcomes: Floats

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
        members, is_series = np.array(listed), code != NO_CODE
        is_dated = is_series and closes is not None and (closes[members] < NEVER - 1).all()
        if len(members) > 1 and (is_dated or _share_a_scale(asked, members)):
            dates = closes[members] if closes is not None and is_dated else None
            fans.append(_in_own_units(asked, members, _series_name(panel, members[0]) if is_series else None, dates))
        else:
            unlike[kind.levels] += listed
    fans.sort(key=lambda fan: (-len(fan.questions), fan.series or ""))
    for levels, listed in unlike.items():
        members = questions[np.isin(questions, listed)]
        fans.append(_of_bins(asked, members) if levels is None else _on_own_ranges(asked, members))
    return fans


def _share_a_scale(asked: QuestionResults, members: Ints) -> bool:
    low, high = asked.ranges["low"][members], asked.ranges["high"][members]
    widths = (high - low)[high > low]  # a unanimous crowd's range is empty, and says nothing of scale
    return not len(widths) or bool(UNLIKE * np.quantile(widths, 0.1) >= high.max() - low.min())


def _series_name(panel: Panel | None, question: int) -> str:
    assert panel is not None and panel.series is not None
    names = panel.columns.get("series")
    return str(names[question]) if names is not None else f"Series {panel.series[question] + 1}"


def _in_own_units(asked: QuestionResults, members: Ints, series: str | None, closes: Ints | None) -> Fan:
    kind = asked.kinds[members[0]]
    dates = None if closes is None or not np.diff(closes).all() else closes.astype("datetime64[us]")
    unit = "date" if isinstance(kind, Date) else "number"
    return Fan(series, unit, members, dates, *_spread(kind, _values(asked, members)), asked.happened[members])


def _on_own_ranges(asked: QuestionResults, members: Ints) -> Fan:
    scaled = np.vectorize(on_scale, otypes=[float])
    logs = asked.kinds.shapes.logs[asked.kinds.codes[members]].astype(bool)[:, None]
    low, high = (scaled(asked.ranges[end][members, None], logs) for end in ("low", "high"))
    gaps = scaled(np.column_stack([_values(asked, members), asked.happened[members]]), logs) - (low + high) / 2
    places = 0.5 + np.where(high > low, gaps / np.where(high > low, high - low, 1), np.sign(gaps))
    return Fan(None, "range", members, None, *_spread(asked.kinds[members[0]], places[:, :-1]), places[:, -1])


def _of_bins(asked: QuestionResults, members: Ints) -> Fan:
    """A band is made of whole bins, so what it claims is their chance, which is a little above its level."""
    claims = sorted(USUAL_INTERVALS, reverse=True)
    levels = [0.5, *((1 + side * claim) / 2 for claim in claims for side in (-1, 1))]
    found = [bins_at(asked.consensus[asked.columns[each] : asked.columns[each + 1]], levels) for each in members]
    bins, widths = np.array([places for places, _ in found]), asked.kinds.widths[members]
    bands = []
    for low, high in zip(bins.T[1::2], bins.T[2::2], strict=True):
        chances = [below[last + 1] - below[first] for (_, below), first, last in zip(found, low, high, strict=True)]
        bands.append(FanBand(round(float(np.mean(chances)), 2), low / widths, (high + 1) / widths))
    return Fan(
        None, "range", members, None, (bins[:, 0] + 0.5) / widths, bands, (asked.happened[members] + 0.5) / widths
    )


def _values(asked: QuestionResults, members: Ints) -> Floats:
    return asked.consensus[asked.columns[members, None] + np.arange(asked.kinds.widths[members[0]])]


def _spread(kind: Kind, values: Floats) -> tuple[Floats, list[FanBand]]:
    """The median, or NaN if it is not among the levels, and the intervals that are nearest to the usual two."""
    assert isinstance(kind, Number)
    intervals = kind.intervals()
    claims = {min(intervals, key=lambda claim: abs(claim - usual)) for usual in USUAL_INTERVALS if intervals}
    bands = [FanBand(claim, *values[:, intervals[claim]].T) for claim in sorted(claims, reverse=True)]
    return values[:, kind.levels.index(0.5)] if 0.5 in kind.levels else np.full(len(values), np.nan), bands
