"""A bet on one question: the weighted-score wager, settled in whole cents."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
import polars as pl

from truthcast._runtime.wording import listed
from truthcast.contest.paying.entries import Entries, read_entries
from truthcast.engine import defaults
from truthcast.errors import InputError
from truthcast.io.assembly.outcomes import meanings
from truthcast.io.assembly.resolving import named_option
from truthcast.io.layout import Layout
from truthcast.io.values.cells import trimmed
from truthcast.prizes.money import Money, apportion, from_cents
from truthcast.questions.building import Answers, Questions, build_panel
from truthcast.questions.kinds import Choice, Kinds, YesNo
from truthcast.questions.panel import ANNULLED, UNRESOLVED
from truthcast.scoring.exact import POINTS, losses_in_points
from truthcast.scoring.rules import LossFunction, Rule, as_rule

FORMAT = {"format": "truthcast-bet", "version": 1}


@dataclass(frozen=True, eq=False)
class Bet:
    """What each forecaster gets back from a bet on one question."""

    entries: Entries
    outcome: str | None
    """"yes", "no", an option or "annulled". None until it is known."""
    cents: dict[str, list[int]]
    """What each forecaster gets back, stake included: for the outcome, or until it is known for every outcome."""

    @property
    def amounts(self) -> dict[str, Decimal]:
        """What each forecaster gets back, stake included. Empty until the outcome is known."""
        return {} if self.outcome is None else self.amounts_if[self.outcome]

    @property
    def amounts_if(self) -> dict[str, dict[str, Decimal]]:
        """`amounts` for each outcome that is still possible."""
        names = self.entries.names
        return {outcome: dict(zip(names, map(from_cents, paid), strict=True)) for outcome, paid in self.cents.items()}

    def to_dict(self) -> dict[str, Any]:
        """The document that `truthcast bet --json` prints."""
        payouts = [self._payout(seat) for seat in range(len(self.entries.names))]
        return {**FORMAT, "outcome": self.outcome, "pot": sum(self.entries.stakes) / 100, "payouts": payouts}

    def _payout(self, seat: int) -> dict[str, Any]:
        names, options, forecasts, stakes, _ = self.entries
        forecast = forecasts[seat].tolist()
        row = {
            "forecaster": names[seat],
            "forecast": dict(zip(options, forecast, strict=True)) if options else forecast,
            "stake": stakes[seat] / 100,
        }
        if self.outcome is None:
            return row | {"amount": None, "amount_if": {key: paid[seat] / 100 for key, paid in self.cents.items()}}
        cents = self.cents[self.outcome][seat]
        return row | {"amount": cents / 100, "cents": cents, "profit": (cents - stakes[seat]) / 100}

    def __repr__(self) -> str:
        return f"Bet({self.amounts_if})"


def bet(
    forecasts: Any,
    stakes: Mapping[str, Money] | Money | None = None,
    outcome: str | int | None = None,
    *,
    rule: str | Rule | LossFunction = defaults.RULE,
    layout: Layout | None = None,
) -> Bet:
    """Settle a bet in which an honest forecast maximises expected pay and nobody loses more than their stake.

    Args:
        forecasts: {forecaster: chance of YES}, {forecaster: {option: chance}}, or a path or frame with the
            columns forecaster and probability, and optionally option and stake.
        stakes: {forecaster: amount}, or one amount for everyone. Leave it out if the table has the stakes.
        outcome: Yes or no (1 or 0), an option, or "annulled" for a refund. Without it, every outcome is worked out.
        rule: "brier", "log", "spherical" or your own loss.
        layout: As for `run`.

    >>> bet({"al": 0.9, "bo": 0.5}, stakes=10, outcome="yes").amounts
    {'al': Decimal('11.20'), 'bo': Decimal('8.80')}
    """
    scoring, entries = as_rule(rule), read_entries(forecasts, stakes, layout)
    possible = {option: code for code, option in enumerate(entries.options)} or {"yes": 1, "no": 0}
    happened = _find_outcome(outcome, possible, bool(entries.options))
    if happened is not None and happened not in possible:
        return Bet(entries, happened, {happened: entries.stakes})
    wanted = possible if happened is None else [happened]
    return Bet(entries, happened, {name: _settle(entries, scoring, possible[name]) for name in wanted})


def _find_outcome(outcome: str | int | None, possible: Mapping[str, int], has_options: bool) -> str | None:
    if outcome is None:
        return None
    word = trimmed(pl.Series([str(outcome)]))
    if (named := named_option(word[0], list(possible))) is not None:
        return list(possible)[named]
    known = {ANNULLED: "annulled", UNRESOLVED: None} | ({} if has_options else {1: "yes", 0: "no"})
    if (meaning := meanings(word)[0]) not in known:
        unnamed = " If nobody named what happened, add a row that gives it probability 0." if has_options else ""
        raise InputError(f"The outcome is {word[0]!r}. Give one of {listed([*possible, 'annulled'], 20)}.{unnamed}")
    return known[meaning]


def _settle(entries: Entries, rule: Rule, outcome: int) -> list[int]:
    """`weighted_score_wager` in whole numbers: each payout times the pot and `POINTS`."""
    names, options, forecasts, stakes, _ = entries
    if not (pot := sum(stakes)):
        return stakes
    kinds = Kinds.same(Choice(tuple(options)) if options else YesNo(), 1)
    question = Questions(range(1), kinds, np.array([outcome]), in_turn=True)
    panel = build_panel(question, names, Answers(np.array([0, len(names)]), None, forecasts.ravel()))
    losses = [int(loss) for loss in losses_in_points(panel, rule)]
    staked = list(zip(stakes, losses, strict=True))
    to_beat = sum(stake * loss for stake, loss in staked)
    return apportion(pot, [stake * (pot * (POINTS - loss) + to_beat) for stake, loss in staked])
