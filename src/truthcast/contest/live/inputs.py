"""What `run` and `prize` take from a ledger: its `Panel`, and its rules as their own arguments."""

from dataclasses import replace
from os import PathLike
from typing import Any

from truthcast._runtime.wording import counted
from truthcast.engine.settings import Settings
from truthcast.errors import InputError
from truthcast.ledger.admission.paying import cut_off
from truthcast.ledger.admission.rules import prize_terms
from truthcast.ledger.contents import Ledger
from truthcast.ledger.entries import Fields, timestamp
from truthcast.ledger.panels import panel_of
from truthcast.ledger.reading import Progress, read_ledger
from truthcast.prizes.money import Money, from_cents
from truthcast.questions.panel import Panel
from truthcast.questions.times import microseconds


def run_inputs(
    path: str | PathLike[str], given: dict[str, Any], progress: Progress | None = None
) -> tuple[Panel, Settings, str]:
    """The panel; the ledger's own settings, except for those that are `given`; and a note that says which."""
    ledger = read_ledger(path, progress)
    recorded = ledger.state.scoring
    # A drift of 0 is only `run`'s default, and must not switch off the ledger's own.
    scoring = recorded | given | {"drift": given.get("drift") or recorded["drift"]}
    if scoring["learner"] != recorded["learner"] and "rate" not in given:
        scoring["rate"] = None
    official, used = vars(Settings()) | _with_named_rate(recorded), _with_named_rate(scoring)
    changed = {name: value for name, value in used.items() if value != official[name]}
    note = f"Scored by the ledger's rules: {_listed(recorded)}."
    if changed:
        note = f"These are not the tournament's standings: {_listed(changed)}, where its rules say {_listed(recorded)}."
    return noted_panel(ledger, scoring["timing"]), settings_of(scoring), note


def prize_inputs(
    path: str | PathLike[str], purse: Money | None, timing: str, given: dict[str, Any]
) -> tuple[Panel, Fields]:
    """The panel, and the ledger's own method and terms, except for those that are `given` a value."""
    ledger = read_ledger(path)
    state, final = ledger.state, ledger.state.prize or {}
    as_of = paid_as_of(final) if final else cut_off(state, state.time).as_of
    terms = recorded_terms(state.rules, as_of, final.get("seed"), final.get("public_value"))
    if purse is None:
        if (cents := (final or state.rules["prize"])["purse_cents"]) is None:
            raise InputError("The tournament's rules name no purse. Give one with --purse.")
        purse = from_cents(cents)
    changed = {name: value for name, value in given.items() if value and value != terms.get(name)}
    note = "Paid by the ledger's rules."
    if others := [*changed, *([] if timing in ("auto", state.scoring["timing"]) else ["timing"])]:
        note = f"This is not the tournament's own prize, since you gave another {' and '.join(others)}."
    panel = noted_panel(ledger, timing)
    return replace(panel, notes=(note, *panel.notes)), terms | changed | {"purse": purse}


def ledger_panel(path: str | PathLike[str], timing: str) -> Panel:
    panel = noted_panel(read_ledger(path), timing)
    note = "Only the ledger's forecasts and outcomes are used here, and not its own rules or prize."
    return replace(panel, notes=(note, *panel.notes))


def noted_panel(ledger: Ledger, timing: str = "auto") -> Panel:
    """With notes on what the ledger holds and the panel does not."""
    state, notes = ledger.state, []
    panel = panel_of(ledger, None if timing == "auto" else timing == "average")
    if sealed := len(state.sealed_questions()):
        notes.append(f"Still sealed, so without a consensus: {counted(sealed, 'question')}.")
    return replace(panel, notes=(*panel.notes, *notes))


def settings_of(scoring: dict[str, Any]) -> Settings:
    return Settings(**{name: scoring[name] for name in scoring if name != "timing"})


def recorded_terms(rules: Fields, as_of: int | None, seed: str | None, public_value: str | None) -> Fields:
    """The rules as arguments of `prize`."""
    terms = {name: rules["prize"][name] for name in ("method", "rule", "rate")}
    if prize_terms(rules).method.lottery:
        terms |= {"seed": seed, "public_value": public_value}
    return terms | {"drift": rules.get("drift", 0), "as_of": None if as_of is None else timestamp(as_of)}


def paid_as_of(finalised: Fields) -> int | None:
    return microseconds(finalised["as_of"]) if "as_of" in finalised else None


def _with_named_rate(scoring: dict[str, Any]) -> dict[str, Any]:
    return scoring | {"rate": Settings(scoring["learner"], scoring["rate"]).named_rate}


def _listed(settings: dict[str, Any]) -> str:
    return ", ".join(f"{name} {value}" for name, value in settings.items() if value)
