import random
import resource
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import httpx
import psycopg
import pytest
from server.harness import in_process, in_thread, refusal
from sqlalchemy.exc import OperationalError

import truthcast
from truthcast.errors import InputError
from truthcast.server import writer
from truthcast.server.service import Service

NAMES = [f"bot {number}" for number in range(8)]


@contextmanager
def directly(address):
    """The database, as its administrator reaches it."""
    if address.startswith("sqlite"):
        with closing(sqlite3.connect(address.removeprefix("sqlite:///"), isolation_level=None)) as connection:
            yield connection
    else:
        with psycopg.connect(address, autocommit=True) as connection:
            yield connection


def disconnect(site):
    """On the writer's own thread, since only that may touch its connection."""
    site.service.writer._thread.submit(site.service.store.disconnect).result()


def at_once(*requests):
    start = threading.Barrier(len(requests))
    with ThreadPoolExecutor(len(requests)) as threads:
        return list(threads.map(lambda request: (start.wait(), request())[1], requests))


def test_twenty_sigkills_under_load_lose_no_acknowledged_forecast_and_count_none_twice(address, tmp_path):
    chance, receipts, unanswered, cup = random.Random(0), [], {}, None

    def forecast_until_killed(name, question):
        """A request that got no answer is sent again, under its key, to the next server."""
        with suppress(httpx.TransportError):
            while True:
                said = unanswered.setdefault(name, chance.random())
                receipts.append(cup.forecast(name, question, said, key=str(said)))
                del unanswered[name]

    for _ in range(20):
        with in_process(address) as (site, process), ThreadPoolExecutor(len(NAMES)) as threads:
            if cup is None:
                cup = site.tournament(*NAMES, sealed=False)
                question = cup.ask()
            cup.site, enough = site, len(receipts) + chance.randrange(20, 60)
            load = [threads.submit(forecast_until_killed, name, question) for name in NAMES]
            while len(receipts) < enough and not any(client.done() for client in load):
                time.sleep(0.001)
            process.kill()
            for client in load:
                client.result()
        assert process.exitcode == -9

    with in_process(address) as (cup.site, _):
        receipts += [cup.forecast(name, question, said, key=str(said)) for name, said in unanswered.items()]
        assert truthcast.verify(cup.export(tmp_path), receipts).receipts == len(receipts) >= 400
        assert cup.entries("forecast") == sorted(receipts, key=lambda receipt: receipt["n"])


def test_forecasts_racing_a_close_are_either_before_it_or_refused(site, tmp_path):
    cup = site.tournament(*NAMES)
    for attempt in range(10):
        question = cup.ask(hours=1)
        racers = [lambda name=name, question=question: cup.put(name, question, 0.7) for name in NAMES]
        closer = (
            (lambda question=question: cup.post(question, "close")) if attempt % 2 else lambda: site.clock.advance(1)
        )
        answers = at_once(*racers[:4], closer, *racers[4:])
        del answers[4]
        assert {answer.status_code for answer in answers} <= {200, 409}
        entries = cup.entries()
        accepted = {answer.json()["hash"] for answer in answers if answer.status_code == 200}
        assert {entry["hash"] for entry in entries if entry.get("question") == question and "seal" in entry} == accepted
        assert entries[-1]["questions"] == [question]
    truthcast.verify(cup.export(tmp_path))


def test_of_two_racing_resolutions_or_prizes_exactly_one_stands(site):
    cup = site.tournament("ann")
    for _ in range(10):
        question = cup.ask()
        cup.forecast("ann", question, 0.5)
        answers = at_once(*(lambda y=y, q=question: cup.post(q, "resolve", outcome=y) for y in (0, 1)))
        outcome = site.ok("GET", f"/api/questions/{question}")["outcome"]
        assert (answers[outcome].status_code, answers[1 - outcome].status_code) == (200, 409)
    answers = at_once(lambda: cup.finalise(purse=1), lambda: cup.finalise(purse=2))
    assert sorted(answer.status_code for answer in answers) == [200, 409]
    assert (len(cup.entries("resolve")), len(cup.entries("finalise"))) == (10, 1)


