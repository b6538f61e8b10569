"""`truthcast prize` and `truthcast bet`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from truthcast.cli import options, own
from truthcast.cli.terminal import JsonFlag, note, number, print_json, print_reading, print_table, say
from truthcast.engine import defaults
from truthcast.errors import InputError

if TYPE_CHECKING:
    from truthcast.contest.paying.payouts import Prize

Amount = Annotated[str, Parameter(allow_leading_hyphen=True)]


def prize(
    forecasts: options.Forecasts,
    outcomes: options.Outcomes = None,
    /,
    *,
    purse: Amount | None = None,
    method: str | None = None,
    seed: str | None = None,
    public_value: str | None = None,
    rate: float | None = None,
    floor: Amount | None = None,
    rule: str | None = None,
    drift: float = 0.0,
    timing: options.Timing = "auto",
    as_of: str | None = None,
    explain: str | None = None,
    out: Path | None = None,
    top: int = 50,
    json: JsonFlag = False,
    layout: options.FileLayout = None,
) -> None:
    """Pay out a purse in whole cents, by a method that does not reward exaggeration.

    Parameters
    ----------
    purse
        The amount to pay, such as 1000 or 249.50. It is required, unless a ledger names it.
    method
        compound (a split that pays for skill), wager (a nearly even split, exactly truthful), elf or i-elf (draws),
        or softmax; for comparison, top or squared. By default compound, but a ledger is paid by its own rules.
    seed
        Published text that decides a lottery. Without it, the chances are shown and nothing is drawn.
    public_value
        A second input to the draw that nobody controls, from a source announced in advance.
    rate
        How steeply a better score is rewarded. For compound at most 1, and by default 1 up to 100 questions and
        lower beyond. For softmax, by default 0.25.
    floor
        Under squared, the least that anyone is paid.
    rule
        The loss: brier (the default), log or spherical. Squared's default is peer, Metaculus's peer score.
    drift
        How far outcomes move towards the published chance, which the outcomes must give in a column `published`.
    as_of
        Count only the questions scheduled to close by this date. Use it to pay while others are still open.
    explain
        Print this forecaster's payout question by question.
    out
        A folder for payouts.csv, breakdown.csv and prize.json.
    top
        How many payouts to print; 0 prints them all.
    """
    from truthcast.contest.paying import award

    result = award.prize(
        forecasts, outcomes, purse=purse, method=method, seed=seed, public_value=public_value, rate=rate, floor=floor,
        rule=own.function(rule), drift=drift, timing=timing, as_of=as_of, layout=layout,
    )  # fmt: skip
    explained = None if explain is None else result.breakdown_of(explain)
    print_reading(result.scores.panel.reading)
    for text in result.notes:
        note(text)
    if out:
        result.write(out)
        note(f"Wrote payouts.csv, breakdown.csv and prize.json in {out}.")
    if json:
        print_json(result.to_dict())
        return
    _print_payouts(result, top)
    if explained is not None:
        _print_breakdown(result, str(explain), explained.to_dicts())
    _print_terms(result)


_FORMATS = {
    "amount": ",.2f",
    "opening": ",.2f",
    "chance": ".2%",
    "share": ".2%",
    "wins": ",",
    "score": "+,.4f",
    "answered": ",",
}
_PARTS = {
    "weight": "g",
    "coverage": ".0%",
    "loss": ".4f",
    "score": "+.4f",
    "opening": ",.4f",
    "amount": "+,.4f",
    "chance": ".4%",
}


def _print_payouts(result: "Prize", top: int) -> None:
    table = result.payouts.drop("share" if result.terms.method.lottery else "chance")
    table = table if result.cents else table.drop("amount")
    shown = table.head(top) if top > 0 else table
    title = "Payouts" if result.cents else "Chances"
    if len(shown) < len(table):
        title += f" (top {len(shown)} of {len(table):,}; --top 0 shows all)"
    _print_rows(title, "forecaster", shown.to_dicts(), _FORMATS)


def _print_breakdown(result: "Prize", name: str, rows: list[dict[str, Any]]) -> None:
    if rows:
        _print_rows(f"{name}, by question", "question", rows, _PARTS)
    say(result.explanation(name))
    say()


def _print_rows(title: str, key: str, rows: list[dict[str, Any]], formats: dict[str, str]) -> None:
    names = [name for name in formats if name in rows[0]]
    cells = ([row[key], *(number(row[name], formats[name]) for name in names)] for row in rows)
    print_table(title, [name.capitalize() for name in (key, *names)], cells, left=[key.capitalize()])


def _print_terms(result: "Prize") -> None:
    summary = result.summary
    method = summary["method"] + (f" at rate {summary['rate']:.3g}" if summary["rate"] else "")
    method += f", corrected for a drift of {summary['drift']:g}" if summary["drift"] else ""
    say(
        f"Purse: {summary['purse']:,.2f}. Method: {method}. Rule: {summary['rule']}. Timing: {summary['timing']}. "
        f"Questions: {summary['questions']:,}. Forecasters: {summary['forecasters']:,}."
    )
    say(summary["description"])
    say(result.terms.guarantee)
    if result.draws:
        last = result.draws[-1]
        public = f" and public value {summary['public_value']!r}" if summary["public_value"] else ""
        say(f"Winner: {last.winner}, by {summary['procedure']} with seed {summary['seed']!r}{public}.")
        among = " among those with most wins" if len(result.draws) > 1 else ""
        say(f"Ticket {last.ticket} of {last.tickets}{among}, counting from 0. SHA-256: {last.digest}")
    elif not result.cents:
        say("Nothing was drawn and nothing is paid. To draw, give the published --seed.")


def bet(
    forecasts: Path | None = None,
    /,
    *,
    entry: Annotated[list[tuple[str, str, str]] | None, Parameter(allow_leading_hyphen=True)] = None,
    outcome: str | None = None,
    stake: Amount | None = None,
    rule: options.RuleName = defaults.RULE,
    json: JsonFlag = False,
    layout: options.FileLayout = None,
) -> None:
    """Settle a bet on one question among friends or teams.

    Parameters
    ----------
    forecasts
        A table of forecaster, probability and stake, with option for a multiple-choice question.
    entry
        In place of a table: a name, a chance of YES and a stake, as in --entry al 0.8 10. May be repeated.
    outcome
        yes, no, an option, or annulled for a refund. Without it, the payouts for every outcome are shown.
    stake
        One stake for everyone, if the table has none.
    """
    from truthcast.contest.paying import betting, entries

    if (forecasts is None) == (not entry):
        raise InputError("Give either a table of forecasts, or --entry NAME CHANCE STAKE for each forecaster.")
    table = entries.typed_entries(entry, layout) if entry else forecasts
    result = betting.bet(table, stake, outcome, rule=own.function(rule), layout=layout)
    for text in result.entries.notes:
        note(text)
    (print_json if json else _print_bet)(result.to_dict())


def _print_bet(document: dict[str, Any]) -> None:
    payouts, outcome = document["payouts"], document["outcome"]
    figures = [f"If {name}" for name in payouts[0]["amount_if"]] if outcome is None else ["Gets back", "Profit"]
    title = "Payouts for each outcome, stake included" if outcome is None else f"Payouts on {outcome}"
    columns = ["Forecaster", "Forecast", "Stake", *figures]
    print_table(title, columns, map(_bet_row, payouts), left=["Forecaster"])
    say(f"Pot: {document['pot']:,.2f}, all paid back out. An honest forecast maximises expected pay.")


def _bet_row(row: dict[str, Any]) -> list[str]:
    chances = row["forecast"] if isinstance(row["forecast"], dict) else {"": row["forecast"]}
    forecast = ", ".join(f"{option} {100 * chance:.4g}%".lstrip() for option, chance in chances.items())
    if row["amount"] is None:
        figures = [f"{amount:,.2f}" for amount in row["amount_if"].values()]
    else:
        figures = [f"{row['amount']:,.2f}", f"{row['profit']:+,.2f}"]
    return [row["forecaster"], forecast, f"{row['stake']:,.2f}", *figures]
