"""Play a season through a mechanism."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from truthcast._runtime.arrays import Floats, Ints
from truthcast._runtime.compiled import Loop, is_kernel_type
from truthcast.engine import steps
from truthcast.engine.records import Journal
from truthcast.engine.replay import STEPS_PER_QUESTION, Replay, workspace_for
from truthcast.engine.table import question_at
from truthcast.learners.base import Horizon
from truthcast.learners.elf import Elf
from truthcast.learners.elf_exact import is_small
from truthcast.questions.building import Answers, Questions, build_panel
from truthcast.questions.kinds import Kinds, YesNo
from truthcast.scoring.rules import as_rule
from truthcast.studies.check.mechanism import MechanismUnderTest
from truthcast.studies.check.responding import TRIALS, NextShare, next_share, respond
from truthcast.studies.simulate.seasons import Season

LEAST_RELATIVE_GAIN = 1e-10
"""A lie is judged against the liar's own share, so that even someone with next to no weight makes the most of it."""
LEAST_GAIN = 1e-70
"""Learners keep weights above a floor far below this, and at the floor a gamble would be free."""
COMPILE_HANDICAP = 3
"""Each learner is compiled apart, which the first time costs far more than loading numba does."""


class Record(NamedTuple):
    """What happened, question by question, and the final shares of the weight."""

    reports: Floats
    consensus: Floats
    outcomes: Ints
    losses: Floats
    """The consensus's."""
    weights: Floats


def play(
    tested: MechanismUnderTest, season: Season, reports: Floats, responders: int | None = None, reseed: int = 0
) -> Record:
    """Everyone says what `reports` holds, except that the first `responders` best-respond to the others' beliefs.

    With 0 responders, as against None, the loop for best responses still runs, which saves compiling a second one.
    """
    tested = replace(tested, settings=replace(tested.settings, seed=season.seed))
    outcomes, forecasters = (season.luck < season.chances).astype(np.int64), reports.shape[1]
    questions = Questions(range(len(outcomes)), Kinds.same(YesNo(), len(outcomes)), outcomes, in_turn=True)
    answers = Answers(forecasters * np.arange(len(outcomes) + 1), None, reports.flatten())
    panel = build_panel(questions, range(forecasters), answers)
    replay = Replay(panel, tested.settings, tested.start(Horizon(*reports.shape), reseed))
    if responders is None and tested.response is None:
        replay.finish()
    else:
        _in_turn(tested, replay, season, responders or 0)
    table = replay.table
    return Record(
        table.forecasts.reshape(reports.shape), table.consensus, table.outcomes, table.losses, replay.weights()
    )


def strategic_regret(tested: MechanismUnderTest, season: Season, record: Record) -> Floats:
    """After each question, the consensus's total loss less that of the best forecaster's beliefs (Definition 2.2)."""
    rule = as_rule(tested.settings.rule)
    totals = np.cumsum(rule.binary(season.beliefs, record.outcomes[:, None]), axis=0)
    regret: Floats = np.cumsum(record.losses) - totals.min(axis=1)
    return regret


def work(tested: MechanismUnderTest, questions: int, forecasters: int, responders: int = 0) -> int:
    """The steps in one season, on the scale by which a sweep decides whether to compile."""
    one_pass = forecasters + STEPS_PER_QUESTION
    trials = responders * TRIALS * 2 * (forecasters if tested.enumerates_draws else 1)
    lotteries = Elf.draws * samples(tested, questions, forecasters)
    return questions * (one_pass * (1 + trials) + lotteries) // COMPILE_HANDICAP


def samples(tested: MechanismUnderTest, questions: int, forecasters: int) -> bool:
    """Whether this is ELF, in a contest too large for exact weights."""
    return issubclass(tested.settings.learner_type, Elf) and not is_small(questions, forecasters)


def _in_turn(tested: MechanismUnderTest, replay: Replay, season: Season, responders: int) -> None:
    """For when reports depend on the weights, or outcomes on the consensus. It writes both into the panel."""
    questions, forecasters = season.beliefs.shape
    share = next_share(tested, replay.state, replay.table, workspace_for(replay.panel), forecasters)
    run = share.state.runner(_TURNS, work(tested, questions, forecasters, responders))
    if not is_kernel_type(type(share.reaction)):
        run = _TURNS.interpreted
    run(share, season, replay.journal, np.empty(responders))
    replay.state = share.state


def _turns(share: NextShare, season: Season, journal: Journal, responses: Floats) -> None:
    table = share.table
    for turn in range(len(season.luck)):
        for seat in range(len(responses)):
            responses[seat] = respond(share, turn, seat, LEAST_GAIN, LEAST_RELATIVE_GAIN)[0]
        for seat in range(len(responses)):
            table.forecasts[table.cells[turn] + seat] = responses[seat]
        state = share.state
        steps.close(state, question_at(table, turn), 1, share.work)
        yes = share.reaction.chance_of_yes(table.consensus[turn], season.chances[turn])
        table.outcomes[turn] = season.luck[turn] < yes
        table.losses[turn] = steps.resolve(state, question_at(table, turn), None, journal, share.work)
        state.pool.end_instant()


_TURNS = Loop(_turns, compile_seconds=6)
