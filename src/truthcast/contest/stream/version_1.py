"""Open a stream that was saved in format version 1.

That format held stakes in escrow from a question's close. They return to their owners here, and the question
settles by the present rule. It kept no scores, so such a stream goes on ranking by weight.
"""

import math
from typing import Any

import numpy as np

from truthcast._runtime.arrays import Bools
from truthcast.contest.stream.questions import Scored, SettledQuestion, UnsettledQuestion
from truthcast.contest.stream.state import StreamState
from truthcast.engine.records import Records
from truthcast.learners.base import FLOOR
from truthcast.pools.version_1 import features_from_version_1, pool_from_version_1
from truthcast.questions.kinds import kind_of
from truthcast.questions.times import NEVER

NO_SCORES = "This stream was saved in format version 1, which kept no scores, so it is ranked by weight."


def restore(stream: StreamState, document: dict[str, Any], arrays: dict[str, Any]) -> None:
    engine, names = stream.engine, document["forecasters"]
    seen, answered, losses, regrets, skills, skill_squares, alone, coverage = arrays["records"]
    state = engine.state.grown(len(seen))
    records = Records(answered, losses, regrets, 0 * seen, skills, skill_squares, alone, coverage, state.records.totals)
    records.totals["forecasters"] = np.count_nonzero(answered)
    learner = state.learner
    vars(learner).update(document["extras"])
    family = next((kind.__name__ for kind in type(learner).__mro__ if kind.__name__ in _LEARNERS), "Learner")
    _LEARNERS[family](learner, arrays["accounts"], arrays["totals"], seen > 0)
    engine.state = state._replace(pool=pool_from_version_1(state.pool, arrays["pool"]), records=records)
    engine.listed = {name for name, was_seen in zip(names, seen, strict=False) if was_seen}
    stream.clock, stream.why_no_scores = document["agenda"]["clock"], NO_SCORES
    unsettled = {saved["name"]: saved for saved in document["live"]}
    for name in document["order"]:
        if name in unsettled:
            stream.add(_unsettled(unsettled[name], stream))
        else:
            options, title, consensus, outcome, loss = document["settled"][name]
            scored = Scored(consensus, loss)
            stream.questions[name] = SettledQuestion(kind_of(options=options), title, outcome, math.nan, scored)


def _unsettled(saved: dict[str, Any], stream: StreamState) -> UnsettledQuestion:
    opened, scheduled, _ = saved["window"] or (NEVER, NEVER, NEVER)
    question = UnsettledQuestion(
        saved["name"], kind_of(options=saved["options"]), saved["title"], saved["importance"], opened, scheduled,
        standing=saved["standing"], revisions=saved["revisions"],
    )  # fmt: skip
    question.times = {name: time for name, time, _ in question.revisions if name in question.standing}
    if saved["closed"]:
        _, _, _, _, uniform, stakes, consensus, (seat, noted_rate), features, _ = saved["closed"]
        state, drawn = stream.engine.state, ()
        if state.pool.draws and stakes:
            # Stakes followed the chances of being drawn. Only wsu-ux needs the weight, and noted γ over it.
            weight = state.learner.totals["rate"] / noted_rate if state.learner.bandit and noted_rate else 1.0  # type: ignore[attr-defined]
            drawn = (uniform, seat, float(weight), stakes[int(seat)] / (sum(stakes) or 1.0))  # type: ignore[assignment]
        features = features_from_version_1(state.pool, features, consensus)
        question.is_open, question.closed = False, saved["ended"]
        question.at_close = Scored(consensus, drawn=drawn, features=features)
    return question


def _wsu(learner: Any, accounts: Any, totals: Any, seen: Bools) -> None:
    (raw, staked, squares), (rate, _, _, scale, shift, _, most_squares, _) = accounts, totals
    learner.unpulled[:] = np.where(seen, np.maximum(scale * raw + shift, FLOOR) + staked, 1.0)
    learner.squares[:] = squares
    learner.totals["rate"], learner.totals["most_squares"] = rate, most_squares


def _wager(learner: Any, accounts: Any, totals: Any, seen: Bools) -> None:
    free, staked = accounts
    learner.unpulled[:] = np.where(seen, free + staked, 1.0)


def _bandit(learner: Any, accounts: Any, totals: Any, seen: Bools) -> None:
    _wager(learner, accounts, totals, seen)
    learner.totals["rate"], learner.totals["resolved"], learner.totals["next_tuning"] = totals


def _hedge(learner: Any, accounts: Any, totals: Any, seen: Bools) -> None:
    (learner.advantages[:],) = accounts
    learner.totals["rate"], _, learner.totals["resolved"] = totals


def _mlpol(learner: Any, accounts: Any, totals: Any, seen: Bools) -> None:
    learner.regrets[:], learner.squares[:] = accounts
    (learner.totals["largest_square"],) = totals


def _elf(learner: Any, accounts: Any, totals: Any, seen: Bools) -> None:
    learner.players[:], learner.points[:] = accounts[0], accounts[1:]
    learner.totals["lotteries"], learner.totals["players"] = totals[:2]
    learner.leaders[:] = totals[2:]


def _own(learner: Any, accounts: Any, totals: Any, seen: Bools) -> None:
    if learner.rows:
        learner.accounts = accounts


_LEARNERS = {
    "Wsu": _wsu, "Wager": _wager, "BanditBalances": _bandit, "Hedge": _hedge, "Mlpol": _mlpol, "Elf": _elf,
    "Learner": _own,
}  # fmt: skip
"""By the name of the class whose arrays a learner had."""
