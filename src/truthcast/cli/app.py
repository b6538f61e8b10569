"""The `truthcast` command."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

from truthcast import __version__
from truthcast.cli.terminal import NoteHandler, fail
from truthcast.errors import InputError

COMMANDS = {
    "run": ("run:run", "Rank the forecasters, and give each question a consensus."),
    "inspect": ("inspect:inspect", "Show how your files are read, and save their layout."),
    "compare": ("compare:compare", "Back-test learners and pools on your own file."),
    "check": ("check:check", "Search for the most profitable lie."),
    "prize": ("prize:prize", "Divide a purse, or draw its winner."),
    "plan": ("plan:plan", "Choose a prize method before a contest."),
    "bet": ("prize:bet", "Settle one bet among friends."),
    "simulate": ("simulate:simulate", "Try learners on honest and strategic crowds."),
    "performative": ("performative:app", "Study forecasts that move their own outcome."),
    "reproduce": ("reproduce:reproduce", "Draw the two papers' figures and check their claims."),
    "serve": ("serve:serve", "Run live tournaments."),
    "verify": ("verify:verify", "Check a live tournament's ledger, offline."),
}

app = App(
    name="truthcast",
    help="Consensus, leaderboards and prizes for forecasters, in which honesty is the best strategy.",
    version=__version__,
    default_parameter=Parameter(negative=()),
    result_action="return_value",
)
for place, (name, (target, summary)) in enumerate(COMMANDS.items()):
    app.command(f"truthcast.cli.{target}", name=name, help=summary, sort_key=place)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status: 2 for bad input."""
    # Collections would walk the libraries' objects again and again as they load, and once more at exit.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    NoteHandler.install()
    try:
        status = app(arguments, exit_on_error=False, print_error=False)
        sys.stdout.flush()
    except (InputError, CycloptsError) as error:
        fail(str(error))
        return 2
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    return status if isinstance(status, int) else 0
