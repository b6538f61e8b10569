"""The organiser's changes in plain sentences, for the pages, the API and `verify` alike."""

from truthcast._runtime.wording import counted
from truthcast.ledger.entries import Fields, spoken, timestamp
from truthcast.ledger.records import Change, LedgerQuestion
from truthcast.ledger.state import State
from truthcast.questions.times import microseconds


def change_document(state: State, change: Change) -> Fields:
    body = change.body
    about = {"question": body.get("question", next(iter(change.questions), None)), "forecaster": body.get("forecaster")}
    return {
        "n": change.n,
        "time": timestamp(change.time),
        "kind": change.kind,
        **about,
        "text": sentence(state, change),
        "reason": body.get("reason", ""),
        "before": change.before,
        "after": {name: body.get(name) for name in change.before},
    }


def sentence(state: State, change: Change) -> str:
    """It calls a question by its present title, and a forecaster by their name at the time."""
    questions = [state.questions.get(name) or state.deleted[name] for name in change.questions]
    text = _about_questions(state, change, questions) if questions else _about_forecaster(change)
    reason = " ".join(change.body.get("reason", "").split())
    return f"{text}. Reason: {reason}" if reason else f"{text}."


def _about_forecaster(change: Change) -> str:
    name = change.body["forecaster"]
    return {
        "rename": f"{name} was renamed {change.body.get('name')}",
        "exclude": f"{name} was excluded from the standings and the prize",
        "readmit": f"{name} was readmitted to the standings and the prize",
        "revoke": f"The link of {name} was revoked",
        "reissue": f"{name} was given a new link, and the old one stopped working",
    }[change.kind]


def _about_questions(state: State, change: Change, questions: list[LedgerQuestion]) -> str:
    body, before, first = change.body, change.before, questions[0]
    whole = f"“{state.decisions[first.decision].title}”" if first.decision and len(questions) > 1 else first.quoted
    match change.kind:
        case "edit":
            return f"On {whole}, {', and '.join(_edited(name, before, body) for name in before)}"
        case "delete":
            return f"{whole} was deleted before anyone had answered it"
        case "close":
            return f"{whole} was closed ahead of its scheduled close, {_when(before)}"
        case "resolve":
            return f"{whole} was resolved: {first.outcome_text(body['outcome'])}{_published(first, change)}"
        case "annul":
            return f"{whole} was annulled"
        case "correct":
            old, new = (first.outcome_text(fields["outcome"]) or "annulled" for fields in (before, body))
            return f"The outcome of {whole} was corrected from {old} to {new}{_published(first, change)}"
    if "chances" not in body:
        return f"For {whole}, the organiser chose the plan “{body['action']}”"
    among, chance = counted(len(questions), "plan"), body["chances"][body["action"]]
    return f"For {whole}, “{body['action']}” was drawn from {among}, with a chance of {100 * chance:.3g}%"


def _edited(field: str, before: Fields, after: Fields) -> str:
    if field == "closes_at":
        return f"the close was moved from {_when(before)} to {_when(after)}"
    if field == "title":
        return f"the title was changed from “{before['title']}” to “{after['title']}”"
    return "the details were changed"


def _when(fields: dict[str, str]) -> str:
    return spoken(microseconds(fields["closes_at"]))


def _published(question: LedgerQuestion, change: Change) -> str:
    shown = question.forecast_text(change.body.get("published"))
    return "" if shown is None else f", with {shown} as the published forecast"
