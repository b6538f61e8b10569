"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

from cyclopts import Group, Parameter

from truthcast.io.layout import Layout

Forecasts = Annotated[
    Path, Parameter(help="A table of question, forecaster and probability; a wide sheet; or an export.")
]
Outcomes = Annotated[Path | None, Parameter(help="A table of question and outcome, unless FORECASTS holds them.")]
LearnerName = Annotated[
    str,
    Parameter(
        help="How losses become weights: wsu, wager, elf, wsu-ux, lb-prod, hedge, mwu, mlpol, exp3, equal, "
        "or your own file.py:name."
    ),
]
Rate = Annotated[
    str | None, Parameter(help="How fast weights move: steady (wsu's default), auto (the others'), paper or a number.")
]
RuleName = Annotated[str, Parameter(help="The loss: brier, log, spherical or your own file.py:name.")]
PoolName = Annotated[str, Parameter(help="How forecasts become a consensus: calibrated, linear or follow.")]
Timing = Annotated[
    str,
    Parameter(help="final scores each last forecast, and average scores over time. auto is average if it can be."),
]
Drift = Annotated[float, Parameter(help="How far outcomes move towards the published probability, from 0 to below 1.")]
Seed = Annotated[int, Parameter(help="Seed for everything that is drawn at random.")]
Scheduler = Annotated[str | None, Parameter(help="Address of a Dask scheduler. By default, all local cores.")]
Workers = Annotated[int | None, Parameter(help="How many local cores to use. By default, all.")]
FileLayout = Annotated[Layout | None, Parameter(name="*", group=Group("Reading files"))]
