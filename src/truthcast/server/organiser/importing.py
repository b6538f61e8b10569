"""Ask many questions from a spreadsheet: a preview, and then all of them or none."""

from datetime import datetime
from typing import Any

from fastapi import APIRouter, Response
from pydantic import TypeAdapter

from truthcast._runtime.wording import counted
from truthcast.errors import InputError
from truthcast.ledger.refusals import Problems
from truthcast.ledger.text import folded
from truthcast.server import actions, bodies, limits
from truthcast.server.organiser.local_time import from_now
from truthcast.server.organiser.question_sheet import COLUMNS, DraftedRow, draft_questions
from truthcast.server.organiser.sheets import read_sheet, uploaded
from truthcast.server.organiser.showing import attempt, managing, show
from truthcast.server.pages import Organiser
from truthcast.server.service import Call

_QUESTIONS = TypeAdapter(list[bodies.NewQuestion])
_MOST_BYTES = 0.9 * limits.BODY_BYTES
"""What the preview's own form can send back."""

router = APIRouter(include_in_schema=False)


@router.get("/tournaments/{tournament}/manage/import")
async def sheet_form(visit: Organiser) -> Response:
    return show(visit, "import.html", preview=None)


@router.post("/tournaments/{tournament}/manage/import")
async def preview(visit: Organiser) -> Response:
    async def act() -> Response:
        file = await uploaded(visit)
        sheet = await read_sheet(file or visit.form.get("sheet", "").encode(), COLUMNS, "sheet")
        if file:  # a browser forgets a chosen file, so its rows go into the box, where they can be mended
            visit.form["sheet"] = sheet.as_text()
        drafted = draft_questions(sheet, visit.form, visit.call.now)
        rows = _checked(visit.call, drafted.rows)
        questions = [row.question for row in drafted.rows if row.question]
        checked = _QUESTIONS.dump_json(questions, exclude_defaults=True).decode()
        if len((checked + visit.form.get("sheet", "")).encode()) > _MOST_BYTES:
            raise InputError("This is too much text to add at once. Split the spreadsheet in two.")
        return show(visit, "import.html", preview=drafted, rows=rows, unused=sheet.unused, checked=checked)

    return await attempt(visit, act, sheet_form)


@router.post("/tournaments/{tournament}/manage/import/add")
async def add_all(visit: Organiser) -> Response:
    """The form carries the questions that the preview showed, so exactly those are added."""

    async def act() -> Response:
        questions = _QUESTIONS.validate_json(visit.form.get("checked", "[]"))
        try:
            await actions.add_questions(visit.call, questions)
        except Problems as error:
            index, problem = error.problems[0]
            raise InputError(f"No question was added, because of “{questions[index].title}”. {problem}") from error
        return visit.redirect(managing(visit), f"Added {counted(len(questions), 'question')}.")

    return await attempt(visit, act, sheet_form)


def _checked(call: Call, rows: list[DraftedRow]) -> list[dict[str, Any]]:
    """Each row as the preview shows it, with whatever the ledger would refuse."""
    refusals = iter(actions.check_questions(call, [row.question for row in rows if row.question]))
    titles = dict.fromkeys((folded(one.title) for one in call.state.questions.values()), "has been asked already")
    shown, now = [], call.now
    for row in rows:
        line = row._asdict() | {"twin": titles.get(folded(row.title))}
        titles.setdefault(folded(row.title), f"is also on {row.place}")
        if row.question:
            close = round(datetime.fromisoformat(row.question.closes_at).timestamp() * 1e6)
            line |= {"problems": list(filter(None, [next(refusals)])), "closes_in": from_now(close, now)}
        shown.append(line)
    return shown
