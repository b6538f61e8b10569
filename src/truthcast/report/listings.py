"""The report's long tables: which columns each shows, and how it is kept within a size."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from html import escape
from typing import Any, NamedTuple

import polars as pl
from markupsafe import Markup

from truthcast.report.wording import MISSING, amount, figure, share_format, shortened

MOST_FIGURES = 7
"""How many columns of figures fit a wide screen. A phone shows the first three."""
MOST_BARS = 1000
Values = dict[str, Any]


class Listing(NamedTuple):
    """A table's rows as HTML: those on show, those folded away, and how many more are only in the CSV."""

    headings: list[str]
    shown: list[Markup]
    folded: list[Markup]
    left_out: int

    @classmethod
    def of(
        cls, headings: list[str], table: pl.DataFrame, row: Callable[[Values], str], show: int, room: int
    ) -> "Listing":
        rows = []
        for values in table.iter_rows(named=True):
            rows.append(Markup(row(values)))
            if (room := room - size_of(rows[-1])) < 0:
                break
        show = show if len(rows) > 1.5 * show else len(rows)
        return cls(headings, rows[:show], rows[show:], len(table) - len(rows))


def size_of(html: str) -> int:
    return len(html.encode(errors="replace"))


class FigureColumn(NamedTuple):
    heading: str
    show: Callable[[Any], str]
    meaning: str = ""
    """Follows the heading in a sentence, where the heading needs explaining."""


def _as(spec: str) -> Callable[[Any], str]:
    return partial(figure, spec=spec)


_COLUMNS = {
    "score": FigureColumn("Score", _as("+z,.3f")),
    "mean_score": FigureColumn("Mean score", _as("+z,.3f")),
    "answered": FigureColumn("Answered", _as(",")),
    "forecasters": FigureColumn("Members", _as(",")),
    "mean_loss": FigureColumn("Mean loss", figure),
    "skill": FigureColumn(
        "Skill", _as("+z.3f"), "is the others' mean loss less one's own, on an average question that one answered."
    ),
    "interval": FigureColumn("95% interval", str),
    "coverage": FigureColumn(
        "Coverage", _as(".0%"), "is the share of each question's window in which a forecast was standing."
    ),
    "vs_baseline": FigureColumn(
        "Against baseline", _as("+z.1%"), "is the share of the baseline's loss saved, on the questions both answered."
    ),
    "wis": FigureColumn("WIS", amount, "is the weighted interval score, in the questions' own units: lower is better."),
    "relative_wis": FigureColumn(
        "Relative WIS", _as(",.2f"), "compares that on shared questions: below 1 beats the others, or any baseline."
    ),
    "absolute_error": FigureColumn("Absolute error", amount, "is how far the best guess missed, on average."),
    "peer": FigureColumn("Peer", _as("+z,.1f"), "is Metaculus's peer score."),
    "baseline": FigureColumn("Baseline", _as("+z,.1f"), "is Metaculus's baseline score."),
    "amount": FigureColumn("Pay", _as(",.2f")),
    "opening": FigureColumn("Starting share", _as(",.2f")),
    "won": FigureColumn("Won or lost", _as("+z,.2f")),
    "chance": FigureColumn("Chance", _as(".2%")),
    "share": FigureColumn("Share of purse", _as(".2%")),
}


def column_for(name: str, forecasters: int = 0) -> FigureColumn:
    if name == "weight":
        return FigureColumn("Weight", _as(share_format(forecasters)), "is a forecaster's say in the consensus.")
    if name.startswith("within_"):
        size = f"{name.removeprefix('within_')}%"
        return FigureColumn(f"Inside {size}", _as(".0%"), f"is how often their {size} interval held the outcome.")
    return _COLUMNS.get(name) or FigureColumn(name.replace("_", " ").capitalize(), amount)


def board_columns(board: pl.DataFrame, rank_by: str, pay: str | None, only_guesses: bool) -> dict[str, FigureColumn]:
    """The most important first: what sets the rank, pay, what the user asked for, and then the rest."""
    within = [name for name in board.columns if name.startswith("within_")]
    of_numbers = ["absolute_error"] if only_guesses else ["wis", "relative_wis", *within]
    usual = ["mean_loss", "skill", "coverage", "interval"]
    wanted = [rank_by, "score", pay, "vs_baseline", "peer", "baseline", "answered", "weight", *of_numbers, *usual]
    names = [name for name in dict.fromkeys(wanted) if name and name in board.columns and board[name].count()]
    if len(names) > MOST_FIGURES and names[MOST_FIGURES] in within[1:]:
        del names[MOST_FIGURES - 1]  # with room for one interval, show the wider
    return {name: column_for(name, len(board)) for name in names[:MOST_FIGURES]}


