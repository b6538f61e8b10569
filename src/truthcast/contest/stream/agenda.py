"""When a stream's questions close, and how many others they wait with."""

import heapq
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from truthcast.contest.stream.calendar import Overlaps
from truthcast.contest.stream.questions import Live
from truthcast.engine.schedule import is_squeezed
from truthcast.questions.panel import NEVER


@dataclass
class Agenda:
    least_overlap: int
    """As the user declared it."""
    clock: int = -NEVER
    waiting: int = 0
    """Questions that hold stakes."""
    allotted: float = 0.0
    """Over time, the sum of their allotments."""
    unforeseen: int = 0
    """How many staked with more waiting than was foreseen."""
    due: list[list[Any]] = field(default_factory=list)
    """A heap of [scheduled close, place in the order of asking, question]."""
    calendar: Overlaps = field(default_factory=Overlaps)

    def schedule(self, live: Live, place: int) -> None:
        if live.window:
            self.calendar.add(live.window.staked, live.window.expected)
            heapq.heappush(self.due, [live.window.scheduled, place, live.name])

    def take_due(self, until: int, unsettled: Mapping[str, Live]) -> dict[int, list[Live]]:
        """The questions whose scheduled close has come, by instant."""
        if not self.due:
            return {}
        due = []
        while self.due and self.due[0][0] <= until:
            time, _, name = heapq.heappop(self.due)
            if name in unsettled:
                due.append((time, unsettled[name]))
        return {time: [live for _, live in group] for time, group in groupby(due, lambda entry: entry[0])}

    def scheduled_overlap(self, live: Live) -> int:
        return max(
            self.calendar.peak(live.window.staked, live.window.expected) if live.window else 1, self.least_overlap
        )

    def enter(self, live: Live) -> int:
        """Over time: note that a forecaster is about to stake, and return the overlap."""
        overlap = self.scheduled_overlap(live)
        if not live.stakes:
            self.waiting += 1
            live.allotment = 1 / (overlap + 1)
            self.allotted += live.allotment
            # Earlier stakes were sized before later questions were asked, so what counts is what they all foresaw.
            self.unforeseen += is_squeezed(self.waiting, round(self.waiting / self.allotted) - 1)
        return overlap

    def settle(self, live: Live) -> None:
        self.waiting -= bool(live.standing or live.stakes)
        self.allotted -= live.allotment

    def close(self, now: int, closing: list[Live], over_time: bool) -> list[tuple[Live, int]]:
        """Note that these close at one instant, and pair each with its overlap."""
        together = 0 if over_time else len([live for live in closing if live.standing])
        self.waiting += together
        planned = []
        for live in closing:
            overlap, live.ended = self.scheduled_overlap(live), now
            if live.standing and not over_time:
                foreseen = max(overlap, together)
                self.unforeseen += self.waiting > foreseen
                overlap = max(foreseen, self.waiting)
            planned.append((live, overlap))
        return planned

    def caveats(self, over_time: bool) -> tuple[str, ...]:
        caveats = []
        if self.clock > -NEVER and not over_time:
            caveats.append(
                "Each forecaster's last forecast is scored, which is truthful only if no question's close "
                "depended on its outcome."
            )
        if self.unforeseen:
            caveats.append(
                f"Questions that staked while more were awaiting their outcomes than was foreseen: "
                f"{self.unforeseen:,}. They staked less than earlier ones. To prevent that, give each question's "
                "expected_at, or the tournament's overlap."
            )
        return tuple(caveats)
