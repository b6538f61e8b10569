"""The report's HTML: what the template is given, and how the room on the page is shared out."""

from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from truthcast import __version__
from truthcast._runtime.wording import counted
from truthcast.contest import notes
from truthcast.contest.own_units import mean_of
from truthcast.questions.kinds import YesNo
from truthcast.questions.losses import CHANCES
from truthcast.report import charts, listings, number_charts, wording
from truthcast.report.circumstances import Circumstances
from truthcast.report.confidence import FEWEST_CASES, is_binned
from truthcast.report.fans import Fan
from truthcast.report.findings import LEADERS, OTHERS, Findings
from truthcast.report.guarantees import guarantees
from truthcast.report.listings import Listing, Values
from truthcast.report.personal import personal_records
from truthcast.report.svg import inline_svg
from truthcast.scoring.rules import as_rule

PAGE_BYTES = 4_900_000
BOARD_BYTES, TABLE_BYTES, RECORD_BYTES = 3_600_000, 200_000, 4_000_000
"""The most for the leaderboard, for each other long table, and for the personal records, which get what is left."""
SPARE_BYTES = 120_000
"""For the text, the styles and the links to the records."""
OPTIONS_SHOWN = 5
MOST_NOTES, MOST_FANS = 30, 16


class FanFigure(NamedTuple):
    fan: Fan
    svg: Markup
    drawn: int
    wis: dict[str, float | None]
    """The consensus's and the median's, where the questions share their units."""


def stylesheet() -> str:
    folder = files("truthcast.report") / "templates"
    return "".join((folder / name).read_text("utf-8") for name in ("theme.css", "report.css"))


def render_page(findings: Findings, circumstances: Circumstances, title: str) -> str:
    result, prize = findings.result, findings.prize
    drawn, fans, tables = dict(_charts(findings)), _fans(findings), _other_listings(findings)
    board, pay = _board_with_pay(findings)
    columns = listings.board_columns(board, circumstances.rank_by, pay, findings.only_guesses)
    taken = sum(listings.size_of(html) for html in (*drawn.values(), *(figure.svg for figure in fans)))
    room = PAGE_BYTES - SPARE_BYTES - taken - sum(map(_size, tables.values()))
    ranks = listings.ranked_listing(board, columns, 20, min(BOARD_BYTES, room))
    records = personal_records(findings, _macros().record, min(RECORD_BYTES, room - _size(ranks)))
    early = [note for note in notes.on_early_resolutions(result.resolved_early) if note in result.notes]
    # A caveat that is given beside what it concerns is not repeated among the notes.
    other_notes = [note for note in result.notes if note not in (*early, *notes.on_ranges(result.asked))]
    page = _templates().get_template("report.html")
    return page.render(
        title=title,
        version=__version__,
        stylesheet=Markup(stylesheet()),
        result=result,
        summary=result.summary,
        findings=findings,
        run=circumstances,
        even_odds=_loss_at_even_odds(circumstances),
        split_by=_split_by(findings),
        period=_period(findings),
        leaders=board.filter(rank=1).head(1).to_dicts(),
        tied=len(board.filter(rank=1)),
        board=listings.with_links(ranks, board["forecaster"], records.anchors),
        columns=columns,
        unranked=board["rank"].null_count(),
        early=early,
        records=records,
        fewest_to_judge=FEWEST_CASES,
        comparison=findings.comparison.to_dicts(),
        regret_against=_regret_against(findings),
        named=LEADERS,
        followed=LEADERS + OTHERS,
        charts=drawn,
        fans=fans,
        prize=prize,
        paid_out_of_order=pay is not None and _is_out_of_order(board, pay),
        prize_notes=[note for note in prize.findings if note not in result.notes][:MOST_NOTES] if prize else [],
        guarantees=guarantees(circumstances),
        notes=other_notes[:MOST_NOTES],
        more_notes=len(other_notes[MOST_NOTES:]),
        tables=tables,
    )


@cache
def _templates() -> Environment:
    loader = PackageLoader("truthcast.report")
    templates = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    templates.filters |= {"shortened": wording.shortened, "figure": wording.figure, "chance": wording.chance}
    templates.filters |= {"counted": counted, "amount": wording.amount, "named": wording.named}
    templates.globals["column_for"] = listings.column_for
    return templates


def _macros() -> Any:
    return _templates().get_template("rows.html").module


def _size(listing: Listing) -> int:
    return listings.size_of("".join([*listing.shown, *listing.folded]))


def _charts(findings: Findings) -> Iterator[tuple[str, Markup]]:
    """Only those that have something to show."""
    if len(findings.chances):
        yield "calibration", inline_svg(charts.calibration_chart(findings), "Calibration of the consensus")
    if findings.board["skill"].head(charts.SKILL_ROWS).count():
        yield "skill", inline_svg(charts.skill_chart(findings), "The leaders' skill, with 95% intervals")
    if findings.has_scored_numbers and len(findings.coverage):
        yield "coverage", inline_svg(charts.coverage_chart(findings), "How often each interval held the outcome")
    if findings.is_replayable:
        yield "consensus", inline_svg(charts.consensus_chart(findings), "Total loss saved over the plain mean")
    if findings.is_replayable and len(findings.board) > 1:
        yield "score", inline_svg(charts.score_chart(findings), "Scores as questions resolved")
        yield "weights", inline_svg(charts.weights_chart(findings), "Weights as questions resolved")


