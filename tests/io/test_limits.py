"""Input past a limit is refused before it is loaded, and no input ends in a traceback."""

import gzip
import io
import json
import random
import re
import subprocess
import sys
import zipfile

import polars as pl
import pytest
import xlsxwriter

from truthcast.errors import InputError
from truthcast.io import limits

UNDER_A_CAP = """
import resource, sys
import polars
from truthcast.io.reading import read_panel
from truthcast.errors import InputError
resource.setrlimit(resource.RLIMIT_DATA, (900 * 2**20,) * 2)
for path in sys.argv[1:]:
    try:
        read_panel(path)
    except InputError as error:
        print(error)
"""


def sparse(path, start, size):
    with path.open("wb") as file:
        file.write(start)
        file.truncate(size)
    return path


@pytest.mark.skipif(sys.platform != "linux", reason="needs sparse files and a memory cap")
def test_oversized_input_is_refused_under_a_memory_cap(tmp_path, save):
    head = b"question,forecaster,probability\n"
    with zipfile.ZipFile(tmp_path / "large.zip", "w") as archive:
        archive.writestr("forecasts.csv", head)
        archive.getinfo("forecasts.csv").file_size = limits.LOADED_BYTES.most + 1
    with xlsxwriter.Workbook(tmp_path / "stray.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "question")
        sheet.write("XFD1048576", 1)
    options = "question,forecaster,option,probability\n" + "".join(f"q,a{n},o{n},1\n" for n in range(15_000))
    files = {
        sparse(tmp_path / "large.csv", head, limits.STREAMED_BYTES.most + 1): limits.STREAMED_BYTES,
        sparse(tmp_path / "large.json", b"[{", limits.DOCUMENT_BYTES.most + 1): limits.DOCUMENT_BYTES,
        sparse(tmp_path / "line.csv", head, 2 * 10**9): limits.LINE_BYTES,
        tmp_path / "large.zip": limits.LOADED_BYTES,
        save(gzip.compress(bytes(10**7)) * 101, "large.csv.gz"): limits.LOADED_BYTES,
        tmp_path / "stray.xlsx": limits.SHEET_CELLS,
        save("question" + ",a" * limits.COLUMNS.most, "wide.csv"): limits.COLUMNS,
        save(options, "options.csv"): limits.PROBABILITIES,
    }
    run = subprocess.run([sys.executable, "-c", UNDER_A_CAP, *files], capture_output=True, text=True, timeout=60)
    assert run.returncode == 0, run.stderr
    for line, (path, limit) in zip(run.stdout.splitlines(), files.items(), strict=True):
        assert f"{path} is over the limit of {limit.most:,} {limit.unit}" in line


def test_a_small_file_imports_no_reader_that_it_does_not_need(save):
    path = save("question,forecaster,probability\nq,a,0.5\n", "f.csv")
    heavy = {"charset_normalizer", "fastexcel", "numba", "pandas", "truthcast.io.platforms.files"}
    program = f"from truthcast.io.reading import read_panel; read_panel({str(path)!r}); import sys; "
    program += f"print({heavy} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "set()\n"


LONG = """question,forecaster,option,probability,time
q,a,x,0.5,2026-01-02
q,a,y,0.5,2026-01-02
r,b,,0.1,2026-01-03 10:00
"""
OUTCOMES = """question,outcome,opened_at,scheduled_close_at,resolved_at,weight
q,x,2026-01-01,2026-02-01,2026-02-01,1
r,no,2026-01-01,2026-02-01,2026-01-20,2
"""
WIDE = "question,a,b,outcome\nq,0.5,0.2,1\nr,0.1,,0\n"
SCRAPS = ["", " ", *',;\n\r"\0\t%{}[]:é*٣²01xq', "9" * 30, "9999-12-31 23:59:60", "\\ud800", "^.*$", "{0}", "[]", "{}"]
SCRAPS += ["withdrawn", "null", "NaN", "-inf", "1e999", "-1", "yes", "Total", "question", "outcome", "time", "user"]
SCRAPS += ["1/2/3", "0000-00-00", "10:00"]


def binary_samples():
    frame, book, parquet = pl.read_csv(LONG.encode()), io.BytesIO(), io.BytesIO()
    frame.write_excel(book)
    frame.write_parquet(parquet)
    return [book.getvalue(), parquet.getvalue(), gzip.compress(LONG.encode(), mtime=0), LONG.encode("utf-16")]


def mangled(text, draw):
    pieces = re.findall(r"[\w.-]+|.|\n", text)
    for _ in range(draw.randint(0, 3)):
        start = draw.randrange(len(pieces) + 1)
        pieces[start : start + draw.choice([0, 1, 1, 1, 9, 99])] = [draw.choice(SCRAPS)]
    return "".join(pieces)


def check_reads_or_refuses(read, *sources):
    try:
        panel = read(*sources)
    except InputError:
        return False
    assert ((panel.forecasts >= 0) & (panel.forecasts <= 1)).all() and len(panel.forecasts) == panel.cells[-1]
    assert sorted(set(panel.who)) == list(range(len(panel.forecasters)))
    assert (panel.outcomes < panel.widths.clip(2)).all()
    assert panel.calendar is None or (panel.calendar.closed <= panel.calendar.resolved).all()
    return True


def test_mangled_text_is_read_or_refused(read):
    draw, records = random.Random(0), json.dumps(pl.read_csv(LONG.encode()).to_dicts())
    samples = [
        (LONG, OUTCOMES),
        (records, OUTCOMES),
        (WIDE,),
        ('{"forecasts": {"q": {"a": 0.5}}, "outcomes": {"q": 1}}',),
    ]
    verdicts = [
        check_reads_or_refuses(read, *(mangled(text, draw) for text in draw.choice(samples))) for _ in range(300)
    ]
    assert 30 < sum(verdicts) < 270


def test_damaged_bytes_are_read_or_refused(read):
    draw, samples, verdicts = random.Random(0), binary_samples(), []
    for _ in range(80):
        data = bytearray(draw.choice(samples))
        start = draw.randrange(len(data))
        data[start : start + draw.choice([1, 1, len(data)])] = draw.randbytes(1)
        verdicts.append(check_reads_or_refuses(read, bytes(data)))
    assert 0 < sum(verdicts) < 80
