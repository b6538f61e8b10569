"""A list of people to invite. Names are public, so an email address is kept apart and never becomes part of one."""

import csv
import re
from itertools import takewhile
from typing import NamedTuple

from truthcast._runtime.wording import SHOWN
from truthcast.io.formats.headers import HEADER_ROWS, plain
from truthcast.server.organiser.boxes import RefusedBoxes
from truthcast.server.organiser.sheets import Columns, read_sheet

_COLUMNS: Columns = {
    "name": ("names", "full name", "display name", "forecaster", "participant", "student", "student name", "person"),
    "first": ("first name", "given name", "forename"),
    "last": ("last name", "surname", "family name"),
    "email": ("email address", "mail", "emails"),
}
_HEADINGS = {plain(heading) for column, others in _COLUMNS.items() for heading in (column, *others)}
_EMAIL = re.compile(r"(?:mailto:)?([^\s<>()\[\],;:\"@]{1,64}@[^\s<>()\[\],;:\"@]{1,200}\.\w+)")
_BESIDE_AN_EMAIL = re.compile(r"[,;]\s*\"?\0|\0\"?\s*[,;]\s*\S")


class Invitee(NamedTuple):
    place: str
    name: str
    email: str = ""
    problem: str = ""


async def read_roster(text: str, file: bytes) -> list[Invitee]:
    """From a spreadsheet with headings, or from lines such as `Ann Lee` and `Ann Lee <ann@example.org>`."""
    if file or _has_headings(text):
        people = await _from_sheet(file or text.encode())
    else:
        people = [_from_line(f"line {at}", line) for at, line in enumerate(text.splitlines(), 1) if line.strip()]
    if not people:
        raise RefusedBoxes({"names": "Give at least one name."})
    refuse_if_any([(person, person.problem) for person in people if person.problem])
    return people


def refuse_if_any(problems: list[tuple[Invitee, str]]) -> None:
    if problems:
        lines = [f"{person.place.capitalize()}: {problem}" for person, problem in problems[:SHOWN]]
        more = [f"There are {len(problems):,} such lines in all."] if len(problems) > SHOWN else []
        raise RefusedBoxes({"names": "\n".join([*lines, *more, "Nobody was invited."])})


def _has_headings(text: str) -> bool:
    """Beside a name, "student" is more likely to say what that person is. Below a title, it takes two headings.

    >>> [_has_headings(text) for text in ("Student", "Team,Student,Email", "Ann Lee,student", "Class\\nName,Email")]
    [True, True, False, True]
    """
    above_people = takewhile(lambda line: "@" not in line, text.strip().splitlines()[:HEADER_ROWS])
    first, *later = [set(map(plain, re.split("[\t,;]", line))) for line in above_people] or [set()]
    telling = _HEADINGS if len(first) == 1 else _HEADINGS - {"student", "person"}
    return bool(first & telling) or any(len(cells & _HEADINGS) > 1 for cells in later)


async def _from_sheet(content: bytes) -> list[Invitee]:
    sheet = await read_sheet(content, _COLUMNS, "names")
    if not sheet.headings.keys() - {"email"}:
        raise RefusedBoxes({"names": "Head a column “Name”, or two columns “First name” and “Last name”."})
    people = []
    for place, row in zip(sheet.places, sheet.rows, strict=True):
        name = row.get("name") if "last" not in row or "first" in row else ""
        name = name or f"{row.get('first') or row.get('name', '')} {row.get('last', '')}"
        person = _from_line(place, " ".join(name.split()))  # a cell may hold line breaks and tabs
        people.append(person._replace(email=row.get("email") or person.email))
    return people


def _from_line(place: str, line: str) -> Invitee:
    """
    >>> [_from_line("", line)[1:3] for line in ("Lee, Ann <a@b.org>", "a@b.org;Ann", "Lee, Ann")]
    [('Lee, Ann', 'a@b.org'), ('Ann', 'a@b.org'), ('Lee, Ann', '')]
    """
    line = line[:1000]
    emails, rest = _EMAIL.findall(line), _EMAIL.sub("\0", line)
    # A comma separates columns only where one sets off the address. Otherwise it may be part of a name.
    beside = _BESIDE_AN_EMAIL.search(rest)
    separator = "\t" if "\t" in rest or not beside else ";" if ";" in beside[0] else ","
    rest = re.sub(r"[<(\[]?\0[>)\]]?", "", rest)
    cells = next(csv.reader([rest], delimiter=separator, skipinitialspace=True), [])
    names = [name for cell in cells if (name := cell.strip(" ,;:–-" if emails else None))]
    if len(emails) > 1:
        return Invitee(place, "", problem="It has several email addresses. Put one person on each line.")
    if not names:
        return Invitee(place, "", problem="It has no name. Everyone sees the names, so an email address will not do.")
    if len(names) > 1:
        problem = "It has several columns. Start with a row of headings, so that it is clear which is the “Name”."
        return Invitee(place, "", problem=problem)
    if plain(names[0]) in ("name", "names", "fullname") or names[0].startswith("```"):
        return Invitee(place, "", problem=f"“{names[0][:40]}” is not a person. Remove it, and any title above.")
    if names[0].count(",") > 1:
        return Invitee(place, "", problem="It looks like several names. Put one person on each line.")
    return Invitee(place, names[0], "".join(emails))