def _fans(findings: Findings) -> list[FanFigure]:
    figures = []
    for place, fan in enumerate(findings.fans[:MOST_FANS]):
        description = f"Fan chart {place + 1}: the consensus against the outcomes"
        compared = [findings.consensus, *findings.opponents[1:2]] if fan.unit != "range" else []
        wis = {opponent.role: mean_of(opponent.figures.wis[fan.questions]) for opponent in compared}
        svg = inline_svg(number_charts.fan_chart(fan), description)
        figures.append(FanFigure(fan, svg, number_charts.questions_drawn(fan), wis))
    return figures


def _pay_column(payouts: pl.DataFrame) -> str:
    return next(name for name in ("amount", "chance", "share") if name in payouts.columns and payouts[name].count())


def _board_with_pay(findings: Findings) -> tuple[pl.DataFrame, str | None]:
    board = listings.with_interval(findings.board)
    if (payouts := findings.payouts) is None:
        return board, None
    pay = _pay_column(payouts)
    return board.join(payouts.select("forecaster", pay), "forecaster", "left", maintain_order="left"), pay


def _is_out_of_order(board: pl.DataFrame, pay: str) -> bool:
    """Whether someone is paid more than a forecaster with a higher score."""
    paid = board.filter(pl.col("answered") > 0).drop_nulls(pay).sort("score", pay)
    return not paid[pay].is_sorted()


def _other_listings(findings: Findings) -> dict[str, Listing]:
    tables = _question_listings(findings)
    if (payouts := findings.payouts) is not None:
        pay = _pay_column(payouts)
        payouts = payouts.with_columns(rank=pl.col(pay).rank("min", descending=True))
        if pay == "amount" and "opening" in payouts.columns:
            payouts = payouts.with_columns(won=pl.col("amount").cast(pl.Float64) - pl.col("opening").round(2))
        beside = "chance" if payouts["chance"].count() else "share"
        names = dict.fromkeys([pay, "won", "opening", beside, "score", "answered"])
        columns = {name: listings.column_for(name) for name in names if name in payouts.columns}
        tables["prize"] = listings.ranked_listing(payouts, columns, 10, TABLE_BYTES)
    if (split := findings.split) is not None and "mean_score" in split.columns:
        columns = {name: listings.column_for(name) for name in ("mean_score", "forecasters", "score", "answered")}
        tables["teams"] = listings.ranked_listing(split, columns, 20, TABLE_BYTES, name=split.columns[0])
    elif split is not None:
        tables["split"] = listings.split_listing(split, TABLE_BYTES)
    return tables


def _question_listings(findings: Findings) -> dict[str, Listing]:
    asked = findings.result.asked

    def row(question: Values) -> Markup:
        number = question["number"]
        kind, values = asked.kinds[number], asked.consensus[asked.columns[number] : asked.columns[number + 1]]
        outcome = kind.show_outcome(float(asked.happened[number])) if asked.outcomes[number] >= 0 else None
        if np.isnan(values[0]) or asked.kinds.numeric[number] or is_binned(kind):
            words = "No forecasts" if np.isnan(values[0]) else kind.show_forecast(values.tolist())
            return Markup(_macros().question(question | {"is_guess": kind.width == 1}, outcome, words))
        labels = kind.options or ("",)
        places = np.argsort(-values, kind="stable")[:OPTIONS_SHOWN]
        bars = [(labels[place], values[place]) for place in (places if kind.form == CHANCES else np.sort(places))]
        return Markup(_macros().question(question, outcome, None, bars, len(labels) - len(bars)))

    questions, headings = findings.questions.with_row_index("number"), ["Question", "Consensus", "Outcome", "Loss"]
    return {
        "open": Listing.of(headings[:2], questions.filter(status="open"), row, 12, TABLE_BYTES),
        "resolved": Listing.of(headings, questions[findings.order[::-1].copy()], row, 6, TABLE_BYTES),
    }


def _loss_at_even_odds(circumstances: Circumstances) -> float | None:
    """An example of a loss, if there are yes/no questions and the rule is one whose loss cannot depend on the side."""
    result = circumstances.result
    if YesNo() not in result.asked.kinds.distinct or not circumstances.of_rule("proper"):
        return None
    return float(as_rule(result.settings.rule).binary(0.5, 1.0))


def _split_by(findings: Findings) -> str | None:
    if (split := findings.split) is None:
        return None
    return wording.shortened(" and ".join(split.columns[: split.columns.index("rank")]).replace("_", " "))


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
