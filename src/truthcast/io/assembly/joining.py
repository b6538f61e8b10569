"""From rows, one for each option or level, to whole forecasts."""

from collections.abc import Mapping
from itertools import compress, pairwise

import numpy as np
import polars as pl

from truthcast._runtime.arrays import Bools, Floats, Ints
from truthcast._runtime.sorting import changes, distinct_pairs, gather, used_codes
from truthcast._runtime.wording import SHOWN, counted, listed
from truthcast.io import limits
from truthcast.io.assembly.declarations import DECLARING, KindFinder, on_grid
from truthcast.io.assembly.forecasts import Names, Rows
from truthcast.io.assembly.matching import refuse_twins
from truthcast.io.assembly.outcomes import MEANINGS, Outcomes
from truthcast.io.values.cells import Labels
from truthcast.io.values.table import Table
from truthcast.questions.chances import SUM_TOLERANCE, misses_one
from truthcast.questions.kinds import Kind, Kinds, Number, YesNo
from truthcast.questions.panel import offsets
from truthcast.questions.revisions import Revisions

STRAY, SPARE = -1, -2
"""In place of a row's position in its forecast: it fits no option, or gives a level that few others gave."""


def join_rows(
    table: Table, rows: Rows, names: Names, outcomes: Outcomes, declared: Mapping[int, Kind], votes: Bools
) -> tuple[Revisions, Kinds]:
    """Whole forecasts, and each question's kind. Only forecasters with `votes` have a say in a question's levels."""
    if rows.part is None and not declared and not outcomes.texts.keys() & DECLARING:
        return Revisions(*rows[:3], rows.number, None), Kinds.same(YesNo(), len(names.questions))
    joiner = Joiner(table, rows, names)
    kinds, slots = joiner.find_kinds(KindFinder(outcomes, declared, names.units), votes)
    return joiner.join(kinds, slots), kinds


