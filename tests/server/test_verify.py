import hashlib
import json
import subprocess
import sys

import pytest
from server.harness import in_thread

import truthcast
from truthcast.ledger.entries import NO_HASH, Entry, LedgerError, seal
from truthcast.prizes.actions import draw_action
from truthcast.questions.times import microseconds


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    """A finished tournament's lines, with every kind of entry."""
    with in_thread(str(tmp_path_factory.mktemp("story") / "truthcast.db")) as site:
        cup = site.tournament("ann", "bob", "cat", prize={"purse": 100})
        plain, choice, void = cup.ask(hours=2), cup.ask(options=["a", "b"]), cup.ask()
        cup.bulk("ann", [(plain, 0.9), (choice, [1, 0]), (void, 1e-7)])
        site.clock.advance(1)
        cup.bulk("bob", [(plain, 0.4), (choice, [0.5, 0.5])]), cup.withdraw("ann", void)
        site.ok("DELETE", f"{cup.path}/forecasters/2/token"), site.ok("POST", f"{cup.path}/forecasters/2/token")
        site.ok("DELETE", f"/api/questions/{cup.ask()}"), cup.edit(choice, closes_at=site.later(1.5))
        site.ok("PATCH", f"{cup.path}/forecasters/3", {"name": "Cat"})
        site.ok("POST", f"{cup.path}/forecasters/3/exclude", {"reason": "A test"})
        decision, branches = cup.decision(hours=1)
        cup.bulk("ann", zip(branches, (0.8, 0.3), strict=True))
        site.clock.advance(2)
        cup.resolve(plain, 0), cup.resolve(choice, "a"), cup.post(plain, "correct", outcome=1)
        cup.post(void, "annul", reason="Unclear")
        cup.resolve(branches["AB".index(cup.decide(decision).json()["action"])], 1)
        site.ok("POST", f"{cup.path}/publish"), cup.finalise()
        return cup.ledger().splitlines()


@pytest.fixture
def saved(tmp_path):
    def save(lines, name="ledger.jsonl"):
        text = "".join(f"{line if isinstance(line, str) else json.dumps(line)}\n" for line in lines)
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return save


def first(entries, kind):
    return next(entry for entry in entries if entry["kind"] == kind)


def rechained(entries):
    """What a dishonest server would publish: every number and hash worked out afresh."""
    previous = NO_HASH
    for n, entry in enumerate(entries):
        body = {name: entry[name] for name in entry.keys() - {"n", "time", "kind", "previous", "hash", "revealed"}}
        digest = Entry.make(n, microseconds(entry["time"]), entry["kind"], body, previous).hash
        entry.update(n=n, previous=previous, hash=digest)
        previous = digest
    return entries


def test_an_honest_ledger_verifies_and_reports_the_organisers_interventions(story, saved, cli):
    done = cli("verify", saved(story))
    assert done.status == 0
    assert "Payouts by compound" in done.out
    for text in (
        "was corrected from no to yes", "was annulled. Reason: Unclear", "the close was moved from", "was deleted",
        "cat was renamed Cat", "Cat was excluded", "was drawn from 2 plans", "Reissued: 1", "Without a receipt",
    ):  # fmt: skip
        assert text in done.err


def test_no_table_is_cut_without_saying_so(site, tmp_path, cli):
    names = [f"person {number}" for number in range(25)]
    cup = site.tournament(*names, timing="final")
    question = cup.ask()
    for number, name in enumerate(names):
        cup.forecast(name, question, number / 25)
    cup.resolve(question, 1), cup.finalise(purse=100)
    board, payouts = cli("verify", cup.export(tmp_path)).out.split("Payouts by")
    assert ("first 20 of 25" in board, payouts.count("person")) == (True, 25)
    assert cli("verify", cup.export(tmp_path), "--top", 3).out.count("first 3 of 25") == 2