def with_interval(board: pl.DataFrame) -> pl.DataFrame:
    ends = board["skill_low", "skill_high"].rows()
    texts = [None if low is None else f"{figure(low, '+.3f')} to {figure(high, '+.3f')}" for low, high in ends]
    return board.with_columns(interval=pl.Series(texts, dtype=pl.String))


def ranked_listing(
    table: pl.DataFrame,
    columns: Mapping[str, FigureColumn],
    show: int,
    room: int,
    *,
    name: str = "forecaster",
) -> Listing:
    """Rank, name and figures, with a bar beside the first figure. Closing tags are left out, as HTML allows."""
    first = next(iter(columns), None)
    values = pl.col(first).cast(pl.Float64) if first else pl.lit(None, pl.Float64)
    low, high = values.min().clip(upper_bound=0), values.max().clip(lower_bound=0)
    table = table.with_columns(
        _start=(values.clip(upper_bound=0) - low) / (high - low),
        _length=pl.when((pl.int_range(pl.len()) < MOST_BARS) & (high > low)).then(values / (high - low)),
    )

    def row(values: Values) -> str:
        bar = "" if values["_length"] is None else _bar(values["_start"], values["_length"])
        figures = "<td>".join(_figures(values, columns))
        return f"<tr><td>{values['rank'] or MISSING}<th>{text(values[name])}<td>{bar}{figures}"

    headings = ["Rank", name.capitalize(), *(column.heading for column in columns.values())]
    return Listing.of(headings, table, row, show, room)


def with_links(ranked: Listing, names: Iterable[Any], anchors: Mapping[Any, str]) -> Listing:
    """Make each name that has an anchor a link to it. `names` are those of the rows, in order."""
    rows = [*ranked.shown, *ranked.folded]
    for place, name in zip(range(len(rows)), names, strict=False):
        if name in anchors:
            label = text(name)
            rows[place] = Markup(
                str(rows[place]).replace(f"<th>{label}", f'<th><a href="#{anchors[name]}">{label}</a>')
            )
    return ranked._replace(shown=rows[: len(ranked.shown)], folded=rows[len(ranked.shown) :])


def split_listing(split: pl.DataFrame, room: int) -> Listing:
    """The leaders for each value of the columns that the scores are split by, and then every row."""
    keys = split.columns[: split.columns.index("rank")]
    columns = {name: column_for(name) for name in split.columns[len(keys) + 2 :] if split[name].count()}

    def row(values: Values) -> str:
        part = text(" · ".join("none" if values[key] is None else str(values[key]) for key in keys))
        start = '<tr class="first">' if values["_place"] == 0 else "<tr>"
        figures = "<td>".join(_figures(values, columns))
        return f"{start}<th>{part}<td>{values['rank']}<th>{text(values['forecaster'])}<td>{figures}"

    split = split.with_columns(_place=pl.int_range(pl.len()).over(keys))
    headings = [" · ".join(keys).capitalize(), "Rank", "Forecaster", *(column.heading for column in columns.values())]
    whole = Listing.of(headings, split, row, len(split), room)
    if len(split) <= 12:
        return whole
    leaders = split.filter(pl.col("_place") < 3).head(30).iter_rows(named=True)
    return whole._replace(shown=[Markup(row(values)) for values in leaders], folded=whole.shown)


def text(label: object) -> str:
    return "none" if label is None else escape(shortened(label))


def _figures(values: Values, columns: Mapping[str, FigureColumn]) -> Iterable[str]:
    return (MISSING if values[name] is None else column.show(values[name]) for name, column in columns.items())


def _bar(start: float, length: float) -> str:
    below = ' class="below"' * (length < 0)
    return (
        f'<svg class="bar" aria-hidden="true"><rect{below} x="{100 * start:.1f}%" width="{100 * abs(length):.1f}%" '
        'height="100%"/></svg>'
    )
