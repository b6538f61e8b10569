"""A stream on disk: a NumPy archive of the mechanism's arrays and one JSON document. It holds no code."""

import io
import json
import zipfile
from array import array
from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from truthcast._runtime.output import write_files
from truthcast.contest.stream.agenda import Agenda
from truthcast.contest.stream.questions import Live, Settled, Window
from truthcast.engine.records import Records
from truthcast.errors import InputError
from truthcast.learners import LEARNERS
from truthcast.questions.question import Question, Some
from truthcast.scoring.rules import RULES

if TYPE_CHECKING:
    from truthcast.contest.stream.tournament import Tournament

T = TypeVar("T", bound="Tournament")

FORMAT = "truthcast stream"
VERSION = 1


def save(stream: "Tournament", path: str | PathLike[str]) -> None:
    settings, book = stream.settings, stream._book
    mechanism = book.mechanism
    document = {
        "format": FORMAT,
        "version": VERSION,
        "settings": {
            "learner": _name_of(settings.learner_type, LEARNERS),
            "rate": settings.named_rate,
            "rule": _name_of(mechanism.rule, RULES),
            "pool": settings.pool,
            "drift": settings.drift,
            "seed": settings.seed,
            "horizon": stream.horizon,
            "timing": stream._timing,
        },
        "over_time": stream.over_time,
        "agenda": {name: value for name, value in vars(stream._agenda).items() if name != "calendar"},
        "forecasters": list(book.codes),
        "closes": book.closes,
        "extras": mechanism.learner.extras(),
        "order": list(stream._order),
        "live": [{field.name: getattr(live, field.name) for field in fields(Live)} for live in stream._live.values()],
        "settled": stream._settled,
    }
    archive = io.BytesIO()
    np.savez(
        archive,
        document=np.frombuffer(json.dumps(document, default=lambda numbers: numbers.tolist()).encode(), np.uint8),
        accounts=mechanism.learner.accounts,
        totals=mechanism.learner.totals,
        pool=mechanism.pool.state,
        records=mechanism.records.totals,
        seen=mechanism.records.seen,
        calendar=np.array([stream._agenda.calendar.steps, stream._agenda.calendar.counts]),
    )
    write_files({Path(path): archive.getvalue()})


def load(kind: type[T], path: str | PathLike[str], learner: Any, rule: Any) -> T:
    try:
        with Path(path).open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            arrays = dict(archive)
        document = json.loads(arrays["document"].tobytes())
        if (document["format"], document["version"]) != (FORMAT, VERSION):
            raise InputError(f"{path} has format version {document['version']}. Upgrade truthcast to open it.")
        settings = document["settings"]
        for name, own in (("learner", learner), ("rule", rule)):
            if (settings[name] is None) == (own is None):
                used = f"the {name} {settings[name]}. Leave out" if own else f"your own {name}. Pass it again as"
                raise InputError(f"{path} was saved with {used} {name}=.")
            settings[name] = settings[name] or own
        stream = kind(**settings)
        _restore(stream, document, arrays)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (zipfile.BadZipFile, EOFError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not a saved tournament, or is damaged. Use a file made by save().") from error
    return stream


def _name_of(chosen: object, shipped: dict[str, Any]) -> str | None:
    return next((name for name, candidate in shipped.items() if candidate is chosen), None)


def _restore(stream: "Tournament", document: dict[str, Any], arrays: dict[str, Any]) -> None:
    book = stream._book
    fresh = book.mechanism
    learner = fresh.learner._replace(accounts=arrays["accounts"], totals=arrays["totals"])
    vars(learner).update(vars(fresh.learner) | document["extras"])
    book.mechanism = fresh._replace(
        learner=learner,
        pool=fresh.pool._replace(state=arrays["pool"]),
        records=Records(arrays["records"], arrays["seen"]),
    )
    book.codes = {name: code for code, name in enumerate(document["forecasters"])}
    book.closes = document["closes"]
    stream.over_time, stream._agenda = document["over_time"], Agenda(**document["agenda"])
    stream._order = {name: place for place, name in enumerate(document["order"])}
    stream._live = {saved["name"]: _live(saved) for saved in document["live"]}
    stream._settled = {
        name: Settled(options and tuple(options), *rest) for name, (options, *rest) in document["settled"].items()
    }
    stream._agenda.calendar.steps, stream._agenda.calendar.counts = (
        array("q", row) for row in arrays["calendar"].tolist()
    )


def _live(saved: dict[str, Any]) -> Live:
    live = Live(**saved)
    live.options, live.window = (
        saved["options"] and tuple(saved["options"]),
        saved["window"] and Window(*saved["window"]),
    )
    if saved["closed"]:
        (codes,), reports, width, importance, draw, *remembered, _ = saved["closed"]
        stakes, consensus, notes, features = (np.array(numbers, np.float64) for numbers in remembered)
        who = Some(np.array(codes, np.uint32))
        live.closed = Question(
            who, np.array(reports, np.float64), width, importance, draw, stakes, consensus, notes, features, live.labels
        )
    return live