def test_a_hash_can_be_checked_with_nothing_but_sha256(story):
    for line in story:
        hashed, _, rest = line.partition(',"hash":"')
        assert hashlib.sha256(f"{hashed}}}".encode()).hexdigest() == rest[:64]


def test_a_ledger_survives_being_saved_by_other_tools(story, tmp_path):
    respaced = [json.dumps(dict(reversed(json.loads(line).items()))) for line in story]
    (tmp_path / "saved.txt").write_bytes(("\r\n".join(respaced) + "\r\n\r\n").encode("utf-8-sig"))
    assert truthcast.verify(tmp_path / "saved.txt").state.length == len(story)
    assert truthcast.run(tmp_path / "saved.txt").summary["questions"] == 3


def test_every_edited_field_is_caught(story, saved):
    for place, line in enumerate(story):
        for name, value in json.loads(line).items():
            edited = value | {"probability": 0.123} if name == "revealed" else f"{value}0"
            with pytest.raises(truthcast.InputError, match=f"line {place + 1}:|version"):
                truthcast.verify(saved([*story[:place], json.loads(line) | {name: edited}, *story[place + 1 :]]))


def test_an_edited_entry_with_a_fresh_hash_is_caught_by_the_next_ones_link(story, saved):
    entries = list(map(json.loads, story[:5]))
    entries[4]["title"] = "Another"
    with pytest.raises(LedgerError, match="line 6: it does not follow the hash"):
        truthcast.verify(saved([*rechained(entries), *story[5:]]))


def test_every_removed_repeated_or_reordered_entry_is_caught(story, saved):
    for place in range(len(story) - 1):
        one, other = story[place : place + 2]
        for middle in ([other], [other, one], [one, one, other]):
            with pytest.raises(LedgerError, match="removed or reordered"):
                truthcast.verify(saved([*story[:place], *middle, *story[place + 2 :]]))


def test_a_cut_tail_passes_alone_and_is_caught_by_a_later_receipt(story, saved, cli):
    cut, receipt = saved(story[:-3]), json.loads(story[-3])
    assert cli("verify", cut).status == 0
    for held in (saved([receipt], "one.json"), saved([{"receipts": [receipt]}], "bulk.json"), receipt["hash"]):
        refused = cli("verify", cut, "--receipt", held, "--json")
        assert (refused.status, json.loads(refused.out)["valid"]) == (1, False)
        assert "cut" in refused.err
        assert cli("verify", saved(story, "whole.jsonl"), "--receipt", held, "--json").json["receipts"] == 1


def test_a_rewritten_chain_is_caught_by_any_later_receipt(story, saved):
    entries = list(map(json.loads, story[:14]))
    forecast = first(entries, "forecast")
    forecast["revealed"]["probability"] = 0.1
    forecast["seal"] = seal(forecast["revealed"])
    forged = saved(rechained(entries))
    truthcast.verify(forged)
    with pytest.raises(LedgerError, match="rewritten"):
        truthcast.verify(forged, json.loads(story[forecast["n"] + 3]))


def _redrawn(entries):
    """The organiser overstates the consensus for the action that they want, and then draws honestly."""
    entry = first(entries, "decide")
    entry["consensus"]["B"] = 0.9
    drawn = draw_action(entry["decision"], entry["consensus"], higher_is_better=True, explore=0.1, seed=entry["seed"])
    entry.update(action=drawn.taken, chances=drawn.chances)


def _other_action(entries):
    entry = first(entries, "decide")
    entry["action"] = "A" if entry["action"] == "B" else "B"


def _not_upgraded(entries):
    entries[0].update(version=1, scoring=entries[0]["scoring"] | {"overlap": 1})


def _late(entries):
    close = first(entries, "close")
    entries.insert(close["n"] + 1, first(entries, "forecast") | {"time": close["time"]})


