"""A hub's outcomes, and when each was known.

Hubs revise their data. An outcome is the latest value, so it counts as known only from the release that first held
that value. Any earlier, and a past round's consensus would learn from a figure that nobody had yet seen.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from truthcast._runtime.wording import counted, listed
from truthcast.errors import InputError
from truthcast.io.formats.sheet import Sheet
from truthcast.io.formats.sources import is_table, open_file
from truthcast.io.layout import Layout
from truthcast.io.platforms.exports import having
from truthcast.io.platforms.files import PLACE, refuse
from truthcast.io.platforms.hub.config import DATE_IDS, FORMS, ROUND_IDS, HubConfig
from truthcast.io.platforms.hub.forecasts import HubForecasts
from truthcast.io.platforms.hub.joins import NUMBER, keyed_rows, matched
from truthcast.io.platforms.hub.tasks import as_date, end_of

ORACLE, OBSERVATION = "oracle_value", "observation"


class Releases(NamedTuple):
    """The latest value of each thing that a table of target data observes."""

    rows: pl.DataFrame
    """`keys`, `_form`, `_id`, `_value`, `_since` (the release from which it has stood) and `_revised`."""
    keys: list[str]
    """The columns that it shares with the questions."""


def target_data(root: Path, layout: Layout) -> list[Sheet]:
    """`oracle-output` and `time-series`, each a file or a folder of them."""
    places = [place for name in ("oracle-output", "time-series") for place in (root / "target-data").glob(f"{name}*")]
    places = [place for place in places if place.stem in ("oracle-output", "time-series")]
    files = [file for place in sorted(places) for file in (sorted(place.rglob("*")) if place.is_dir() else [place])]
    return [
        sheet for file in files if file.is_file() and is_table(file) for sheet in open_file(str(file), file, layout)
    ]


def with_outcomes(
    questions: pl.DataFrame,
    found: HubForecasts,
    sheets: Sequence[Sheet],
    config: HubConfig,
    layout: Layout,
    notes: list[str],
) -> pl.DataFrame:
    """Adds `_outcome` and `_resolved`. Outcomes come from the oracle output or, without it, from the time series."""
    questions = questions.with_row_index(NUMBER)
    oracle, series = (_releases(sheets, column, questions, config, layout) for column in (ORACLE, OBSERVATION))
    if not (source := oracle or series):
        return questions.with_columns(_outcome=pl.lit(None, pl.String), _resolved=pl.lit(None, pl.Datetime("us")))
    matches = matched(_settleable(source, questions, config), source.rows, source.keys).filter(
        (pl.col("_form") == pl.col("_asked")) | (pl.col("_form") == "number")
    )
    is_number = pl.col("_form") == "number"
    seen = matches.group_by(NUMBER).agg(
        _observed=pl.col("_value").filter(is_number).first(),
        _hits=pl.col("_id").filter(~is_number & (pl.col("_value") == 1)),
        _ids=pl.col("_id").filter(~is_number),
        _since=pl.col("_since").max(),
        _revised=pl.col("_revised").any(),
    )
    questions = questions.join(seen, on=NUMBER, how="left", maintain_order="left")
    facts = questions.select(NUMBER, "_question", "_observed", "_hits", "_ids").iter_rows(named=True)
    questions = questions.with_columns(_outcome=pl.Series([_outcome(row, found) for row in facts], dtype=pl.String))
    if oracle and series:
        questions = _dated_by(series, questions, config)
    return _with_resolution_times(questions, source.keys, config, notes)


def _releases(
    sheets: Sequence[Sheet], column: str, questions: pl.DataFrame, config: HubConfig, layout: Layout
) -> Releases | None:
    if not (sheets := having(sheets, {column})):
        return None
    rows, keys = keyed_rows(sheets, questions, config, layout, [column])
    if not any(name in keys for name in DATE_IDS) and (dates := [name for name in DATE_IDS if name in rows]):
        rows, keys = rows.with_columns(_date=as_date(pl.col(dates[0]))), [*keys, "_date"]
    form = pl.col("output_type").replace_strict(FORMS, default="number")
    rows = rows.drop_nulls(column).with_columns(
        _form=form, _id=pl.when(form != "number").then("output_type_id"), _value=column, _as_of=as_date(pl.col("as_of"))
    )
    thing = [*keys, "_form", "_id"]
    rows = rows.select(*PLACE, *thing, "_value", "_as_of").sort("_as_of", maintain_order=True)
    changed = pl.col("_value") != pl.col("_value").shift()
    rows = rows.with_columns(
        _changed=changed.over(thing), _same_release=pl.col("_as_of").eq_missing(pl.col("_as_of").shift()).over(thing)
    )
    joined_on = listed([key.removeprefix("_") for key in keys], len(keys))
    remedy = f"Keep one, or add the task id that tells them apart. It is joined on {joined_on}."
    refuse(
        sheets, rows.filter("_changed", "_same_release"), f"another row gives this outcome another {column}.", remedy
    )
    changes = rows.filter(pl.col("_changed").fill_null(True))
    latest = changes.unique(thing, keep="last").rename({"_as_of": "_since"})
    return Releases(latest.select(*thing, "_value", "_since", _revised=pl.col("_changed").fill_null(False)), keys)


def _settleable(source: Releases, questions: pl.DataFrame, config: HubConfig) -> pl.DataFrame:
    """The questions that the target data can speak of. A row that fits several outcomes would settle them all alike."""
    targets = [name for name in config.target_keys if name in questions and name not in source.keys]
    if targets and questions.n_unique(targets) > 1 and len(numbers := questions.filter(_form="number")):
        questions = numbers  # a bare observation is not a category
    dated = {*source.keys} & {*DATE_IDS, "_date", "horizon"}
    lacking = [DATE_IDS[0]] * (not dated and questions["_date"].n_unique() > 1)
    # Rounds, horizons and scenarios are different ways to ask about one outcome.
    alike = (*source.keys, *ROUND_IDS, *DATE_IDS, "horizon", "scenario_id", *(task.round_id for task in config.tasks))
    others = questions.select(pl.exclude(*alike, "^_.*$"))
    if lacking := lacking + [column.name for column in others if column.drop_nulls().n_unique() > 1]:
        raise InputError(
            f"The hub's target data has no column {listed(lacking)}, so each of its rows fits several outcomes. Add it."
        )
    return questions


def _outcome(question: Mapping[str, Any], found: HubForecasts) -> str | None:
    number, observed, hits = question[NUMBER], question["_observed"], question["_hits"] or []
    kind, ids = found.kinds.get(number), found.ids.get(number, ())
    if kind is None or not ids:
        return None if observed is None else f"{observed:g}" if kind else repr(observed)
    if not kind.options:  # one category, which happened or did not
        return ("yes" if hits else "no") if question["_ids"] else None
    if len(kind.options) == len(ids):
        if len(hits) > 1:
            raise InputError(
                f"The oracle output gives {question['_question']!r} the outcomes {listed(hits)}. Keep one."
            )
        numbered = (name for name in ids if observed is not None and _as_number(name) == observed)
        return hits[0] if hits else None if question["_ids"] else next(numbered, None)
    if {*ids} <= {*(question["_ids"] or [])}:
        reached = [name in hits for name in ids]
    elif observed is not None and None not in (thresholds := [_as_number(name) for name in ids]):
        reached = [observed <= threshold for threshold in thresholds]
    else:
        return None
    return kind.options[[*reached, True].index(True)]


def _as_number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


def _dated_by(series: Releases, questions: pl.DataFrame, config: HubConfig) -> pl.DataFrame:
    """The time series says when the oracle's values were released.

    A target that is not in it, such as a category of change, was known once all of its place and date was.
    """
    own = matched(questions, series.rows, series.keys).group_by(NUMBER)
    own_facts = own.agg(
        _last=pl.col("_value").first(), _own=pl.col("_since").max(), _own_revised=pl.col("_revised").any()
    )
    keys = [key for key in series.keys if key not in config.target_keys]
    rows = series.rows.drop(key for key in series.keys if key not in keys)
    related = (
        matched(questions, rows, keys)
        .group_by(NUMBER)
        .agg(_related=pl.col("_since").max(), _any_revised=pl.col("_revised").any())
    )
    questions = questions.join(own_facts, on=NUMBER, how="left", maintain_order="left")
    questions = questions.join(related, on=NUMBER, how="left", maintain_order="left")
    newer = (pl.col("_form") == "number") & (pl.col("_last") != pl.col("_observed"))
    since = pl.when(newer).then(pl.max_horizontal("_since", pl.lit(series.rows["_since"].max(), pl.Date)))
    return questions.with_columns(
        _since=pl.coalesce(since, "_own", "_related", "_since"),
        _revised=pl.coalesce(pl.col("_own_revised") | newer.fill_null(False), "_any_revised", "_revised"),
    )


def _with_resolution_times(
    questions: pl.DataFrame, keys: Sequence[str], config: HubConfig, notes: list[str]
) -> pl.DataFrame:
    """An outcome is not known before its date, nor while the hub still takes forecasts of it."""
    settled = pl.col("_outcome").is_not_null()
    same_outcome = [key for key in keys if key != "horizon" and key not in config.target_keys] or [NUMBER]
    if "horizon" in keys and not {*keys} & {*DATE_IDS, "_date"}:
        same_outcome = [*(key for key in same_outcome if key in ("location", NUMBER)), "_date"]
    known = pl.max_horizontal(
        end_of(pl.col("_since")), end_of(pl.col("_date")), pl.col("_closed").max().over(same_outcome)
    )
    questions = questions.with_columns(_resolved=pl.when(settled).then(known))
    # A whole season's target, such as its peak, has no date. It is known when everything else is.
    seasonal = settled & pl.col("_since").is_null() & pl.col("_date").is_null()
    questions = questions.with_columns(
        _resolved=pl.when(seasonal).then(pl.col("_resolved").max()).otherwise("_resolved")
    )
    if revised := len(questions.filter(settled, "_revised")):
        notes.append(
            f"Revised after the first release: the outcomes of {counted(revised, 'question')}. The latest value is "
            "scored, and no consensus learns from it until the release that first held it."
        )
    if undated := len(questions.filter(settled, pl.col("_since").is_null(), pl.col("_closed").is_not_null())):
        notes.append(
            f"No as_of says when the outcomes of {counted(undated, 'question')} were released. Each is taken to be "
            "known after its target date and its last round, which flatters the consensus if it came out later."
        )
    return questions
