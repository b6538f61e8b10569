"""Entries that ask a decision, and that record which action is taken."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from truthcast.errors import InputError, choose
from truthcast.ledger import limits
from truthcast.ledger.admission.asking import next_ids, wording_and_terms
from truthcast.ledger.entries import Fields, plain_number, sha256
from truthcast.ledger.kinds import kind_in
from truthcast.ledger.records import LedgerDecision
from truthcast.ledger.refusals import Conflict
from truthcast.ledger.state import State
from truthcast.ledger.text import distinct_names
from truthcast.prizes.actions import check_explore, draw_action
from truthcast.questions.kinds import Kind, Number, Ordered

DIRECTIONS = ("higher", "lower")


def next_id(state: State) -> str:
    return f"{state.id}-d{len(state.decisions) + 1}"


def ask(
    state: State,
    time: int,
    *,
    decision: str | None = None,
    questions: Sequence[str] = (),
    actions: Sequence[str],
    better: str,
    choice: str,
    explore: float | None = None,
    seed_commitment: str = "",
    **fields: Any,
) -> Fields:
    names, body = distinct_names("action", actions, limits.ACTIONS), wording_and_terms(state, time, **fields)
    choose("way of choosing the action", choice, dict.fromkeys(("drawn", "sealed", "outright")))
    if choice == "drawn":
        if explore is None or not re.fullmatch("[0-9a-f]{64}", seed_commitment):
            raise InputError("A drawn action needs the chance that each action keeps, and a commitment to its seed.")
        check_explore(explore, len(names))
        body |= {"explore": explore, "seed_commitment": seed_commitment}
    about = {"actions": names, "better": _better(kind_in(body), better), "choice": choice}
    return {"decision": next_id(state), "questions": next_ids(state, len(names)), **about, **body}


def decide(
    state: State,
    time: int,
    *,
    decision: str,
    action: str | None = None,
    seed: str = "",
    consensus: Mapping[str, float | None] | None = None,
    chances: object = None,
) -> Fields:
    """A drawn action follows from the seed and the consensus. Whether that consensus is right is for `verify`."""
    asked = state.decision(decision)
    check_pending(asked)
    if any(branch in state.open for branch in asked.branches.values()):
        raise Conflict(f"The questions of “{asked.title}” must close before the action is recorded.")
    if asked.explore is None:
        check_action(asked, action)
        return {"decision": decision, "action": action}
    if sha256(seed) != asked.seed_commitment:
        raise InputError("The seed is not the one that the decision committed to.")
    merits = {name: (consensus or {})[name] for name in asked.branches}
    merits = {name: None if merit is None else plain_number(merit) for name, merit in merits.items()}
    higher = favours_higher(state, asked)
    drawn = draw_action(decision, merits, higher_is_better=higher, explore=asked.explore, seed=seed)
    if action not in (None, drawn.taken):
        raise InputError(f"The draw gives the action {drawn.taken!r}, not {action!r}.")
    return {"decision": decision, "action": drawn.taken, "seed": seed, "consensus": merits, "chances": drawn.chances}


def check_pending(decision: LedgerDecision) -> None:
    if not decision.is_pending:
        ended = "was called off" if decision.decided is None else f"has been decided: {decision.decided['action']}"
        raise Conflict(f"“{decision.title}” {ended}.")


def check_action(decision: LedgerDecision, action: str | None) -> None:
    """Of what the organiser asks to record."""
    if decision.choice == "drawn" and action is not None:
        raise InputError(f"The action for “{decision.title}” is drawn, so you cannot choose it.")
    if decision.choice != "drawn" and action not in decision.branches:
        raise InputError(f"Say which action is taken: {', '.join(decision.branches)}.")


def favours_higher(state: State, decision: LedgerDecision) -> bool:
    """Whether the best branch is the one with the highest `merit`."""
    kind = state.questions[next(iter(decision.branches.values()))].kind
    return not (decision.better == "lower" and _is_direction(kind, decision.better))


def merit(kind: Kind, better: str, consensus: Any) -> float | None:
    """The one number by which a decision's branches are compared.

    It is the chance of the better outcome, or the median of a number, or the mean position among ordered options.
    """
    if consensus is None:
        return None
    values = kind.read_forecast(consensus)
    if isinstance(kind, Number):
        return float(np.interp(0.5, kind.levels, values))
    if _is_direction(kind, better):
        return sum(position * chance for position, chance in enumerate(values))
    outcome = int(kind.read_outcome(better))
    return values[outcome] if kind.options else values[0] if outcome else 1 - values[0]


def _is_direction(kind: Kind, better: str) -> bool:
    return isinstance(kind, Number | Ordered) and better in DIRECTIONS


def _better(kind: Kind, better: str) -> str:
    if _is_direction(kind, better):
        return better
    if isinstance(kind, Number):
        raise InputError("Say whether a higher or a lower outcome is better. For a date, lower means earlier.")
    return kind.show_outcome(kind.read_outcome(better, "The better outcome"))