def test_a_retry_that_races_its_original_counts_once(site):
    cup, body = site.tournament(), {"title": "Q", "closes_at": "2999-01-01"}
    answers = at_once(*[lambda: site.ok("POST", f"{cup.path}/questions", body, key="once")] * 6)
    assert answers == [answers[0]] * 6
    assert len(cup.entries("question")) == 1


def test_a_batch_of_invitations_that_fails_midway_leaves_nothing(site, tmp_path):
    cup = site.tournament("ann")
    assert site.call("POST", f"{cup.path}/invitations", {"names": ["bob", "cat", "Ann"]}).status_code == 409
    cup.invite("cat")
    assert list(truthcast.verify(cup.export(tmp_path)).state.members) == ["ann", "cat"]


def test_the_first_write_after_many_deadlines_records_each_at_its_own_time(site, tmp_path):
    cup = site.tournament()
    closes = [site.later(1 + number * 7 % 450) for number in range(900)]
    site.ok("POST", f"{cup.path}/questions", {"questions": [{"title": "Q", "closes_at": close} for close in closes]})
    site.clock.advance(500)
    cup.invite("ann")
    assert [(entry["time"], len(entry["questions"])) for entry in cup.entries("close")] == [
        (close, 2) for close in sorted(set(closes))
    ]
    assert not truthcast.verify(cup.export(tmp_path)).state.open


@contextmanager
def full_disk(address, process):
    """SQLite's files really cannot grow. PostgreSQL is made to raise its disk_full error, at the commit."""
    if address.startswith("sqlite"):
        room = Path(address.removeprefix("sqlite:///") + "-wal").stat().st_size + 100
        allowed = resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))
        yield
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, allowed)
        return
    with directly(address) as database:
        database.execute(
            "CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$"
        )
        for table in ("entries", "settings"):
            database.execute(
                f"CREATE CONSTRAINT TRIGGER no_room AFTER INSERT ON {table} INITIALLY DEFERRED "
                "FOR EACH ROW EXECUTE FUNCTION no_room()"
            )
        yield
        database.execute("DROP FUNCTION no_room CASCADE")


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="limiting another process's files needs Linux")
def test_a_full_disk_gives_errors_and_no_receipt_and_the_server_recovers(address, tmp_path):
    with in_process(address) as (site, process):
        cup = site.tournament("ann")
        question = cup.ask()
        receipts = [cup.forecast("ann", question, 0.1)]
        with full_disk(address, process):
            for answer in [cup.put("ann", question, 0.2), cup.put("ann", question, 0.2), cup.post(question, "close")]:
                assert (answer.status_code, list(answer.json())) == (503, ["detail"])
            assert site.call("GET", "/health").status_code == 503
            assert site.ok("GET", f"/api/questions/{question}")["sealed"]
        receipts.append(cup.forecast("ann", question, 0.3))
        site.ok("GET", "/health")
        cup.post(question, "close")
        assert cup.entries("forecast") == receipts
        truthcast.verify(cup.export(tmp_path), receipts)


def test_a_lost_connection_gives_an_error_and_the_retry_succeeds(address, tmp_path):
    with in_thread(address) as site:
        cup = site.tournament("ann")
        question = cup.ask()
        if address.startswith("sqlite"):
            site.service.store._writer.connection.close()
        else:
            with directly(address) as database:
                database.execute(
                    "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
                    "WHERE datname = current_database() AND pid <> pg_backend_pid() AND backend_type = 'client backend'"
                )
        assert cup.put("ann", question, 0.2).status_code == 503
        assert truthcast.verify(cup.export(tmp_path), []).state.length == 3
        receipt = cup.forecast("ann", question, 0.2)
        assert truthcast.verify(cup.export(tmp_path), receipt).state.length == 4


