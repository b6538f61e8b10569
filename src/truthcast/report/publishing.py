"""`Report`: a result as a page, tables and charts."""

from collections.abc import Sequence
from functools import cached_property
from html import escape
from os import PathLike
from pathlib import Path

import polars as pl
from matplotlib.figure import Figure

from truthcast import __version__
from truthcast._runtime.output import to_json, write_files
from truthcast.contest.result import Result
from truthcast.errors import InputError
from truthcast.io.platforms.hub.submission import Submission, hub_submission, submission_files
from truthcast.io.spreadsheet import to_csv
from truthcast.report import charts, folder
from truthcast.report.findings import Findings
from truthcast.report.guarantees import Guarantee, guarantees
from truthcast.report.method import Method
from truthcast.report.page import render_page

Names = Sequence[str] | Sequence[int] | None


class Report:
    """A result, ready to publish. In a notebook it shows itself as the whole page.

    A stream forgets its forecasts, so its report has no weight history and no comparison with the plain mean.

    >>> from truthcast import run
    >>> report = Report(run([[0.9, 0.5], [0.3, 0.6]], [1, 0]), "Office pool")
    >>> "<h1>Office pool</h1>" in report.html
    True
    """

    def __init__(self, result: Result, title: str | None = None) -> None:
        self.result, self.title = result, title or "Forecasting results"
        self._findings, self._method = Findings(result), Method(result)

    @cached_property
    def html(self) -> str:
        """One page that needs no other file, no network and no JavaScript."""
        return render_page(self._findings, self._method, self.title)

    @cached_property
    def tables(self) -> dict[str, pl.DataFrame]:
        """What `write` saves as CSV, by name."""
        return folder.tables(self._findings)

    @cached_property
    def guarantees(self) -> list[Guarantee]:
        """What holds for this run, what holds on a condition, and what is not promised."""
        return guarantees(self._method)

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
        folder.check_folder(place)
        files = {place / folder.SUMMARY: self._summary().encode()}
        files |= {place / f"{name}.csv": to_csv(table) for name, table in self.tables.items()}
        files |= {place / name: content for name, content in self.submission.files.items()}
        write_files(files | {place / folder.PAGE: self.html.encode(errors="replace")})
        for stale in {*submission_files(place)} - files.keys():
            stale.unlink()
        return place / folder.PAGE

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
        about = {"format": folder.FORMAT, "version": folder.VERSION, "truthcast": __version__, "title": self.title}
        promises = [guarantee._asdict() for guarantee in self.guarantees]
        found = {"summary": self.result.summary, "guarantees": promises, "notes": self.result.notes}
        return to_json(about | {"settings": self._method.settings} | found)
