"""What commands print. Users' text is never read as markup or as a control sequence."""

import logging
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from threading import Timer
from typing import Annotated, Any

from cyclopts import Parameter

from truthcast._runtime.output import to_json

JsonFlag = Annotated[bool, Parameter(name="--json", help="Print one JSON document instead of tables.")]
QUIET_SECONDS = 0.5


def printable(text: object) -> str:
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in str(text))


def print_json(document: Any) -> None:
    print(to_json(document))


def say(text: str = "") -> None:
    print(printable(text))


def note(text: str) -> None:
    print(f"Note: {printable(text)}", file=sys.stderr)


class NoteHandler(logging.Handler):
    """Shows what the library logs, such as a wait for the compiler, as notes."""

    @classmethod
    def install(cls) -> None:
        logger = logging.getLogger("truthcast.compiler")
        if not any(isinstance(handler, cls) for handler in logger.handlers):
            logger.addHandler(cls())
            logger.setLevel(logging.INFO)

    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


def print_reading(text: str) -> None:
    """How the input was read."""
    for line in text.splitlines():
        print(printable(line), file=sys.stderr)


def fail(text: str) -> None:
    print("Error:", "\n".join(map(printable, text.split("\n"))), file=sys.stderr)


def number(value: float | None, spec: str = ".4f") -> str:
    return "-" if value is None or value != value else format(value, spec)


def print_table(
    title: str, columns: Sequence[str], rows: Iterable[Sequence[object]], *, left: Sequence[str] = ()
) -> None:
    """Columns are right-aligned, except those named in `left`."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(title=Text(printable(title), "bold"), title_justify="left", box=box.SIMPLE_HEAD)
    for column in columns:
        table.add_column(Text(printable(column)), justify="left" if column in left else "right", overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else 160).print(table)


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yield a `progress(done, total)` callback. The bar appears on a terminal once the work proves long."""
    bars: list[Any] = []

    def appear() -> None:
        from rich.console import Console
        from rich.progress import Progress

        bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
        bar.add_task(label, total=None)  # it pulses while a file is read or a loop compiled
        bar.start()
        bars.append(bar)

    def progress(done: int, total: int) -> None:
        for bar in bars:
            bar.update(bar.task_ids[0], completed=done, total=total)

    timer = Timer(QUIET_SECONDS, appear)
    if sys.stderr.isatty():
        timer.start()
    try:
        yield progress
    finally:
        timer.cancel()
        if timer.is_alive():
            timer.join()
        for bar in bars:
            bar.stop()