def test_a_commit_whose_confirmation_is_lost_is_found_again_and_not_repeated(site, tmp_path, monkeypatch):
    cup, store = site.tournament("ann", sealed=False), site.service.store
    question, commit = cup.ask(), store.commit

    def commit_then_fail(*arguments):
        commit(*arguments)
        raise OperationalError("COMMIT", None, ConnectionError("the answer was lost"))

    with monkeypatch.context() as patch:
        patch.setattr(store, "commit", commit_then_fail)
        assert cup.put("ann", question, 0.2).status_code == 503
    receipt = cup.forecast("ann", question, 0.2)
    assert cup.entries("forecast") == [receipt]
    truthcast.verify(cup.export(tmp_path), receipt)


def test_a_database_that_cannot_be_read_gives_errors_not_empty_or_stale_answers(site, monkeypatch):
    cup = site.tournament("ann", "bob")
    question = cup.ask(hours=1)
    cup.forecast("ann", question, 0.9), cup.forecast("bob", question, 0.1)
    assert cup.weights()["ann"] == 0.5
    site.clock.advance(2)

    def refuse():
        raise OperationalError("SELECT", None, ConnectionError("gone"))

    with monkeypatch.context() as patch:
        patch.setattr(site.service.store.database.readers, "connect", refuse)
        cup.resolve(question, 1)
        for part in ("ledger", "leaderboard", "prize"):
            assert site.call("GET", f"{cup.path}/{part}").status_code == 503
    assert cup.weights()["ann"] > 0.5
    assert cup.read("prize")["payouts"][0]["forecaster"] == "ann"


def test_nothing_is_acknowledged_or_shown_before_it_is_durable(site, monkeypatch):
    cup, store = site.tournament("ann"), site.service.store
    question, commit, begun, allowed = cup.ask(), store.commit, threading.Event(), threading.Event()
    cup.forecast("ann", question, 0.2)
    monkeypatch.setattr(store, "commit", lambda *arguments: (begun.set(), allowed.wait(30), commit(*arguments)))
    with ThreadPoolExecutor(1) as thread:
        closing = thread.submit(cup.post, question, "close")
        assert begun.wait(30)
        shown, answered = cup.ledger(), closing.done()
        allowed.set()
    assert "salt" not in shown
    assert not answered
    assert closing.result().status_code == 200


def test_a_restart_changes_nothing(address):
    with in_thread(address) as site:
        cup = site.tournament("ann", "bob", "gone")
        settled, waiting = cup.ask(hours=1), cup.ask()
        cup.bulk("ann", [(settled, 0.9), (waiting, 0.5)]), cup.forecast("bob", settled, 0.2)
        site.ok("DELETE", f"{cup.path}/forecasters/3/token")
        site.clock.advance(2)
        cup.resolve(settled, 0), cup.post(settled, "correct", outcome=1)
        before = cup.ledger(), cup.read("leaderboard"), cup.read("questions", cup.tokens["ann"])
    with in_thread(address, clock=site.clock) as cup.site:
        assert (cup.ledger(), cup.read("leaderboard"), cup.read("questions", cup.tokens["ann"])) == before
        assert cup.put("gone", waiting, 0.5).status_code == 401
        cup.resolve(waiting, 1)
        assert cup.finalise(purse=1).status_code == 200


def test_one_database_serves_one_server_refuses_changes_and_shows_tampering(address):
    with in_thread(address) as site:
        site.tournament("ann")
        with pytest.raises(InputError, match="Another truthcast server"):
            Service(address, 0)
    on_sqlite, edit = address.startswith("sqlite"), "UPDATE entries SET line = replace(line, 'ann', 'eve')"
    wholesale = "INSERT OR REPLACE INTO entries SELECT * FROM entries" if on_sqlite else "TRUNCATE entries"
    with directly(address) as database:
        for statement in (edit, "DELETE FROM entries", wholesale):
            with pytest.raises((sqlite3.Error, psycopg.Error), match="append-only"):
                database.execute(statement)
        database.execute("DROP TRIGGER " + ("entries_not_updated" if on_sqlite else "entries_not_changed ON entries"))
        database.execute(edit)
    with pytest.raises(InputError, match="damaged"):
        Service(address, 0)