@pytest.mark.parametrize(
    ("forge", "named"),
    [
        (_late, "closed at"),
        (_redrawn, "which should be 0.3"),
        (_other_action, "The draw gives"),
        (_not_upgraded, "has not been upgraded"),
        (lambda entries: first(entries, "decide").update(seed="luckier"), "decision committed to"),
        (lambda entries: first(entries, "decide").update(chances={"A": 0.5, "B": 0.5}), "stored form"),
        (lambda entries: first(entries, "delete").update(question=first(entries, "question")["question"]), "answered"),
        (lambda entries: first(entries, "edit").update(closes_at="2001-01-01T00:00:00.000000Z"), "has passed"),
        (lambda entries: first(entries, "rename").update(name="Bob"), "belongs to"),
        (lambda entries: first(entries, "exclude").update(reason=""), "Say why"),
        (lambda entries: first(entries, "exclude").update(forecaster="bob"), "its rules give"),
        (lambda entries: entries.remove(first(entries, "close")), "should have closed"),
        (lambda entries: first(entries, "forecast").pop("revealed"), "withheld"),
        (lambda entries: first(entries, "forecast").update(forecaster="eve"), "no forecaster"),
        (lambda entries: first(entries, "forecast").update(forecaster=["ann"]), "breaks the rules"),
        (lambda entries: first(entries, "withdraw").update(time="2001-01-01T00:00:00.000000Z"), "before the last"),
        (lambda entries: first(entries, "correct").update(kind="resolve"), "breaks the rules"),
        (lambda entries: first(entries, "publish").update(kind="rules"), "cannot stand here"),
        (lambda entries: first(entries, "finalise").update(seed="luckier"), "committed to"),
        (lambda entries: first(entries, "finalise").update(purse_cents=1), "fix the purse"),
        (lambda entries: first(entries, "finalise")["payouts"].update(ann=5000, bob=5000), "its rules give"),
        (lambda entries: entries.append(dict(entries[-1])), "finalised"),
    ],
)
def test_a_well_hashed_ledger_that_breaks_the_rules_is_caught(story, saved, forge, named):
    entries = list(map(json.loads, story))
    forge(entries)
    with pytest.raises(LedgerError, match=named):
        truthcast.verify(saved(rechained(entries)))


def test_unusable_files_are_named_and_a_damaged_ledger_is_not_scored(story, saved, cli, tmp_path):
    newer = json.loads(story[0]) | {"version": 3}
    assert "Upgrade" in cli("verify", saved([newer])).err
    assert cli("verify", tmp_path / "absent").status == cli("verify", saved([])).status == 2
    for other in ("question,forecaster,probability", {"detail": "The token is not valid."}):
        refused = cli("verify", saved([other]))
        assert (refused.status, "is not a ledger" in refused.err) == (2, True)
    assert cli("verify", saved([story[0][:-70]])).status == cli("verify", saved(story[1:])).status == 1
    assert cli("verify", saved([*story[:5], story[5][:40]])).status == 1
    assert cli("run", saved([story[0], *story[2:]])).status == 2
    for held in ([], [{"detail": "Refused"}], [json.loads(story[3]) | {"title": "Another"}], ["not JSON"]):
        assert cli("verify", saved(story), "--receipt", saved(held, "receipt.json")).status == 2


@pytest.mark.parametrize("length", [1, 5])
def test_a_tournament_in_which_nobody_has_forecast_has_a_report(story, saved, cli, tmp_path, length):
    assert cli("run", saved(story[:length]), "--out", tmp_path / "out", "--json").json["leaderboard"] == []
    assert (tmp_path / "out/report.html").exists()


def test_verify_and_run_need_no_extra_and_serve_names_it(story, saved):
    program = f"""
import sys
sys.modules.update(dict.fromkeys(["fastapi", "starlette", "sqlalchemy", "alembic", "uvicorn", "numba"]))
from truthcast.cli.app import main
print([main(["verify", {str(saved(story))!r}]), main(["run", {str(saved(story))!r}]), main(["serve"])])
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.endswith("[0, 0, 2]\n"), done.stderr
    assert 'pip install ".[server]"' in done.stderr
