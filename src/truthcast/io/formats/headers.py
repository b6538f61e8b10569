"""Which row is the header, and which roles a header suggests."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from truthcast.io.layout import OF_FORECASTS, OF_QUESTIONS, Layout


def _dated(events: str) -> str:
    return f"(date|time)?({events})(at|on|date|time|timestamp|utc)*"


NAMES = {
    "question": (
        "question(id|name|number|no)|qid",
        "questions|(event|item|market|claim|game|match)(id)?",
        "id|q|question(title|text)|title",
    ),
    "forecaster": (
        "forecaster(id|name)",
        "(user|expert|participant|model|player|respondent)(id|name)?|predictor",
        "(whatisyour|your|full)?name|team|author|person|who|forecasters",
        "email(address)?",
    ),
    "probability": (
        "prob|probabilities|(probability|prob|p)(of)?yes|cdf|cumulativeprobability",
        "(forecast|predicted|your|win)?(probability|prob|percent|pct)+|p|chance|credence|likelihood|confidence"
        "|(probability|prob|p)(of)?no|forecast|prediction|predicted|pred|estimate",
    ),
    "quantile": ("quantilelevel|percentile", "level|tau"),
    "option": ("answeroption|optionname|choice|predictedlabel|threshold",),
    "time": (
        _dated(
            "date|time|timestamp|when|forecast(ed)?|submit(ted)?|submission|complet(ed|ion)|entered|entry|answered"
            "|response|predict(ed|ion)|made|created|(last)?(updated|modified)"
        ),
    ),
    "outcome": (
        "resolution|result|outcomes|resolved(to|as)|actual|(ground)?truth|truevalue|observed|happened|occurred"
        "|winner|correctanswer",
        "y",
        "answer|label|won|target|ytrue|(actual|final|what|didit)(outcome|result|happen(ed)?)",
    ),
    "opened_at": (_dated("open(ed|s|ing)?|asked"),),
    "scheduled_close_at": (_dated("scheduledclos(e|ing)"),),
    "closed_at": (_dated("(actual)?clos(e|ed|es|ing)"),),
    "deadline": (_dated("[a-z]*deadline"), _dated("cutoff|due(by)?|ends?|expir(y|es|ation)|(resolve|close)s?by")),
    "resolved_at": (_dated("(actual)?(resolved?|resolution(?=.))|dateofresolution|dateresolution"),),
    "title": ("question(title|text)", "question", "text|description"),
    "weight": ("questionweight|importance",),
    "published": ("publishedprobability",),
    "kind": ("question(kind|type)|type",),
}
"""Besides each role's own name, patterns for the headers that suggest it. Earlier ones suggest it more strongly."""
USUAL = {"question", "forecaster", "probability", "option", "value", "quantile", "outcome", "resolvedat"}
HEADER_ROWS = 50
"""How far down a file the header may be."""
REMARK = re.compile(r"[(（].*?[)）]|\[.*?\]")
NEGATION = re.compile(
    r"(?<![a-z])(no|not|non|false|against|never|fail[a-z]*|wrong)(?![a-z])|n['’]t\b"
    r"|1 ?[-−] ?p|^(p|prob[a-z]*|pred[a-z]*)[ _]?0$"
)
NUMBER = re.compile(r"[^\w]*[0-9][0-9.,' ]*+([eE][+-]?[0-9]+)?[^\w]*")


def plain(header: str) -> str:
    """
    >>> plain(" Resolved_At (UTC)")
    'resolvedat'
    """
    return re.sub(r"[\W_]+", "", REMARK.sub("", header).casefold())


def rank(role: str, key: str) -> int | None:
    """How strongly a plain header suggests a role: 0 for the role's own name, then 1, 2 and so on."""
    if key in USUAL and (role, key) != ("title", "question"):  # so that a plain file waits for no pattern
        return 0 if key == plain(role) else None
    match = _pattern(role).fullmatch(key)
    return int(match.lastgroup[1:]) if match and match.lastgroup else None


@cache
def _pattern(role: str) -> re.Pattern[str]:
    tiers = [re.escape(plain(role)), *NAMES.get(role, ())]
    return re.compile("|".join(f"(?P<r{place}>{tier})" for place, tier in enumerate(tiers)))


class Likeness(NamedTuple):
    """How much some rows look like a table under their first. Earlier fields matter more."""

    known_names: int
    nothing_overhangs: bool
    even_rows: int
    columns: int


def find_header(rows: Sequence[Sequence[str]], layout: Layout) -> tuple[int, Likeness]:
    """The first row that is about as full as any, unless a row of known names follows it, as after a title."""
    given = {plain(name) for role in (*OF_FORECASTS, *OF_QUESTIONS) for name in layout.columns(role)}
    filled = [sum(map(bool, map(str.strip, row))) for row in rows]

    @cache
    def names(index: int) -> int:
        """A letter or two, such as ID or Y, is as likely to be data."""
        keys = {key for cell in rows[index][:100] if len(cell) < 100 and len(key := plain(cell)) > 2}
        roles = ("question", "forecaster", "probability", "value", "outcome", "time")
        return min(2, sum(key in given or any(rank(role, key) is not None for role in roles) for key in keys))

    full = min(max(filled), max(2, max(filled) - 1))  # a wide sheet's corner may be blank
    index = next(index for index, count in enumerate(filled) if count >= full)
    has_corner = filled[index] > 1 and not rows[index][0].strip()
    for row in range(len(rows)):
        if names(index) == 2 and row >= index:
            break
        fuller = filled[row] > filled[index] and row == index + 1
        is_data = row > index and any(map(NUMBER.fullmatch, rows[row])) and filled[row] <= filled[index] + has_corner
        if (names(row) == 2 or (names(row) and fuller)) and not is_data:
            index = row
            break
        if is_data and row > index + 1:
            break
    widths = [len(row) for row in rows[index:]]
    return index, Likeness(names(index), max(widths) == widths[0], widths.count(widths[0]), filled[index])
