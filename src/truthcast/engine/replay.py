"""Play a whole panel."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from truthcast._runtime.arrays import Codes, Floats
from truthcast._runtime.compiled import viewed
from truthcast.engine.instants import PLAY, WEIGH
from truthcast.engine.records import Journal
from truthcast.engine.schedule import schedule_of
from truthcast.engine.settings import Settings
from truthcast.engine.state import EngineState
from truthcast.engine.steps import Workspace
from truthcast.engine.table import table_of
from truthcast.engine.two_passes import play_in_passes
from truthcast.learners.base import Horizon
from truthcast.questions.panel import ANNULLED, NEVER, UNRESOLVED, Panel
from truthcast.questions.question import Everyone, ForecasterSubset, Who

STEPS_PER_QUESTION = 18


class Replay:
    """One pass over a panel: call `finish`, or go through `play`, and then read `weights()` and the `table`."""

    def __init__(
        self, panel: Panel, settings: Settings, state: EngineState | None = None, *, journal: bool = False
    ) -> None:
        """Pass `state` to continue from one that has already learned something."""
        self.panel = panel
        self.schedule = schedule_of(panel)
        closing, forecasters = self.schedule.closing.questions, len(panel.forecasters)
        if state is None:
            state = settings.start(Horizon(horizon_of(panel, closing), forecasters)).grown(forecasters)
            state = state.row_by_row() if panel.who is None and panel.history is None else state.side_by_side()
        if panel.kinds.has_numbers:
            state = state.with_series(0 if panel.series is None else int(panel.series.max()) + 1)
        self.state = state
        self.table = table_of(panel, state, takes_turns=panel.calendar is None)
        self.journal = Journal.blank(int(panel.starts[-1]) if journal else 0)
        never_closed = panel.outcomes == UNRESOLVED if panel.calendar is None else panel.calendar.closed == NEVER
        self._open = np.flatnonzero(never_closed & (panel.sizes > 0)).astype(np.uint32)
        self._layout = self.table.layout, panel.history is None
        self._work = workspace_for(panel)
        if state.pool.draws:
            uniforms = settings.draws().random(len(closing) + 1)
            self.table.drawn["uniform"] = uniforms[-1]  # each open question, as if it closed next
            self.table.drawn["uniform"][closing] = uniforms[:-1]

    def play(self, stops: int = 1) -> Iterator[int]:
        """Play everything, pausing at most `stops` times to yield how many instants are done."""
        instants, steps = self.schedule.instants, steps_in(self.panel)
        stops = max(min(stops, instants), 1)
        for stop in range(1, stops + 1):
            first, last = instants * (stop - 1) // stops, instants * stop // stops
            previews = self._open if stop == stops else self._open[:0]
            play = partial(self._play, first, last, previews, steps if stop == 1 else 0)
            play_in_passes(play, self.state, self.panel, steps, len(self.journal.losses) > 0)
            yield last

    def would_compile(self) -> bool:
        """Whether playing it would run compiled, and so release the GIL."""
        state = self.state
        return state.compiles and PLAY.would_compile(steps_in(self.panel), state.variant(self._layout), state.bulk)

    def advance(self, first: int, last: int) -> None:
        """Play only the instants `first:last`, for a caller who wants to look at the state between them."""
        steps = steps_in(self.panel) * (last - first) // max(self.schedule.instants, 1)
        self._play(first, last, self._open[:0], steps, self.state)

    def _play(self, first: int, last: int, previews: Codes, steps: int, state: EngineState) -> None:
        play = state.runner(PLAY, steps, self._layout)
        contest = state, self.table, self.panel.history, self.schedule, self.journal, self._work
        if play is PLAY.interpreted and state.compiles:
            contest = tuple(map(viewed, contest))
        play(*contest, previews, 1, first, last)

    def finish(self) -> "Replay":
        list(self.play())
        return self

    def weights(self) -> Floats:
        return shares(self.state, len(self.panel.forecasters))


def horizon_of(panel: Panel, closing: Codes) -> int:
    """The questions that the rate `paper` is tuned to: those that close and are not annulled."""
    annulled = panel.outcomes == ANNULLED
    return len(closing) - int(np.count_nonzero(annulled[closing]) if annulled.any() else 0)


def steps_in(panel: Panel) -> int:
    """The work of playing it, on the scale by which a loop decides whether to compile."""
    history, questions = panel.history, len(panel.questions)
    rows, columns = history or panel, questions if panel.kinds.widest == 1 else int(panel.widths.sum())
    return steps_for(
        questions, int(rows.starts[-1]), len(rows.forecasts), columns, bool(history), panel.kinds.has_numbers
    )


def steps_for(questions: int, forecasts: int, values: int, columns: int, over_time: bool, numbers: bool) -> int:
    """Fitted to the interpreter's times. `values` are in all the forecasts, and `columns` in all the consensuses."""
    per_forecast, per_value = (1.2, 0.6) if numbers else (0.6, 0.16)
    if over_time:
        per_forecast += 1.5
    return int(STEPS_PER_QUESTION * questions + 4 * columns + per_forecast * forecasts + per_value * values)


def workspace_for(panel: Panel) -> Workspace:
    longest = panel.sizes if panel.history is None else np.diff(panel.history.starts)
    return Workspace.blank(int(longest.max(initial=0)), panel.kinds.widest)


def shares(state: EngineState, forecasters: int | Codes) -> Floats:
    """The weights now of the first so many forecasters, or of those with these codes, summing to 1."""
    who: Who = ForecasterSubset(forecasters) if isinstance(forecasters, np.ndarray) else Everyone()
    weights = np.empty(len(forecasters) if isinstance(forecasters, np.ndarray) else forecasters)
    if len(weights):
        state.runner(WEIGH, len(weights) // 8, type(who))(state, who, weights)
    return weights / weights.sum()  # type: ignore[no-any-return]
