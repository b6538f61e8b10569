"""A stream on disk: a NumPy archive of the engine's arrays and one JSON document. It holds no code."""

import io
import json
import zipfile
from dataclasses import asdict, fields
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from truthcast._runtime.output import write_files
from truthcast._runtime.state import parts_of, restored
from truthcast.contest.stream import version_1
from truthcast.contest.stream.engine import StreamEngine
from truthcast.contest.stream.questions import Scored, SettledQuestion, UnsettledQuestion
from truthcast.contest.stream.related import RelatedQuestions
from truthcast.contest.stream.state import StreamState
from truthcast.engine.settings import Settings
from truthcast.errors import InputError
from truthcast.learners import LEARNERS
from truthcast.learners.base import Horizon
from truthcast.questions.kinds import Kind, kind_of
from truthcast.scoring.rules import RULES

FORMAT = "truthcast stream"
VERSION = 2
LEARNED = ("learner", "pool", "numbers", "records")
"""The parts of the engine's state that change."""
PLAIN = ("rank_by", "why_no_scores", "clock", "series", "early", "closed_by_outcome")
"""The parts of the stream's state that are JSON values as they stand."""


def save(stream: StreamState, path: str | PathLike[str]) -> None:
    engine = stream.engine
    settings, state = engine.settings, engine.state
    parts = {name: part for field in LEARNED for name, part in parts_of(getattr(state, field), field)}
    arrays = {name: part for name, part in parts.items() if isinstance(part, np.ndarray | np.void)}
    document = {
        "format": FORMAT,
        "version": VERSION,
        "settings": {
            "learner": _name_of(settings.learner_type, LEARNERS),
            "rate": settings.named_rate,
            "rule": _name_of(state.rule, RULES),
            "pool": settings.pool,
            "drift": settings.drift,
            "seed": settings.seed,
            "horizon": stream.horizon,
            "timing": stream.timing,
        },
        "over_time": stream.over_time,
        **{name: getattr(stream, name) for name in PLAIN},
        "state": {name: part for name, part in parts.items() if name not in arrays},
        "forecasters": list(engine.codes),
        "listed": [name for name in engine.codes if name in engine.listed],
        "closes": engine.closes,
        "series_room": engine.series_room,
        "related": asdict(stream.related),
        "questions": [_written(name, question) for name, question in stream.questions.items()],
        "closing": [question.name for question in stream.closing],
        "settling": [question.name for question in stream.settling],
    }
    text, archive = json.dumps(document, default=_plain), io.BytesIO()
    np.savez(archive, document=np.frombuffer(text.encode(), np.uint8), **arrays)  # type: ignore[arg-type]
    write_files({Path(path): archive.getvalue()})


def load(path: str | PathLike[str], learner: Any, rule: Any) -> StreamState:
    try:
        with Path(path).open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            arrays = dict(archive)
        document = json.loads(arrays.pop("document").tobytes())
        restore = {1: version_1.restore, VERSION: _restore}.get(document["version"])
        if document["format"] != FORMAT or restore is None:
            raise InputError(f"{path} has format version {document['version']}. Upgrade truthcast to open it.")
        stream = _fresh(path, document, {"learner": learner, "rule": rule})
        restore(stream, document, arrays)
        stream.engine.state = stream.engine.state.side_by_side()
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (zipfile.BadZipFile, EOFError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not a saved tournament, or is damaged. Use a file made by save().") from error
    return stream


def _name_of(chosen: object, shipped: dict[str, Any]) -> str | None:
    return next((name for name, candidate in shipped.items() if candidate is chosen), None)


def _plain(value: Any) -> Any:
    return value.to_dict() if isinstance(value, Kind) else value.tolist()


def _written(name: object, question: UnsettledQuestion | SettledQuestion) -> dict[str, Any]:
    if isinstance(question, SettledQuestion):
        return {"name": name, **question._asdict()}
    written = {field.name: getattr(question, field.name) for field in fields(question)}
    # As pairs, since JSON would turn a forecaster's number into text.
    return written | {"standing": list(question.standing.items()), "times": list(question.times.items())}


def _fresh(path: object, document: dict[str, Any], own_code: dict[str, Any]) -> StreamState:
    saved = document["settings"]
    for name, own in own_code.items():
        if (saved[name] is None) == (own is None):
            used = f"the {name} {saved[name]}. Leave out" if own else f"your own {name}. Pass it again as"
            raise InputError(f"{path} was saved with {used} {name}=.")
        saved[name] = saved[name] or own
    horizon, timing = saved.pop("horizon"), saved.pop("timing")
    settings, horizon = Settings(**saved), horizon and Horizon(*horizon)
    engine = StreamEngine(settings, settings.start(horizon))
    engine.codes = {name: code for code, name in enumerate(document["forecasters"])}
    engine.closes = document["closes"]
    return StreamState(engine, horizon, timing, document["over_time"])


def _restore(stream: StreamState, document: dict[str, Any], arrays: dict[str, Any]) -> None:
    for name in PLAIN:
        setattr(stream, name, document[name])
    for saved in document["questions"]:
        saved["kind"] = kind_of(**saved["kind"])
        if "scored" in saved:
            name = saved.pop("name")
            stream.questions[name] = SettledQuestion(**saved | {"scored": Scored(*saved["scored"])})
        else:
            question = UnsettledQuestion(**saved | {"standing": dict(saved["standing"]), "times": dict(saved["times"])})
            question.at_close = saved["at_close"] and Scored(*saved["at_close"])
            stream.add(question)
    stream.related = RelatedQuestions(**document["related"])
    stream.closing, stream.settling = (
        dict.fromkeys(stream.unsettled[name] for name in document[gathered]) for gathered in ("closing", "settling")
    )
    engine, parts = stream.engine, arrays | document["state"]
    engine.series_room = document["series_room"]
    state = engine.state.with_series(engine.series_room) if engine.series_room else engine.state
    engine.state = state._replace(**{field: restored(getattr(state, field), field, parts) for field in LEARNED})
    engine.listed = set(document["listed"])