def test_an_idle_session_timeout_does_not_let_a_second_server_start(address):
    if address.startswith("sqlite"):
        pytest.skip("SQLite has no sessions")
    with directly(address) as database:
        database.execute(f"ALTER DATABASE {address.rpartition('/')[2]} SET idle_session_timeout = '300ms'")
    with in_thread(address) as site:
        time.sleep(0.7)
        with pytest.raises(InputError, match="Another truthcast server"):
            Service(address, 0)
        site.tournament("ann")


def test_a_server_whose_lock_lapsed_and_was_taken_never_serves_again(address, monkeypatch):
    if address.startswith("sqlite"):
        pytest.skip("a lock on a file lasts as long as its process")
    monkeypatch.setattr(writer, "IDLE_SECONDS", 600)
    with in_thread(address) as first:
        cup = first.tournament("ann")
        question = cup.ask()
        disconnect(first)
        with in_thread(address) as second:
            second.ok("DELETE", f"{cup.path}/forecasters/1/token")
        cup.put("ann", question, 0.5)  # finds that the connection has gone
        for answer in (cup.put("ann", question, 0.5), first.call("GET", cup.path), first.call("GET", "/health")):
            assert "taken over" in refusal(answer, 503)
    with in_thread(address) as cup.site:
        assert cup.entries()[-1]["kind"] == "revoke"


def test_an_idle_server_retakes_a_lost_lock_by_itself(address, monkeypatch):
    monkeypatch.setattr(writer, "IDLE_SECONDS", 0.02)
    with in_thread(address) as site:
        store, reconnected = site.service.store, threading.Event()
        connect = store.connect
        monkeypatch.setattr(store, "connect", lambda: (connect(), reconnected.set()))
        disconnect(site)
        assert reconnected.wait(30)
        site.tournament("ann")


def test_a_backup_taken_while_serving_can_be_served(tmp_path):
    with in_thread(str(tmp_path / "live.db")) as site:
        cup = site.tournament("ann")
        receipt = cup.forecast("ann", cup.ask(), 0.5)
        with closing(sqlite3.connect(f"file:{tmp_path}/live.db?mode=ro", uri=True)) as live:
            live.execute("VACUUM INTO ?", [str(tmp_path / "backup.db")])
    with in_thread(str(tmp_path / "backup.db"), clock=site.clock) as cup.site:
        assert cup.read("forecasts", cup.tokens["ann"])["receipts"] == [receipt]


def test_a_database_that_has_lost_acknowledged_entries_is_not_written_to(address):
    with in_thread(address) as site:
        cup = site.tournament("ann")
        question = cup.ask()
        cup.forecast("ann", question, 0.5)
        disconnect(site)
        with directly(address) as database:
            on_sqlite = address.startswith("sqlite")
            database.execute(
                "DROP TRIGGER " + ("entries_not_deleted" if on_sqlite else "entries_not_changed ON entries")
            )
            database.execute("DELETE FROM entries WHERE n = 3")
        assert [cup.put("ann", question, 0.6).status_code for _ in range(3)] == [503] * 3


def test_sqlite_syncs_every_commit_and_only_one_connection_can_write(tmp_path):
    with closing(Service(str(tmp_path / "a b?.db"), 0)) as service:
        assert service.store._writer.exec_driver_sql("PRAGMA synchronous").scalar() == 2
        with service.store.database.readers.connect() as reader, pytest.raises(OperationalError, match="readonly"):
            reader.exec_driver_sql("INSERT INTO settings VALUES ('a', 'b')")
    assert (tmp_path / "a b?.db").stat().st_mode & 0o077 == 0
