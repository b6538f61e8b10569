"""How a result shows itself in a notebook: small, quick, and in the notebook's own colours."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any

import polars as pl

ROWS = 10
_FORMATS = {"weight": ".2%", "mean_loss": ".4f", "coverage": ".0%"}
_FORMATS |= dict.fromkeys(("score", "skill", "skill_low", "skill_high"), "+.3f")


def result_html(summary: Mapping[str, Any], leaderboard: pl.DataFrame, notes: Sequence[str]) -> str:
    """The classes keep a name with dollar signs from being typeset as a formula."""
    counts = "Forecasters: {forecasters:,}. Questions: {questions:,} scored, {open:,} open, {annulled:,} annulled."
    scores = (
        " The consensus has mean loss {mean_loss:.4f} and regret {regret:.3f}." if summary["regret"] is not None else ""
    )
    rows = [_row("th", (name.replace("_", " ") for name in leaderboard.columns))]
    rows += [_row("td", map(_cell, row, row.values())) for row in leaderboard.head(ROWS).to_dicts()]
    more = [f"The first {ROWS} are shown; .leaderboard has them all."] if len(leaderboard) > ROWS else []
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p>{(counts + scores).format_map(summary)}</p>'
        f"<table><thead>{rows[0]}</thead><tbody>{''.join(rows[1:])}</tbody></table>"
        f"{''.join(f'<div><small>{escape(note)}</small></div>' for note in [*more, *notes])}</div>"
    )


def _cell(column: str, value: object) -> str:
    if isinstance(value, float):
        return format(value, _FORMATS.get(column, ".2f"))
    return "–" if value is None else str(value)


def _row(tag: str, cells: Iterable[str]) -> str:
    return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"
