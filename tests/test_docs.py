"""The manual's examples run, its links lead somewhere, and it names every option."""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest

from truthcast.cli.app import COMMANDS
from truthcast.contest.paying import betting, payouts
from truthcast.contest.stream import saving
from truthcast.io import layout
from truthcast.ledger import marker
from truthcast.report import folder
from truthcast.studies.plan import advice

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(\w+)(?: title=\"(\S+)\")?\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_examples_run(page, cli, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names, printed = {"__name__": "example"}, ""
    for language, title, text in BLOCK.findall(page.read_text()):
        if language == "sh":
            for line in text.replace("\\\n", "").splitlines():
                if words := shlex.split(line, comments=True):
                    assert words[0] == "truthcast"
                    outcome = cli(*words[1:])
                    assert outcome.status == 0, f"{line}\n{outcome.err}"
                    printed = outcome.out
        elif language == "output":
            assert doctest.OutputChecker().check_output(
                f"... {text} ...", f"> {printed} <", doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
            ), printed
        elif language == "python" and ">>>" in text:
            example = doctest.DocTestParser().get_doctest(text, names, page.name, str(page), 0)
            report = []
            assert not doctest.DocTestRunner().run(example, out=report.append, clear_globs=False).failed, "".join(
                report
            )
            names = example.globs
        elif language == "python":
            exec(text, names)
        elif title:
            Path(title).write_text(text)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_files_and_headings(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in PAGES[0].read_text()] == []


PAGES_OF = {"inspect": "input", "prize": "prizes", "serve": "deployment", "verify": "ledger"}
OPTION_ROW = re.compile(r"^│[ *]+(?:[A-Z-]+ )?(--[a-z-]+)", re.MULTILINE)
SUBCOMMANDS = [f"performative {name}" for name in ("best-report", "audit-cost", "estimate")]


def options_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*[a-z]", text))


def documented_on(name):
    """The options that a reference page names as code in its prose or tables. An example alone explains nothing."""
    prose = BLOCK.sub("", (ROOT / "docs" / "reference" / f"{name}.md").read_text())
    return options_in(" ".join(re.findall(r"`([^`\n]+)`", prose)))


@pytest.mark.parametrize("command", [*COMMANDS, *SUBCOMMANDS])
def test_every_option_is_on_its_commands_page(command, cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "300")
    shown, name = cli(*command.split(), "--help").out, command.split()[0]
    own, _, for_files = (OPTION_ROW.findall(part) for part in shown.partition("─ Reading files"))
    assert own or name == "performative"
    assert set(own) - {"--json", "--help", "--version"} - documented_on(PAGES_OF.get(name, name)) == set()
    assert set(for_files) - documented_on("input") == set()


def test_the_manual_names_no_option_that_does_not_exist(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "300")
    offered = options_in(" ".join(cli(*command.split(), "--help").out for command in ["", *COMMANDS, *SUBCOMMANDS]))
    for page in PAGES:
        prose = BLOCK.sub("", page.read_text())
        assert options_in(" ".join(re.findall(r"`((?:truthcast |--)[^`\n]+)`", prose))) - offered == set(), page.name


def test_every_picture_is_shown():
    manual = "".join(page.read_text() for page in PAGES)
    assert [path.name for path in (ROOT / "docs" / "images").iterdir() if f"images/{path.name})" not in manual] == []


def test_the_table_of_stored_formats_has_their_present_versions():
    page = (ROOT / "docs" / "reference" / "architecture.md").read_text()
    listed = {name: int(version) for name, version in re.findall(r"\| `(truthcast[ -]\S+)` \| (\d+) \|", page)}
    present = {module.FORMAT: module.VERSION for module in (folder, layout, marker, saving)}
    present |= {module.FORMAT["format"]: module.FORMAT["version"] for module in (advice, betting, payouts)}
    assert present.items() <= listed.items()
