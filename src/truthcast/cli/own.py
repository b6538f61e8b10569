"""A researcher's own code, named on the command line as `module:name` or `file.py:name`."""

import importlib.util
import pkgutil
import re
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from truthcast.errors import InputError

_ADDRESS = re.compile(r"(?P<source>.+\.py|[\w.]+):(?P<name>[^\W\d][\w.]*)(?::(?P<rate>[^:]+))?")
_HOW = "Name your own as module:name or file.py:name."


def function(text: str | None) -> Any:
    """For a rule, a response, a world or a crowd: the user's own function, or else the name as it was given."""
    if text is None or ":" not in text:
        return text
    found = _named(text)
    if not callable(found):
        raise InputError(f"{text} is {type(found).__name__!r}, not a function.")
    return found


def learner(text: str | None) -> Any:
    """The user's own `Learner`, or a learner made from their wager, or else the name as it was given."""
    if text is None or ":" not in text:
        return text
    from truthcast import Learner, learner_from_wager

    if _is_built_in(text):
        name, _, rate = text.partition(":")
        raise InputError(f"Give the rate by itself here: --learner {name} --rate {rate}.")
    found = function(text)
    if not isinstance(found, type):
        return learner_from_wager(found)
    if not issubclass(found, Learner):
        raise InputError(f"{text} is a class, but not a truthcast.Learner. Give a subclass of that, or a wager.")
    return found


def learners(texts: Iterable[str] | None) -> list[Any] | None:
    """A list with commas between, in which any entry may end with a rate: `wsu:0.1,mine.py:Bold:0.1`."""
    from truthcast.studies.choices import several

    def entry(text: str) -> Any:
        address = _ADDRESS.fullmatch(text)
        if address is None or _is_built_in(text):
            return text
        return learner(f"{address['source']}:{address['name']}"), address["rate"]

    return None if texts is None else [entry(text) for text in several("learner", texts)]


def _is_built_in(text: str) -> bool:
    """`wsu:auto` is a learner and its rate, although it has the shape of module:name."""
    from truthcast.learners import LEARNERS

    return text.partition(":")[0] in LEARNERS


def _named(text: str) -> Any:
    address = _ADDRESS.fullmatch(text)
    if address is None or address["rate"]:
        raise InputError(f"{text!r} is not understood. {_HOW}")
    source, name = address["source"], address["name"]
    found: Any = _file(Path(source).resolve()) if source.endswith(".py") else _module(source)
    for part in name.split("."):
        if not hasattr(found, part):
            raise InputError(f"{source} has nothing called {name!r}.")
        found = getattr(found, part)
    return found


def _module(name: str) -> Any:
    _look_in(str(Path.cwd()))
    try:
        return pkgutil.resolve_name(f"{name}:")
    except ValueError:
        raise InputError(f"{name!r} is not the name of a module. {_HOW}") from None
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise  # the user's module was found, and its own traceback says what it lacks
        raise InputError(f"{name!r} is neither built in nor a module that can be imported. {_HOW}") from None


@cache
def _file(path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(f"own_{path.stem}", path)
    if spec is None or spec.loader is None or not path.is_file():
        raise InputError(f"There is no file {path}. {_HOW}")
    _look_in(str(path.parent))
    # Dataclasses need their module to be listed while it runs. Unlisted afterwards, its code is sent whole to
    # worker processes, which could not import it.
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    finally:
        del sys.modules[spec.name]
    return module


def _look_in(folder: str) -> None:
    """Last, so that a stray file there cannot stand in for an installed library."""
    if folder not in sys.path:
        sys.path.append(folder)