class Joiner:
    """A pair is a question with one of its parts. A head is the first row of a forecast."""

    def __init__(self, table: Table, rows: Rows, names: Names) -> None:
        self.table, self.rows, self.names = table, rows, names
        self.part = np.zeros_like(rows.question) if rows.part is None else rows.part
        self.owners, self.parts, self.pair_of_row = distinct_pairs(
            rows.question, self.part, len(names.questions), len(names.options) + len(names.levels)
        )
        self.heads = np.flatnonzero(changes(*rows.moments()))
        self.lengths = np.diff(self.heads, append=len(rows.number))
        self.question = gather(rows.question, self.heads)
        self.withdrawn = np.isnan(gather(rows.number, self.heads))

    def find_kinds(self, finder: KindFinder, votes: Bools) -> tuple[Kinds, Ints]:
        """Each question's kind, and each pair's position in that question's forecasts."""
        order, count = np.lexsort([self._first_rows(), self.owners]), len(self.names.questions)
        names: list[str | float] = [*self.names.options, *self.names.levels]
        parts, usual = self.parts[order].tolist(), self._usual_levels(votes)[order].tolist()
        is_answered = used_codes(self.question[~self.withdrawn], count)
        rest = np.flatnonzero(~is_answered).tolist()
        found = finder.unanswered(rest, has_values=bool(self.names.levels), has_options=any(self.names.options))
        starts, places = np.flatnonzero(changes(self.owners)).tolist(), []
        alike: dict[object, tuple[Kind, list[int]]] = {}  # most questions are like an earlier one
        for question, (start, stop) in zip(self.owners[starts].tolist(), pairwise([*starts, len(parts)]), strict=True):
            if not is_answered[question]:
                places += [0] * (stop - start)
                continue
            key = (*parts[start:stop], *usual[start:stop], *finder.declarations(question))
            if key not in alike:
                given = [names[part] for part in parts[start:stop]]
                options = tuple(name for name in given if name and isinstance(name, str))
                levels = tuple(name for name in compress(given, usual[start:stop]) if isinstance(name, float))
                kind = (self.table.layout.kind == "cdf" and on_grid(options)) or finder.answered(
                    question, options, levels
                )
                alike[key] = kind, _positions(kind, given)
            found[question], own = alike[key]
            places += own
        slots = np.empty(len(order), np.int64)
        slots[order] = places
        return Kinds.of(found.get(question) or YesNo() for question in range(count)), slots

    def _first_rows(self) -> Ints:
        """Where in the table each option first appears, since options keep the user's order. Levels rise."""
        first = np.full(len(self.owners), len(self.table), np.uint32)
        if len(self.names.options) > 1:
            origin = np.arange(len(self.part), dtype=np.uint32) if self.rows.origin is None else self.rows.origin
            np.minimum.at(first, self.pair_of_row, origin)
        return np.where(self.parts < len(self.names.options), first, len(self.table))

    def _usual_levels(self, votes: Bools) -> Bools:
        """The pairs that most of a question's forecasters gave in their first forecast, or else the commonest."""
        if not self.names.levels or not len(self.heads):
            return np.zeros(len(self.owners), np.bool_)
        who = gather(self.rows.who, self.heads)
        voting = changes(self.question, who) & ~self.withdrawn & votes[who]
        voters = np.bincount(self.question[voting], minlength=len(self.names.questions))[self.owners]
        pairs = self.pair_of_row if voting.all() else self.pair_of_row[np.repeat(voting, self.lengths)]
        counts = np.bincount(pairs, minlength=len(self.owners))
        most = np.zeros(len(self.names.questions), np.int64)
        np.maximum.at(most, self.owners, counts)
        return np.where(2 * counts > voters, True, counts == most[self.owners])

    def join(self, kinds: Kinds, slots: Ints) -> Revisions:
        rows, heads = self.rows, self.heads
        widths, numeric = gather(kinds.widths, self.question), gather(kinds.numeric, self.question)
        cells = offsets(widths)
        limits.PROBABILITIES.check(int(cells[-1]), self.table.sheet.name)
        self._refuse_strays(slots, widths, numeric)
        if numeric.any():
            self._sort_crossed(numeric)
        reports, rank = rows.number, np.arange(len(slots)) - np.searchsorted(self.owners, self.owners)
        if (self.lengths != widths).any() or (slots != rank).any():
            # An option that a forecast does not mention gets 0. One spare cell takes the levels that are not wanted.
            reports = np.repeat(np.append(np.where(numeric | self.withdrawn, np.nan, 0.0), 0), np.append(widths, 1))
            slot = gather(slots, self.pair_of_row)
            places = np.repeat(cells[:-1], self.lengths) + slot
            places[slot < 0] = -1
            reports[places] = rows.number
            reports = reports[:-1]
            if numeric.any():
                self._fill_levels(reports, cells, kinds)
        if kinds.options and len(heads):
            self._make_chances(reports, cells, widths, ~numeric & ~self.withdrawn & (widths > 1))
        time = None if rows.time is None else gather(rows.time, heads)
        return Revisions(self.question, gather(rows.who, heads), time, reports, cells)

    def _refuse_strays(self, slots: Ints, widths: Ints, numeric: Bools) -> None:
        rows, table = self.rows, self.table
        if (slots == STRAY).any():
            strays = np.flatnonzero(gather(slots == STRAY, self.pair_of_row) & ~np.isnan(rows.number))
            table.fault(
                rows.in_table(strays),
                "this row is not one of two or more options of {question}, nor a forecast of its kind.",
                "Give a choice one row for each of its options, a yes/no question no option, and a number only values.",
            )
            table.raise_if_errors()
        if len(self.names.options) > 1 and ((self.lengths != widths) & ~numeric).any():  # else all name every option
            refuse_twins(table, "option", Labels(self.part, pl.Series(self.names.options)), rows.moments(), rows.origin)
        muddled = (self.lengths > widths) & ~numeric & ~self.withdrawn
        if (gone := np.isnan(rows.number)).any():
            muddled |= np.logical_or.reduceat(gone, self.heads) & np.logical_or.reduceat(~gone, self.heads)
        self._fault(muddled, "{forecaster} answers {question} in two ways at once.", "Keep one.")

    def _sort_crossed(self, numeric: Bools) -> None:
        values = self.rows.number
        falls = np.append(False, values[1:] < values[:-1])
        falls[self.heads] = False
        if (crossed := np.logical_or.reduceat(falls, self.heads) & numeric).any():
            own = np.flatnonzero(np.repeat(crossed, self.lengths))
            values[own] = values[own][np.lexsort([values[own], np.searchsorted(self.heads, own, "right")])]
            self._note("Sorted, as their quantiles crossed", crossed)

    def _fill_levels(self, reports: Floats, cells: Ints, kinds: Kinds) -> None:
        """A missing level is read off the line between the forecaster's own values, and stays flat beyond them."""
        gaps = np.flatnonzero(np.isnan(reports))
        heads = np.searchsorted(cells, gaps, "right") - 1
        gaps, heads = gaps[~self.withdrawn[heads]], heads[~self.withdrawn[heads]]
        if not len(gaps):
            return
        lacking = np.bincount(heads, minlength=len(self.heads)) > 0
        own, number = np.flatnonzero(np.repeat(lacking, self.lengths)), np.cumsum(lacking)
        level_of = np.array([np.nan] * len(self.names.options) + self.names.levels)
        lowest, highest = (level_of[self.part[self.heads[heads] + step]] for step in (0, self.lengths[heads] - 1))
        shapes = kinds.shapes
        wanted = shapes.levels[shapes.level_starts[kinds.codes[self.question[heads]]] + gaps - cells[heads]]
        # Levels lie between 0 and 1, so adding each forecast's number lays them all along one rising line.
        line = np.repeat(number[lacking], self.lengths[lacking]) + level_of[self.part[own]]
        reports[gaps] = np.interp(number[heads] + wanted.clip(lowest, highest), line, self.rows.number[own])
        self._note("Filled in from their own other levels, as some were missing", lacking)

    def _make_chances(self, reports: Floats, cells: Ints, widths: Ints, is_choice: Bools) -> None:
        """Make each of these forecasts sum to exactly 1."""
        if self.table.layout.kind == "cdf":
            reports[cells[1:][is_choice & (self.lengths < widths)] - 1] = 1
            steps = np.diff(reports, prepend=0)
            steps[cells[:-1]] = reports[cells[:-1]]
            np.copyto(reports, steps, where=np.repeat(is_choice, widths))
            falls = np.logical_or.reduceat(reports < 0, cells[:-1]) | (self.lengths < widths - 1)
            problem = "the CDF that {forecaster} gives on {question} falls, or leaves out a threshold."
            self._fault(falls & is_choice, problem, "Give a chance at every threshold, never below the one before.")
        totals = np.where(is_choice, np.add.reduceat(reports, cells[:-1]), 1.0)
        self._fault(
            uneven := misses_one(totals),
            "the probabilities that {forecaster} gives the options of {question} sum to {total}.",
            f"Make them sum to 1, give or take {SUM_TOLERANCE}."
            + ("" if self.rows.time is None else " All the rows of one forecast need the same time."),
            total=[f"{total:.6g}" for total in totals[uneven][:SHOWN]],
        )
        if (widths == widths[0]).all():  # which spares a copy as long as the table
            reports.reshape(-1, widths[0])[:] /= totals[:, None]
        else:
            reports /= np.repeat(totals, widths)

    def _fault(self, chosen: Bools, problem: str, remedy: str, **details: list[str]) -> None:
        self.table.fault(self.rows.in_table(self.heads[chosen]), problem, remedy, **details)
        self.table.raise_if_errors()

    def _note(self, what: str, chosen: Bools) -> None:
        heads = self.heads[chosen]
        who = listed(self.names.forecasters.gather(np.unique(self.rows.who[heads])).to_list())
        where = listed([self.names.questions[question] for question in np.unique(self.question[chosen])], 3)
        self.table.notes.append(f"{what}: {counted(len(heads), 'forecast')} by {who}, on {where}.")


def _positions(kind: Kind, given: list[str | float]) -> list[int]:
    """Where each of these options or levels belongs in a forecast. A yes/no question may have the one option Yes."""
    if isinstance(kind, YesNo):
        return [0 if name == "" or MEANINGS.get(str(name).lower()) == 1 else STRAY for name in given]
    wanted = kind.levels if isinstance(kind, Number) else kind.options or ()
    if tuple(given) == wanted:
        return list(range(len(given)))
    position: dict[object, int] = {name: place for place, name in enumerate(wanted)}
    return [
        position.get(name, SPARE if isinstance(kind, Number) and isinstance(name, float) else STRAY) for name in given
    ]
