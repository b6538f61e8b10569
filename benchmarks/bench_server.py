"""The server against an empty FastAPI route, and with a million entries against a thousand.

Servers run in processes of their own, on loopback, with SQLite in TMPDIR and no rate limit. The clients write raw
HTTP on kept connections, so that they cost far less than any server that they measure.
"""

import asyncio
import gc
import json
import multiprocessing
import random
import socket
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median, quantiles
from typing import Any

from fastapi import FastAPI
from timing import Ratio

from truthcast import __version__
from truthcast.contest.live.payouts import checked_terms
from truthcast.ledger.entries import Entry, seal, sha256
from truthcast.ledger.state import State
from truthcast.server import app
from truthcast.server.bodies import NewTournament
from truthcast.server.service import Service, system_clock
from truthcast.server.store import Row
from truthcast.server.writer import Turn

NAMES = [f"bot-{number}" for number in range(50)]
"""Each is also its own token."""
REVISIONS = 10
SECONDS, TURNS, ROUNDS = 1.5, 3, 10
CUP = "/api/tournaments/cup"


def serve_empty(listener: socket.socket) -> None:
    empty = FastAPI()

    @empty.put("/api/questions/{question}/forecast")
    async def nothing() -> None:
        return None

    app.server_for(empty).run([listener])


def serve_ledger(listener: socket.socket, address: str, entries: int) -> None:
    service = Service(address, rate_limit=0)
    service.organiser_hash = sha256("organiser")
    for staged in history(entries):
        service.store.commit([row for row, _ in staged], [], {})
        for row, entry in staged:
            service.registry.add(row, entry)
    app.run(service, listener)


def history(entries: int) -> Iterator[list[tuple[Row, Entry]]]:
    """Resolved questions, on each of which everyone forecast several times, until the ledger is this long."""
    state, chance = State(), random.Random(0)
    staged: list[tuple[Row, Entry]] = []
    start = system_clock() - 10**12

    def append(kind: str, fields: dict[str, Any], **hidden: Any) -> Row:
        return Turn("cup", state, start + 1000 * state.length, staged).append(kind, fields, **hidden)

    scoring = NewTournament(name="Cup").model_dump(include={"learner", "rate", "rule", "pool", "timing"})
    rules = {"software": __version__, "tournament": "cup", "name": "Cup", "scoring": scoring, "sealed": True}
    prize = checked_terms("compound", "brier", None, 10_000, None)
    append("rules", rules | {"prize": prize, "seed_commitment": sha256("seed")}, secret="seed")
    for name in NAMES:
        append("invite", {"forecaster": name}, secret=sha256(name))
    while state.length < entries:
        append("question", {"title": "Q", "closes_at": start + 1000 * (state.length + 2 * REVISIONS * len(NAMES))})
        (question,) = state.open
        for name in NAMES * REVISIONS:
            said = {"probability": chance.random(), "salt": f"{chance.getrandbits(128):032x}"}
            append("forecast", {"question": question, "forecaster": name, "seal": seal(said)}, revealed=said)
        append("resolve", {"question": question, "outcome": chance.random() < 0.5})
        yield staged
        staged.clear()


@contextmanager
def running(target: Callable[..., None], *arguments: object) -> Iterator[int]:
    with app.listen("127.0.0.1", 0) as listener:
        port = listener.getsockname()[1]
        process = multiprocessing.get_context("spawn").Process(target=target, args=(listener, *arguments))
        process.start()
    try:
        yield port
    finally:
        process.kill()
        process.join()


class Client:
    def __init__(self, streams: tuple[asyncio.StreamReader, asyncio.StreamWriter]) -> None:
        self.reader, self.writer = streams

    @classmethod
    async def to(cls, port: int) -> "Client":
        return cls(await asyncio.open_connection("127.0.0.1", port))

    async def send(self, method: str, path: str, body: str = "", token: str = "organiser") -> tuple[float, bytes]:
        """The seconds that it took, and the answer."""
        started = time.perf_counter()
        self.writer.write(
            f"{method} {path} HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {token}\r\n"
            f"content-type: application/json\r\ncontent-length: {len(body)}\r\n\r\n{body}".encode()
        )
        head = await self.reader.readuntil(b"\r\n\r\n")
        answer = await self.reader.readexactly(int(head.partition(b"content-length:")[2].partition(b"\r")[0]))
        assert head.startswith(b"HTTP/1.1 200"), answer
        return time.perf_counter() - started, answer

    async def forecast(self, question: str, name: str) -> float:
        body = f'{{"probability":{random.random()}}}'
        return (await self.send("PUT", f"/api/questions/{question}/forecast", body, name))[0]


async def once(port: int, method: str, path: str, body: str = "") -> tuple[float, Any]:
    client = await Client.to(port)
    seconds, answer = await client.send(method, path, body)
    client.writer.close()
    return seconds, json.loads(answer)


