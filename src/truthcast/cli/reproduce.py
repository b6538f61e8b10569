"""`truthcast reproduce`."""

from pathlib import Path

from truthcast.cli import options
from truthcast.cli.terminal import JsonFlag, print_json, print_table, progress_bar, say


def reproduce(
    *,
    out: Path,
    paper: str = "both",
    forecasters: int = 50,
    questions: int = 2500,
    repeats: int = 30,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    json: JsonFlag = False,
) -> None:
    """Redraw the two papers' figures and check their claims.

    Parameters
    ----------
    out
        The folder for the figures, their numbers and the claims.
    paper
        Which to reproduce: freeman, chan or both.
    forecasters
        How many there are in the simulations for Freeman et al.
    questions
        How many there are in each of those contests.
    repeats
        How many contests each curve is the mean of.
    """
    from truthcast.studies.reproduce import papers

    with progress_bar("Reproducing") as progress:
        reproduction = papers.reproduce(
            out, paper=paper, forecasters=forecasters, questions=questions, repeats=repeats, seed=seed,
            workers=workers, scheduler=scheduler, progress=progress,
        )  # fmt: skip
    summary = reproduction.to_dict()
    if json:
        print_json(summary)
        return
    columns = ["Claim", "Holds", "Evidence"]
    for part in reproduction.parts.values():
        rows = ((claim.statement, claim.verdict, claim.evidence) for claim in part.claims)
        print_table(part.title, columns, rows, left=columns)
    if any(claim["holds"] is None for claim in summary["claims"]):
        say("Inconclusive: the 95% intervals overlap. More --repeats or more --questions would narrow them.")
    say(f"Wrote {len(summary['figures'])} figures, their numbers and {papers.SUMMARY} to {out}.")
