"""The package as it is installed, away from the checkout."""

import ast
import inspect
import json
import os
import shutil
import subprocess
import sys
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import grimp
import pytest

import truthcast

ROOT = Path(__file__).parents[1]
EXAMPLE = [ROOT / "examples" / "forecasts.csv", ROOT / "examples" / "outcomes.csv"]
EXTRAS = ["fastapi", "uvicorn", "sqlalchemy", "alembic", "psycopg", "distributed", "dask", "pandas", "scipy"]


def command(*arguments, folder=None, without=()):
    """Run the command in a new process, in which the modules `without` cannot be imported."""
    program = (
        f"import sys; sys.modules.update(dict.fromkeys({list(without)})); from truthcast.cli import app;"
        f"assert app.__file__.startswith({str(folder or '')!r}); sys.exit(app.main())"
    )
    environment = {name: value for name, value in os.environ.items() if name != "TRUTHCAST_COMPILE"}
    words = [sys.executable, "-c", program, *map(str, arguments)]
    return subprocess.run(words, cwd=folder, env=environment, capture_output=True, text=True)


def test_every_public_name_has_a_docstring_that_someone_wrote():
    """A dataclass or a named tuple makes up a `__doc__`, so this reads the source."""
    assert {"run", "Tournament", "InputError"} <= set(truthcast.__all__)
    for name in truthcast.__all__:
        tree = ast.parse(inspect.getsource(public := getattr(truthcast, name)))
        assert ast.get_docstring(tree if inspect.ismodule(public) else tree.body[0]), name


def test_the_package_is_small_at_the_top_and_uses_no_class_name_twice():
    package = ROOT / "src" / "truthcast"
    assert len([entry for entry in package.iterdir() if entry.name != "__pycache__"]) <= 20
    nodes = (node for path in package.rglob("*.py") for node in ast.walk(ast.parse(path.read_text())))
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_no_modules_import_each_other():
    """Imports inside functions count, and those that only a type checker makes do not."""
    graph = grimp.build_graph("truthcast", exclude_type_checking_imports=True, cache_dir=None)
    TopologicalSorter({module: graph.find_modules_directly_imported_by(module) for module in graph.modules}).prepare()


@pytest.mark.parametrize("words", [[], ["run"], ["prize"], ["check"], ["performative"], ["serve"]], ids=str)
def test_help_needs_no_heavy_library(words):
    shown = command(*words, "--help", without=["numba", "numpy", "polars", "matplotlib"])
    assert "Usage" in shown.stdout, shown.stderr


def test_a_small_run_needs_neither_numba_nor_matplotlib():
    assert "Leaderboard" in command("run", *EXAMPLE, without=["numba", "matplotlib"]).stdout


@pytest.mark.parametrize(
    ("words", "extra"), [(["serve"], "server"), (["simulate", "--scheduler", "tcp://127.0.0.1:1"], "dask")]
)
def test_a_missing_extra_names_its_install_command(words, extra, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    refusal = command(*words, without=EXTRAS)
    assert refusal.returncode == 2
    assert f'pip install ".[{extra}]"' in refusal.stderr


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_runs_when_installed_with_no_extras(source, tmp_path):
    def call(*words):
        subprocess.run(list(map(str, words)), cwd=copy, check=True, capture_output=True)

    copy, site = tmp_path / "copy", tmp_path / "site"
    shutil.copytree(ROOT / "src", copy / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, copy)
    pip, alone = [sys.executable, "-m", "pip"], ["--no-deps", "--no-build-isolation"]
    if source == "wheel":
        call(*pip, "wheel", *alone, "-w", tmp_path, ".")
        (requirement,) = tmp_path.glob("*.whl")
    else:
        call("git", "init")
        call("git", "add", ".")
        call("git", "-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-m", "Copy")
        requirement = f"git+{copy.as_uri()}"
    call(*pip, "install", *alone, "--no-compile", "--target", site, requirement)
    finished = command("run", *EXAMPLE, "--json", "--out", "report", folder=site, without=EXTRAS)
    assert json.loads(finished.stdout)["summary"]["forecasters"] == 10, finished.stderr
    assert (site / "report" / "report.html").exists()
    assert (site / "bin" / "truthcast").exists()
    shipped = {path.relative_to(copy / "src") for path in (copy / "src").rglob("*.*")}
    assert [path for path in shipped if not (site / path).exists()] == []


def test_a_name_that_the_terminal_cannot_show_is_escaped(tmp_path, monkeypatch):
    (tmp_path / "sheet.csv").write_text("question,José,Bo,outcome\nq,0.9,0.4,yes\n", encoding="utf-8")
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    assert r"Jos\xe9" in command("run", tmp_path / "sheet.csv").stdout
