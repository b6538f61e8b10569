"""`Report`: a result as a page, tables and charts."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from html import escape
from itertools import compress
from os import PathLike
from pathlib import Path

import polars as pl
from matplotlib.figure import Figure

from truthcast import __version__
from truthcast._runtime.output import to_json, write_files
from truthcast._runtime.wording import listed
from truthcast.contest.paying.payouts import Prize
from truthcast.contest.result import Result
from truthcast.errors import InputError
from truthcast.io.platforms.hub.submission import Submission, hub_submission
from truthcast.io.spreadsheet import to_csv
from truthcast.report import charts, folder, number_charts
from truthcast.report.circumstances import Circumstances
from truthcast.report.findings import Findings
from truthcast.report.guarantees import Assurance, guarantees
from truthcast.report.page import render_page

Names = Sequence[str] | Sequence[int] | None


class Report:
    """A result, ready to publish. In a notebook it shows itself as the whole page.

    A stream forgets its forecasts, so its report has no histories, no comparisons and no personal records.

    Args:
        result: From `run`, or from a `Tournament`.
        title: The page's heading.
        prize: From `truthcast.prize` on the same forecasts, to show who is paid what.
        purse_known: False if the prize's purse is only a stand-in. Pay is then shown as shares of it.

    >>> from truthcast import run
    >>> report = Report(run([[0.9, 0.5], [0.3, 0.6]], [1, 0]), "Office pool")
    >>> "<h1>Office pool</h1>" in report.html
    True
    """

    def __init__(
        self, result: Result, title: str | None = None, prize: Prize | None = None, *, purse_known: bool = True
    ) -> None:
        if prize is not None:
            _check_same_contest(result, prize)
        self.result, self.title, self.prize = result, title or "Forecasting results", prize
        self._findings, self._circumstances = Findings(result, prize, purse_known), Circumstances(result, prize)

    @cached_property
    def html(self) -> str:
        """One page that needs no other file, no network and no JavaScript."""
        return render_page(self._findings, self._circumstances, self.title)

    @cached_property
    def tables(self) -> Mapping[str, pl.DataFrame]:
        """What `write` saves as CSV, by name."""
        return folder.ResultTables(self._findings)

    @cached_property
    def guarantees(self) -> list[Assurance]:
        """What holds for this run, what holds on a condition, and what is not promised."""
        return guarantees(self._circumstances)

    @cached_property
    def submission(self) -> Submission:
        """The consensus as a model of the hub that the forecasts came from. It has no files for other input."""
        panel = self.result.panel
        return Submission({}, []) if panel is None else hub_submission(panel, self.result.asked.consensus)

    def write(self, directory: str | PathLike[str]) -> Path:
        """Write the page, the tables, a summary and any submission, and return the page's path.

        Nothing is moved into place until every file is complete, and only an earlier run's files are replaced.
        """
        place = Path(directory)
        earlier = folder.check_folder(place, tables=self.tables)
        files = {place / folder.SUMMARY: self._summary().encode()}
        files |= {place / f"{name}.csv": to_csv(table) for name, table in self.tables.items()}
        files |= {place / name: content for name, content in self.submission.files.items()}
        files[place / folder.PAGE] = self.html.encode(errors="replace")
        write_files(files)
        for stale in earlier - files.keys():
            stale.unlink()
        return place / folder.PAGE

    def score_chart(self, forecasters: Names = None) -> Figure:
        """Scores over time: of the leaders and a spread of others, or of those named."""
        return charts.score_chart(self._findings, self._rows(forecasters))

    def weights_chart(self, forecasters: Names = None) -> Figure:
        """Weights over time: of the leaders and a spread of others, or of those named."""
        return charts.weights_chart(self._findings, self._rows(forecasters))

    def skill_chart(self, forecasters: Names = None) -> Figure:
        """Skill with its 95% interval: of the leaders, or of those named."""
        return charts.skill_chart(self._findings, self._rows(forecasters))

    def consensus_chart(self) -> Figure:
        """The loss that the consensus, the median and the best forecaster have saved over the plain mean."""
        return charts.consensus_chart(self._findings)

    def calibration_chart(self) -> Figure:
        """How often things happened, against the probability that the consensus gave them."""
        return charts.calibration_chart(self._findings)

    def fan_chart(self, series: str | None = None) -> Figure:
        """The consensus's median and intervals against the outcomes: of one series of numbers, or of the longest."""
        fans = self._findings.fans
        for fan in fans:
            if series is None or fan.name == str(series):
                return number_charts.fan_chart(fan)
        if not fans:
            raise InputError("A fan chart needs a consensus on numbers or dates, and this result has none.")
        names = [fan.name for fan in fans if fan.name is not None]
        raise InputError(f"There is no chart of a series called {series!r}. There is one of {listed(names)}.")

    def coverage_chart(self) -> Figure:
        """How often the intervals on numbers held the outcome: the consensus's, the plain mean's and the median's."""
        return charts.coverage_chart(self._findings)

    def _repr_html_(self) -> str:
        # With a base of its own, the page's links to its sections stay inside the frame.
        page = escape(self.html.replace("<head>", '<head><base href="about:srcdoc">', 1))
        return (
            f'<iframe sandbox="allow-same-origin" title="{escape(self.title)}" srcdoc="{page}" '
            'style="width:100%;height:720px;border:0"></iframe>'
        )

    def _rows(self, forecasters: Names) -> pl.DataFrame | None:
        if forecasters is None:
            return None
        names, board = [forecasters] if isinstance(forecasters, str) else list(forecasters), self._findings.board
        rows = {name: row for row, name in enumerate(board["forecaster"])}
        for name in names:
            if name not in rows:
                raise InputError(f"There is no forecaster called {name!r}. The leaderboard lists them all.")
        return board[[rows[name] for name in names]]

    def _summary(self) -> str:
        result = self.result
        return to_json({
            "format": folder.FORMAT,
            "version": folder.VERSION,
            "truthcast": __version__,
            "title": self.title,
            "tables": list(self.tables),
            "settings": self._circumstances.settings,
            "summary": result.summary,
            "resolved_early": result.resolved_early,
            "prize": self._prize_summary(),
            "guarantees": [assurance._asdict() for assurance in self.guarantees],
            "notes": result.notes,
        })  # fmt: skip

    def _prize_summary(self) -> dict[str, object] | None:
        if self.prize is None:
            return None
        return (
            self.prize.summary | {"notes": self.prize.notes} | ({} if self._findings.purse_known else {"purse": None})
        )


def _check_same_contest(result: Result, prize: Prize) -> None:
    if not isinstance(prize, Prize):
        raise InputError(f"The prize is {prize!r}. Give what truthcast.prize(result.panel, purse=...) returns.")
    scores = prize.scores
    for noun, theirs, ours in (
        ("forecasters", compress(prize.forecasters, scores.answered), result.forecasters),
        ("questions", compress(scores.panel.questions, scores.scored), result.asked.names),
    ):
        if strangers := sorted(map(str, set(theirs) - set(ours))):
            raise InputError(
                f"The prize has {noun} that the result does not: {listed(strangers)}. Work out both from one input."
            )
