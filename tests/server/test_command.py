import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager

import httpx
import pytest

from truthcast.server.app import server_for

PROGRAM = "import sys; from truthcast.cli.app import main; sys.exit(main())"


@contextmanager
def serving(folder, *options, **variables):
    """Yields what the command announced; after it stops, `later` holds everything else that it wrote."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("TRUTHCAST_")}
    command = [sys.executable, "-c", PROGRAM, "serve", "--port", "0", "--json", *options]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=folder, env=inherited | variables, **pipes) as process:
        try:
            announced = json.loads(process.stdout.readline())
            yield announced
        finally:
            process.send_signal(signal.SIGINT)
            announced["later"] = "".join(process.communicate(timeout=30))
    assert process.returncode == 0


def create(url, token):
    headers = {"authorization": f"Bearer {token}"}
    address = f"{url}/api/tournaments?token={token}"
    return httpx.post(address, json={"name": "Cup"}, headers=headers, trust_env=False, timeout=30).status_code


def test_one_command_serves_on_loopback_and_shows_the_token_once(tmp_path):
    with serving(tmp_path) as first:
        token = first["organiser_token"]
        assert first["url"].startswith("http://127.0.0.1:")
        assert create(first["url"], token) == 200
    assert sorted(path.name for path in tmp_path.iterdir()) == ["truthcast.db", "truthcast.db-lock"]
    assert token.encode() not in (tmp_path / "truthcast.db").read_bytes()
    with serving(tmp_path) as second:
        assert (second["organiser_token"], create(second["url"], token)) == (None, 200)
    with serving(tmp_path, TRUTHCAST_ORGANISER_TOKEN="short") as third:
        assert [create(third["url"], held) for held in (token, "short")] == [401, 200]
    with serving(tmp_path, "--new-token") as fourth:
        assert [create(fourth["url"], held) for held in (token, fourth["organiser_token"])] == [401, 200]
    assert first["later"] == second["later"] == fourth["later"] == ""
    assert "could be guessed" in third["later"]


@pytest.mark.parametrize(
    ("database", "named"),
    [
        ("mysql://ann:hunter2@127.0.0.1/x", "cannot be kept"),
        (":memory:", "cannot be kept"),
        ("no/such.db", "Cannot open"),
        ("notes.txt", "not a database"),
    ],
)
def test_a_database_that_cannot_be_used_is_named_without_its_password(cli, tmp_path, monkeypatch, database, named):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("Not a database, and not to be touched. " * 9)
    refused = cli("serve", "--port", 0, "--db", database)
    assert refused.status == 2
    assert named in refused.err
    assert "hunter2" not in refused.err


def test_a_port_in_use_and_an_absent_postgresql_are_plain_errors(cli):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        port = held.getsockname()[1]
        absent = cli("serve", "--port", 0, "--db", f"postgresql://ann:hunter2@127.0.0.1:{port}/x")
        held.listen()
        assert "Choose another --host or --port" in cli("serve", "--port", port).err
    assert absent.status == 2
    assert "hunter2" not in absent.err


@pytest.mark.parametrize(("peer", "believed"), [("127.0.0.1", True), ("::1", True), ("192.0.2.7", False)])
def test_only_a_proxy_on_this_machine_is_believed(peer, believed, monkeypatch):
    monkeypatch.delenv("FORWARDED_ALLOW_IPS", raising=False)
    schemes = []

    async def app(scope, receive, send):
        schemes.append(scope["scheme"])

    config = server_for(app).config
    config.load()
    request = {"type": "http", "scheme": "http", "client": (peer, 1), "headers": [(b"x-forwarded-proto", b"https")]}
    with pytest.raises(StopIteration):  # nothing in it waits, so one step finishes it
        config.loaded_app(request, None, None).send(None)
    assert schemes == ["https" if believed else "http"]
