"""Zip and gzip files. Sizes are checked before anything is unpacked, and nothing is written to disk."""

import gzip
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from truthcast.errors import InputError
from truthcast.io import limits
from truthcast.io.formats.content import Content, open_bytes

DAMAGE = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError, ValueError)


@contextmanager
def refusing_damage(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except DAMAGE as error:
        raise InputError(f"{name} cannot be unpacked: {error}. Unpack or download it again.") from error


@contextmanager
def open_zip(name: str, content: Content) -> Iterator[zipfile.ZipFile]:
    with refusing_damage(name), open_bytes(content) as stream, zipfile.ZipFile(stream) as archive:
        limits.MEMBERS.check(len(archive.infolist()), name)
        yield archive


def unzip(name: str, content: Content, wanted: Callable[[Path], bool]) -> list[tuple[str, bytes]]:
    with open_zip(name, content) as archive:
        members = [member for member in archive.infolist() if wanted(Path(member.filename))]
        limits.LOADED_BYTES.check(sum(member.file_size for member in members), name)
        return sorted((f"{name}/{member.filename}", archive.read(member)) for member in members)


def gunzip(name: str, content: Content) -> list[tuple[str, bytes]]:
    with refusing_damage(name), open_bytes(content) as packed, gzip.open(packed) as stream:
        # gzip does not record a size that can be trusted, so measure first and keep nothing.
        limits.LOADED_BYTES.check(stream.seek(limits.LOADED_BYTES.most + 1), name)
        stream.seek(0)
        return [(name, stream.read())]
