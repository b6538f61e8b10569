"""Saving a page of forecasts. Each question is judged alone, and comes back saying what became of it."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from truthcast._runtime.wording import counted
from truthcast.ledger.entries import Fields
from truthcast.questions.kinds import Kind
from truthcast.server import actions, views
from truthcast.server.pages.forecast_boxes import BadBoxes, Box, Offer, boxes_of, forecast_in, texts_of
from truthcast.server.service import Call


class Refusal(NamedTuple):
    message: str
    places: Sequence[int] = ()
    """The boxes at fault."""
    offers: Sequence[Offer] = ()
    typed: list[str] | None = None
    """What to show in the boxes, if not the forecast that stands."""


@dataclass
class AnswerCard:
    """A question as its forecaster sees it. A list of texts has one for each box, and then the reason."""

    question: Fields
    kind: Kind
    refusal: Refusal | None = None

    @property
    def boxes(self) -> list[Box]:
        return boxes_of(self.kind)

    @property
    def saved(self) -> list[str]:
        return [*texts_of(self.kind, self.question["yours"]), self.question["your_reason"] or ""]

    @property
    def fingerprint(self) -> str:
        return _fingerprint(self.saved)

    @property
    def texts(self) -> list[str]:
        return self.refusal.typed if self.refusal and self.refusal.typed else self.saved


@dataclass
class SaveReport:
    """What became of a form."""

    questions: list[str]
    refusals: dict[str, Refusal] = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=Counter)
    """How many were saved, withdrawn, unchanged and deleted."""

    @property
    def is_complete(self) -> bool:
        return not self.refusals and not self.counts["deleted"]

    @property
    def sentence(self) -> str:
        saved, withdrawn, deleted = (self.counts[what] for what in ("saved", "withdrawn", "deleted"))
        parts = [
            saved and f"Saved {counted(saved, 'forecast')}.",
            withdrawn and f"Withdrew {counted(withdrawn, 'forecast')}.",
            self.refusals and f"Did not save {counted(len(self.refusals), 'forecast')}, marked with the reason.",
            deleted and f"Did not save {counted(deleted, 'forecast')} whose question the organiser has deleted.",
        ]
        nothing_new = "Already saved." if self.counts["unchanged"] else "There was nothing new to save."
        return " ".join(part for part in parts if isinstance(part, str)) or nothing_new


async def cards_of(call: Call, ids: Sequence[str], refusals: Mapping[str, Refusal] | None = None) -> list[AnswerCard]:
    asked = [call.state.questions[question] for question in dict.fromkeys(ids) if question in call.state.questions]
    documents = await views.questions(call, asked)
    return [
        AnswerCard(document, question.kind, (refusals or {}).get(question.id))
        for question, document in zip(asked, documents, strict=True)
    ]


def questions_in(form: Mapping[str, str]) -> list[str]:
    return [name.removeprefix("was ") for name in form if name.startswith("was ")]


def typed_in(form: Mapping[str, str], question: str) -> list[str]:
    """The texts of a question's fields, or those that the button which was pressed puts in their place."""
    texts: list[str] = []
    while (text := form.get(f"{question} {len(texts)}")) is not None:
        texts.append(text.strip())
    reason = form.get(f"{question} reason", "").replace("\r\n", "\n").strip()
    instead = form.get(f"instead {question}")
    return [*(texts if instead is None else instead.split("|")), reason]


def is_meant(form: Mapping[str, str], question: str) -> bool:
    """A question that was left alone is not sent on, so a stale page cannot undo a forecast made elsewhere."""
    asked_for = f"edited {question}" in form or f"instead {question}" in form
    return asked_for or _fingerprint(typed_in(form, question)) != form[f"was {question}"]


def _fingerprint(texts: Sequence[str]) -> str:
    """What a page showed. It is JSON, so the page's script can read it too."""
    return json.dumps(list(texts), ensure_ascii=False, separators=(",", ":"))


async def save(call: Call, form: Mapping[str, str]) -> SaveReport:
    report = SaveReport(questions_in(form))
    gone = [question for question in report.questions if question not in call.state.questions]
    report.counts["deleted"] = sum(is_meant(form, question) for question in gone)
    submissions = []
    for card in await cards_of(call, report.questions):
        question = card.question["id"]
        typed = typed_in(form, question)
        if not is_meant(form, question):
            if any(typed[:-1]) and typed[:-1] != card.saved[:-1] and card.question["status"] == "open":
                report.refusals[question] = _changed_elsewhere(card, typed)
        elif typed == card.saved:
            report.counts["unchanged"] += 1
        else:
            try:
                submissions.append(_submission(card, typed))
            except BadBoxes as bad:
                report.refusals[question] = Refusal(str(bad), bad.places, bad.offers, typed)
    answers = await actions.submit_each(call, submissions) if submissions else []
    for submission, answer in zip(submissions, answers, strict=True):
        if answer.status == "refused":
            report.refusals[answer.question] = Refusal(answer.message, typed=typed_in(form, answer.question))
        else:
            is_withdrawal = answer.status == "saved" and submission.forecast is None
            report.counts["withdrawn" if is_withdrawal else answer.status] += 1
    return report


def _submission(card: AnswerCard, typed: list[str]) -> actions.SentForecast:
    question, (*texts, reason) = card.question, typed
    if question["status"] != "open":
        raise BadBoxes(f"This question closed at {question['closed_at']}, before your forecast arrived.")
    if len(texts) != card.kind.width:
        raise BadBoxes("The form did not arrive whole. Save again.")
    forecast = forecast_in(card.kind, texts, question["yours"])
    if forecast is None and question["yours"] is None:
        raise BadBoxes("A reason is saved with a forecast. Give the forecast too.", range(len(texts)))
    return actions.SentForecast(question["id"], forecast, "" if forecast is None else reason)


def _changed_elsewhere(card: AnswerCard, shown: list[str]) -> Refusal:
    """Whether they meant to send the older forecast again cannot be known, so the newer stands and they are asked."""
    standing = card.question["yours_text"]
    news = f"You have since saved {standing}" if standing else "You have since withdrawn this forecast"
    message = f"This page was out of date. {news} on another page or device."
    older = " / ".join(shown[:-1]) + ("%" if card.kind.name == "yes/no" else "")
    return Refusal(message, offers=[Offer(f"Save {older} instead", shown[:-1])])
