"""The report's HTML: what the template is given, and how its long tables are kept within a size."""

from collections.abc import Callable, Iterator
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from truthcast import __version__
from truthcast._runtime.wording import counted
from truthcast.questions.losses import CHANCES
from truthcast.questions.panel import offsets
from truthcast.report import charts, wording
from truthcast.report.findings import LEADERS, OTHERS, Findings
from truthcast.report.guarantees import guarantees
from truthcast.report.method import Method
from truthcast.report.svg import inline_svg

BOARD_BYTES, QUESTION_BYTES = 3_600_000, 250_000
"""With the charts and two lists of questions, these keep any page under 5 MB."""
OPTIONS_SHOWN = 5
MOST_NOTES, MOST_BARS = 50, 1000


class Listing(NamedTuple):
    """A table's rows as HTML: those on show, those folded away, and how many more are only in the CSV."""

    shown: list[Markup]
    folded: list[Markup]
    left_out: int

    @classmethod
    def of(cls, table: pl.DataFrame, row: Callable[[dict[str, Any]], Markup], show: int, budget: int) -> "Listing":
        rows = []
        for values in table.iter_rows(named=True):
            rows.append(row(values))
            budget -= len(rows[-1].encode(errors="replace"))
            if budget < 0:
                break
        show = show if len(rows) > 1.5 * show else len(rows)
        return cls(rows[:show], rows[show:], len(table) - len(rows))


def stylesheet() -> str:
    folder = files("truthcast.report") / "templates"
    return "".join((folder / name).read_text("utf-8") for name in ("theme.css", "report.css"))


def render_page(findings: Findings, method: Method, title: str) -> str:
    result = findings.result
    compared = result.panel is not None and result.summary["questions"] > 0
    page = _templates().get_template("report.html")
    return page.render(
        title=title,
        version=__version__,
        stylesheet=Markup(stylesheet()),
        summary=result.summary,
        over_time=result.over_time,
        has_options=bool(result.asked.kinds.options),
        period=_period(findings),
        leaders=findings.board.filter(rank=1),
        share=wording.share_format(len(findings.board)),
        comparison=findings.comparison.to_dicts() if compared else None,
        best=result.forecasters[findings.best] if compared else None,
        regret_against=_regret_against(findings),
        named=LEADERS,
        followed=LEADERS + OTHERS,
        charts=dict(_charts(findings)),
        guarantees=guarantees(method),
        method=method,
        notes=result.notes[:MOST_NOTES],
        more_notes=len(result.notes[MOST_NOTES:]),
        **_listings(findings),
    )


@cache
def _templates() -> Environment:
    loader = PackageLoader("truthcast.report")
    templates = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    templates.filters |= {"shortened": wording.shortened, "figure": wording.figure, "chance": wording.chance}
    templates.filters["counted"] = counted
    return templates


def _charts(findings: Findings) -> Iterator[tuple[str, Markup]]:
    """Only those that have something to show."""
    result = findings.result
    if not result.summary["questions"]:
        return
    yield "calibration", inline_svg(charts.calibration_chart(findings), "Calibration of the consensus")
    if findings.board["skill"].head(charts.SKILL_ROWS).is_not_null().any():
        yield "skill", inline_svg(charts.skill_chart(findings), "The leaders' skill, with 95% intervals")
    if result.panel is not None and len(findings.board) > 1:
        yield "weights", inline_svg(charts.weights_chart(findings), "Weights as questions resolved")
    if result.panel is not None:
        yield "consensus", inline_svg(charts.consensus_chart(findings), "Total loss saved over the plain mean")


def _listings(findings: Findings) -> dict[str, Listing]:
    rows: Any = _templates().get_template("rows.html").module
    board, asked = findings.board, findings.result.asked
    share, heaviest, starts = wording.share_format(len(board)), board["weight"].max(), offsets(asked.kinds.widths)
    bar_lengths = pl.when(pl.int_range(pl.len()) < MOST_BARS).then(pl.col("weight") / heaviest)

    def question_row(question: dict[str, Any]) -> Markup:
        number = question["number"]
        chances = asked.consensus[starts[number] : starts[number + 1]]
        if (kind := asked.kinds[number]).form != CHANCES:
            shown = None if np.isnan(chances[0]) else kind.show_forecast(chances.tolist())
            return Markup(rows.question(question | {"consensus": shown}, [], 0))
        labels = asked.kinds.options.get(number, ("",))
        likeliest = [(labels[place], chances[place]) for place in np.argsort(-chances, kind="stable")[:OPTIONS_SHOWN]]
        return Markup(rows.question(question, likeliest, len(labels) - len(likeliest)))

    questions = findings.questions.with_row_index("number")
    return {
        "board": Listing.of(board.with_columns(bar=bar_lengths), lambda row: rows.rank(row, share), 20, BOARD_BYTES),
        "open": Listing.of(questions.filter(status="open"), question_row, 12, QUESTION_BYTES),
        "resolved": Listing.of(questions[findings.order[::-1].copy()], question_row, 6, QUESTION_BYTES),
    }


def _period(findings: Findings) -> str | None:
    """When the scored questions resolved, in UTC."""
    panel = findings.result.panel
    if panel is None or panel.calendar is None or not len(findings.order):
        return None
    first, last = map(wording.day, panel.calendar.resolved[findings.order[[0, -1]]].tolist())
    return f"on {first}" if first == last else f"from {first} to {last}"


def _regret_against(findings: Findings) -> object:
    totals = findings.result.records
    if not totals.answered.any():
        return None
    return findings.result.forecasters[int(np.where(totals.answered > 0, totals.regrets, -np.inf).argmax())]
