"""The order of the steps within an instant. Files, streams and the server all go through this loop."""

from truthcast._runtime.arrays import Codes, Floats, stretch
from truthcast._runtime.compiled import Loop
from truthcast.engine import steps
from truthcast.engine.records import Journal
from truthcast.engine.schedule import Schedule
from truthcast.engine.state import EngineState
from truthcast.engine.table import QuestionTable, prefetch_after, question_at
from truthcast.questions.panel import ANNULLED, History
from truthcast.questions.question import Who
from truthcast.scoring.over_time import timeline_of


def _play(
    state: EngineState,
    table: QuestionTable,
    history: History | None,
    schedule: Schedule,
    journal: Journal,
    work: steps.Workspace,
    previews: Codes,
    together: int,
    first: int,
    last: int,
) -> None:
    """Play the instants `first:last`. Then give each of `previews` the consensus that it would get if it closed.

    A preview counts as one of `together` closes. All of an instant's closes come first, so no consensus sees an
    outcome of its own instant.
    """
    closing, resolving = schedule.closing, schedule.resolving
    for instant in range(first, last + 1):
        # The previews are one more round of closes. A second call of `close` would be compiled a second time.
        previewing = instant == last
        closes = previews
        if not previewing:
            closes = stretch(closing.questions, closing.starts[instant], closing.starts[instant + 1])
        for number in closes:
            steps.close(state, question_at(table, number), together if previewing else len(closes), work)
        if previewing:
            break
        for number in closes:
            if schedule.waits[number]:
                steps.hold(state, question_at(table, number), 1.0)
        for number in stretch(resolving.questions, resolving.starts[instant], resolving.starts[instant + 1]):
            question = question_at(table, number)
            prefetch_after(table, number)
            if schedule.waits[number]:
                steps.hold(state, question, -1.0)
            if table.outcomes[number] != ANNULLED:
                entries = journal.part(table.starts[number], table.starts[number + 1])
                if history is None:
                    table.losses[number] = steps.resolve(state, question, None, entries, work)
                else:
                    table.losses[number] = steps.resolve(state, question, timeline_of(history, number), entries, work)
        state.pool.end_instant()
        state.numbers.end_instant()


def _weigh(state: EngineState, who: Who, weights: Floats) -> None:
    state.learner.weigh(who, weights)


PLAY = Loop(_play, compile_seconds=3.3)
WEIGH = Loop(_weigh, compile_seconds=0.15)
