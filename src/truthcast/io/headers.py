"""Which row is the header, and which column plays which role."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from truthcast._runtime.wording import listed
from truthcast.errors import InputError
from truthcast.io.layout import Layout, column_field

Vocabulary = Mapping[str, str]
"""For each role, its other names. Those before a `|` are preferred to those after it."""


def _dated(events: str) -> str:
    """
    >>> _dated("due")
    'dueat dueon duedate duetime datedue timedue'
    """
    forms = ("{}at", "{}on", "{}date", "{}time", "date{}", "time{}")
    return " ".join(form.format(event) for event in events.split() for form in forms)


FORECASTS: Vocabulary = {
    "question": "questionid qid questionname questionnumber questionno | questions event eventid item itemid "
    "market marketid claim claimid game gameid match matchid | id q questiontitle questiontext title",
    "forecaster": "forecasterid forecastername | user userid username expert expertid participant "
    "participantid predictor player respondent model modelid modelname | name team author person who email "
    "emailaddress forecasters",
    "probability": "prob probabilities probabilityyes probyes pyes | forecast prediction p chance percent "
    "probabilitypercent probabilitypct pct predictedprobability forecastprobability pred | estimate credence "
    "likelihood confidence value",
    "option": "answeroption optionname choice",
    "time": "timestamp forecasttime forecastdate forecastat forecastedat submittedat submitted madeat "
    f"| {_dated('submitted submission submit completed completion entered entry answered response predicted')} "
    "predictiondate predictiontime | datetime date createdat created updatedat when "
    f"| {_dated('created updated modified')} lastupdated lastmodified",
}
OUTCOMES: Vocabulary = {
    "question": FORECASTS["question"],
    "outcome": "resolution result outcomes resolvedto resolvedas | actual truth groundtruth observed "
    "happened occurred winner correctanswer | answer label y",
    "opened_at": "opened opens opensat opentime opendate dateopened askedat",
    "scheduled_close_at": "scheduledclose scheduledclosetime scheduledclosedate",
    "closed_at": "closed close closes closesat closetime closedate closingdate dateclosed actualclosetime "
    f"| {_dated('closing close closed closes')} | deadline | {_dated('deadline cutoff due')} cutoff due dueby "
    f"| {_dated('end ends expiry')} ends expires expiry",
    "resolved_at": "resolvedon resolveddate resolvedtime resolvedate resolvetime resolutiondate "
    "resolutiontime dateresolved | resolved",
    "expected_at": "expectedresolution expectedresolutiondate expectedresolutiontime expectedresolveat",
    "title": "questiontitle questiontext | question | text description",
    "weight": "questionweight importance",
    "published": "publishedprobability",
}
ROW_NUMBERS = ("", "unnamed0", "index", "id", "no", "nr", "number", "row")
HEADER_ROWS = 50
"""How far down a file the header may be."""
NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
REMARK = re.compile(r"[(（].*?[)）]|\[.*?\]")


def plain(header: str) -> str:
    """
    >>> plain(" Resolved_At (UTC)")
    'resolvedat'
    """
    return NOT_ALPHANUMERIC.sub("", REMARK.sub("", header).casefold())


def tiers(role: str, others: str) -> list[list[str]]:
    return [[plain(role)], *(tier.split() for tier in others.split("|"))]


def names_of(role: str, vocabulary: Vocabulary) -> frozenset[str]:
    return frozenset(name for tier in tiers(role, vocabulary[role]) for name in tier)


KNOWN = frozenset().union(*(names_of(role, roles) for roles in (FORECASTS, OUTCOMES) for role in roles))


class Likeness(NamedTuple):
    """How much some rows look like a table under their first. Earlier fields matter more."""

    known_names: int
    nothing_overhangs: bool
    even_rows: int
    columns: int


def find_header(rows: Sequence[Sequence[str]], layout: Layout) -> tuple[int, Likeness]:
    """The first row with two known names, or else the first that is about as full as any."""
    known = KNOWN | {plain(name) for role in (*FORECASTS, *OUTCOMES) if (name := layout.column(role))}
    filled = [sum(map(bool, map(str.strip, row))) for row in rows]

    def names(index: int) -> int:
        cells = (cell for cell in rows[index] if len(cell) < 100 and not cell[:1].isdigit())
        return min(2, len(known.intersection(map(plain, cells))))

    full = min(max(filled), max(2, max(filled) - 1))  # a wide sheet's corner may be blank
    index = next(index for index, count in enumerate(filled) if count >= full)
    if index + 1 < len(rows) and filled[index + 1] > filled[index] and names(index + 1):
        index += 1  # that was a title of two cells
    index = next((row for row in range(len(rows)) if names(row) == 2), index)
    widths = [len(row) for row in rows[index:]]
    return index, Likeness(names(index), max(widths) == widths[0], widths.count(widths[0]), filled[index])


def find_columns(name: str, headers: Sequence[str], vocabulary: Vocabulary, layout: Layout) -> dict[str, int]:
    """The position of each role's column. Columns that the user named come first, then exact names."""
    ignored = {*layout.ignore, *layout.keep}
    free = {index: plain(header) for index, header in enumerate(headers) if header not in ignored}
    found: dict[str, int] = {}
    for role in vocabulary:
        if (given := layout.column(role)) and (matches := _named(headers, given)):
            found[role] = _only(name, headers, role, matches)
            free.pop(found[role], None)
    for role, others in vocabulary.items():
        for tier in tiers(role, others):
            if role not in found and (matches := [index for index, key in free.items() if key in tier]):
                found[role] = _only(name, headers, role, matches)
                del free[found[role]]
    return found


def check_named(layout: Layout, headers: Sequence[str]) -> None:
    """Refuse an option that names a column which no table has."""
    for role in (*FORECASTS, *OUTCOMES):
        if (given := layout.column(role)) and not _named(headers, given):
            raise InputError(f"{flag(role)}: there is no column {given!r}, only {listed(headers, 30)}.")


def require(name: str, headers: Sequence[str], found: Mapping[str, int], roles: Iterable[str]) -> None:
    for role in roles:
        if role not in found:
            remedy = f", or name yours with {flag(role)}" if hasattr(Layout, column_field(role)) else ""
            raise InputError(
                f"{name} has no {role} column; its header reads {listed(headers, 12)}. Head a column {role!r}{remedy}."
            )


def flag(role: str) -> str:
    return "--" + column_field(role).replace("_", "-")


def _named(headers: Sequence[str], given: str) -> list[int]:
    exact = [index for index, header in enumerate(headers) if header == given]
    return exact or [index for index, header in enumerate(headers) if plain(header) == (plain(given) or None)]


def _only(name: str, headers: Sequence[str], role: str, matches: Sequence[int]) -> int:
    if len(matches) > 1:
        rivals = [headers[index] for index in matches]
        can_name = len(set(rivals)) > 1 and hasattr(Layout, column_field(role))
        raise InputError(
            f"{name}: the columns {listed(rivals)} could each be the {role}. "
            + (f"Choose one with {flag(role)}." if can_name else "Remove or rename all but one.")
        )
    return matches[0]