async def ask(port: int) -> str:
    return str((await once(port, "POST", f"{CUP}/questions", '{"title":"Q","closes_at":"2999-01-01"}'))[1]["id"])


async def load(port: int, question: str) -> tuple[float, list[float]]:
    """Requests a second from all the clients at once, and each one's seconds."""
    clients, waits = [await Client.to(port) for _ in NAMES], []
    started = time.perf_counter()

    async def keep_forecasting(client: Client, name: str) -> None:
        while time.perf_counter() < started + SECONDS:
            waits.append(await client.forecast(question, name))
        client.writer.close()

    await asyncio.gather(*map(keep_forecasting, clients, NAMES))
    return len(waits) / (time.perf_counter() - started), waits


async def throughput(empty: int, real: int) -> list[Ratio]:
    question = await ask(real)
    await once(empty, "PUT", f"/api/questions/{question}/forecast")
    turns = [(await load(empty, question), await load(real, question)) for _ in range(TURNS)]
    idle, busy = (median(turn[side][0] for turn in turns) for side in range(2))
    recorded = (await once(real, "GET", CUP))[1]["entries"]
    waits = [wait for _, (_, waits) in turns for wait in waits]
    assert recorded > len(waits)
    return [
        Ratio("Durable forecasts from 50 clients", busy / idle, "× an empty FastAPI route's rate", at_least=1 / 3),
        Ratio("Durable forecasts from 50 clients", busy, "a second", at_least=1000),
        Ratio("Their 99th percentile", 1000 * quantiles(waits, n=100)[-1], "ms", at_most=100),
    ]


async def one_question(port: int) -> tuple[float, float, float]:
    """Resolving includes the next read of the leaderboard, which waits for the scoring."""
    question, client = await ask(port), await Client.to(port)
    submitting = median([await client.forecast(question, name) for name in NAMES])
    resolving = (await client.send("POST", f"/api/questions/{question}/resolve", '{"outcome":1}'))[0]
    first, *reading = [(await client.send("GET", f"{CUP}/leaderboard"))[0] for _ in range(10)]
    client.writer.close()
    return submitting, resolving + first, median(reading)


async def growth(small: int, large: int) -> list[Ratio]:
    for port in (large, small):  # waits until the history is written and scored
        await once(port, "GET", f"{CUP}/leaderboard")
    rounds = [(await one_question(small), await one_question(large)) for _ in range(ROUNDS)]
    return [
        Ratio(
            f"{work} with a million entries",
            median(after[job] for _, after in rounds) / median(before[job] for before, _ in rounds),
            "× the time with a thousand",
            at_most=2,
        )
        for job, work in enumerate(["Submitting", "Resolving and rescoring", "Reading the leaderboard"])
    ]


async def preview(port: int) -> list[Ratio]:
    """Forecasts keep arriving between the reads, as they would in a live tournament."""
    client, after_outcomes, reading = await Client.to(port), [], []
    for _ in range(ROUNDS):
        await one_question(port)
        after_outcomes.append((await client.send("GET", f"{CUP}/prize"))[0])
    question = await ask(port)
    for name in NAMES[:ROUNDS]:
        await client.forecast(question, name)
        reading.append((await client.send("GET", f"{CUP}/prize"))[0])
    client.writer.close()
    return [
        Ratio("The prize preview with a million entries", 1000 * median(reading), "ms", at_most=100),
        Ratio("Its first reading after each outcome", 1000 * median(after_outcomes), "ms"),
    ]


def closing(deadlines: int) -> float:
    """The seconds that it takes to stage this many scheduled closes, each at a time of its own."""
    staged = next(history(1000))
    state = State()
    for _, entry in staged:
        state.apply(entry)
    asking = Turn("cup", state, state.time, staged)
    for number in range(deadlines):
        asking.append("question", {"title": "Q", "closes_at": asking.time + 1 + number})
    gc.disable()  # a full collection falls in the long run and never in the short one, which would hide the shape
    started = time.process_time()
    asyncio.run(Turn("cup", state, asking.time + deadlines, staged).close_due())
    seconds = time.process_time() - started
    gc.enable()
    assert not state.open
    return seconds


def measure() -> Iterator[Ratio]:
    with tempfile.TemporaryDirectory() as folder:
        busy, small, large = (str(Path(folder) / name) for name in ("busy.db", "small.db", "large.db"))
        with running(serve_empty) as empty, running(serve_ledger, busy, 1_000) as real:
            yield from asyncio.run(throughput(empty, real))
        with running(serve_ledger, small, 1_000) as thousand, running(serve_ledger, large, 1_000_000) as million:
            yield from asyncio.run(growth(thousand, million))
            yield from asyncio.run(preview(million))
    yield Ratio("The first write after 60,000 deadlines", closing(60_000) / closing(6_000), "× after 6,000", at_most=15)
