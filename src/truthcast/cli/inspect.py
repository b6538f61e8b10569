"""`truthcast inspect`."""

from pathlib import Path
from typing import TYPE_CHECKING

from truthcast._runtime.wording import listed
from truthcast.cli import options
from truthcast.cli.terminal import JsonFlag, fail, note, print_json, print_table, say

if TYPE_CHECKING:
    from truthcast.contest.inspecting import Inspection

MEANINGS = {"info": "info (for --by)", "unused": "not used"}
SETTINGS = {
    "kind": "Forecasts are",
    "scale": "Scale",
    "chance_of": "Probabilities are of",
    "date_order": "Order of day, month and year",
    "utc_offset": "Hours ahead of UTC",
    "deadline_day": "A deadline falls at its day's",
}


def inspect(
    forecasts: options.Forecasts,
    outcomes: options.Outcomes = None,
    /,
    *,
    timing: options.Timing = "auto",
    save: Path | None = None,
    top: int = 50,
    json: JsonFlag = False,
    layout: options.FileLayout = None,
) -> int:
    """Show how your files are read: each column's role, who counts, and what is left out.

    Parameters
    ----------
    save
        Write the layout to this file, to edit and pass to any command as --layout.
    top
        How many rows of each table to print; 0 prints them all.
    """
    from truthcast.contest import inspecting
    from truthcast.errors import InputError

    if save and save.exists() and any(path and path.exists() and save.samefile(path) for path in (forecasts, outcomes)):
        raise InputError(f"--save would write over {save}, which is being read. Choose another file.")
    found = inspecting.inspect(forecasts, outcomes, timing=timing, layout=layout)
    if json:
        print_json(found.to_dict())
    else:
        _print(found, top or None)
    if save:
        found.layout.save(save)
        note(f"Wrote {save}. Pass it to any command with --layout.")
    if found.problem:
        fail(found.problem)
    return 2 if found.problem else 0


def _print(found: "Inspection", top: int | None) -> None:
    meanings = MEANINGS | {"forecasts": f"one {str(found.layout.shape)[:-1]}"}
    for table in dict.fromkeys(column["table"] for column in found.columns):
        rows = [
            (
                column["column"],
                meanings.get(column["role"], column["role"]),
                ", ".join(c[:30] for c in column["examples"]),
            )
            for column in found.columns
            if column["table"] == table
        ]
        headings = ["Column", "Role", "First values"]
        print_table(f"Columns of {table}{_part(len(rows), top)}", headings, rows[:top], left=headings)
    if found.problem:
        return
    title, people = f"Forecasters who count{_part(len(found.forecasters), top)}", list(found.forecasters.items())
    print_table(title, ["Forecaster", "Questions"], people[:top], left=["Forecaster"])
    say(found.reading)
    for name, label in SETTINGS.items():
        if (value := getattr(found.layout, name)) is not None:
            say(f"{label}: {value}")
    for header, (first, last) in found.dates.items():
        say(f"Dates in {header!r}, as read: {first}" + f" to {last}" * (last != first))
    if found.absent:
        say(f"Nothing counts from: {listed(found.absent, top or len(found.absent))}")
    if found.rivals:
        say(f"Shown and not ranked: {', '.join(map(str, found.rivals))}")
    for text in found.notes:
        say(text)


def _part(total: int, top: int | None) -> str:
    return f" (first {top} of {total:,}; --top 0 shows all)" if top and total > top else ""
