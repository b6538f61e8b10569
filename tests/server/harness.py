"""Real servers on loopback, and a client that speaks to them as an organiser or a forecaster would."""

import json
import multiprocessing
import threading
from contextlib import contextmanager

import httpx
from server import child

from truthcast.ledger.entries import sha256, timestamp
from truthcast.server import app
from truthcast.server.service import Service, system_clock

ORGANISER = "the-organiser's-token-for-tests"
HOUR = 3_600_000_000
_TLS = httpx.create_ssl_context()  # never used, but slow to make for each client


class Clock:
    """Stands still until a test moves it."""

    def __init__(self):
        self.now = system_clock()

    def __call__(self):
        return self.now

    def advance(self, hours):
        self.now += round(hours * HOUR)


class Site:
    def __init__(self, listener, clock, service=None):
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self.clock, self.service = clock, service
        self.http = self.client()

    def client(self):
        return httpx.Client(base_url=self.url, timeout=60, trust_env=False, verify=_TLS)

    def call(self, method, path, body=None, token=ORGANISER, key=None):
        headers = {"authorization": f"Bearer {token}"} if token else {}
        return self.http.request(method, path, json=body, headers=headers | ({"idempotency-key": key} if key else {}))

    def ok(self, *arguments, **options):
        response = self.call(*arguments, **options)
        assert response.status_code == 200, response.text
        return response.json()

    def later(self, hours):
        return timestamp(self.clock() + round(hours * HOUR))

    def tournament(self, *forecasters, name="Cup", **rules):
        contest = Contest(self, self.ok("POST", "/api/tournaments", {"name": name, **rules})["id"])
        for forecaster in forecasters:
            contest.invite(forecaster)
        return contest

    @contextmanager
    def visitor(self, *tokens):
        """A client with cookies that has signed in with these tokens."""
        with self.client() as http:
            http.get("/sign-in")
            for token in tokens:
                assert submit(http, "/sign-in", token=token).status_code == 303
            yield http


def refusal(response, status):
    assert response.status_code == status, response.text
    return response.json()["detail"]


def submit(http, path, **fields):
    csrf = http.get("/sign-in").text.split('name="csrf" value="')[1][:64]
    return http.post(path, data={"csrf": csrf, **fields})


class Contest:
    def __init__(self, site, id):
        self.site, self.id, self.path, self.tokens = site, id, f"/api/tournaments/{id}", {}

    def invite(self, name):
        self.tokens[name] = self.site.ok("POST", f"{self.path}/forecasters", {"name": name})["token"]

    def ask(self, hours=10, title="Will it rain?", **fields):
        body = {"title": title, "closes_at": self.site.later(hours), **fields}
        return self.site.ok("POST", f"{self.path}/questions", body)["id"]

    def decision(self, hours=10, actions=("A", "B"), better="yes", **fields):
        """Returns its id and its questions'."""
        body = {"title": "Will we ship?", "closes_at": self.site.later(hours), "actions": actions, "better": better}
        answer = self.site.ok("POST", f"{self.path}/decisions", body | fields)
        return answer["id"], answer["questions"]

    def decide(self, decision, **body):
        return self.site.call("POST", f"{self.path}/decisions/{decision}/decide", body)

    def edit(self, question, **body):
        return self.site.call("PATCH", f"/api/questions/{question}", body)

    def question(self, question, token=ORGANISER):
        return self.site.ok("GET", f"/api/questions/{question}", token=token)

    def scores(self):
        return {row["forecaster"]: row["score"] for row in self.read("leaderboard")["leaderboard"]}

    def pay(self):
        return {row["forecaster"]: row["cents"] for row in self.read("prize")["payouts"]}

    def say(self, name, question, key=None, **body):
        return self.site.call("PUT", f"/api/questions/{question}/forecast", body, self.tokens[name], key)

    def put(self, name, question, probability, key=None):
        return self.say(name, question, key, probability=probability)

    def forecast(self, name, question, probability, key=None):
        response = self.put(name, question, probability, key)
        assert response.status_code == 200, response.text
        return response.json()

    def withdraw(self, name, question):
        return self.site.call("DELETE", f"/api/questions/{question}/forecast", token=self.tokens[name])

    def bulk(self, name, forecasts, key=None):
        body = {"forecasts": [{"question": question, "probability": said} for question, said in forecasts]}
        return self.site.call("PUT", f"{self.path}/forecasts", body, self.tokens[name], key)

    def post(self, question, action, **body):
        return self.site.call("POST", f"/api/questions/{question}/{action}", body)

    def resolve(self, question, outcome):
        return self.site.ok("POST", f"/api/questions/{question}/resolve", {"outcome": outcome})

    def finalise(self, **body):
        return self.site.call("POST", f"{self.path}/finalise", body)

    def read(self, part="", token=ORGANISER):
        return self.site.ok("GET", f"{self.path}/{part}".rstrip("/"), token=token)

    def weights(self):
        return {row["forecaster"]: row["weight"] for row in self.read("leaderboard")["leaderboard"]}

    def ledger(self):
        response = self.site.call("GET", f"{self.path}/ledger")
        assert response.status_code == 200, response.text
        return response.text

    def entries(self, kind=None):
        return [entry for entry in map(json.loads, self.ledger().splitlines()) if kind in (None, entry["kind"])]

    def export(self, folder):
        path = folder / f"{self.id}.jsonl"
        path.write_text(self.ledger())
        return path


@contextmanager
def in_thread(address, rate_limit=0, clock=None):
    clock = clock or Clock()
    service = Service(address, rate_limit, clock)
    service.organiser_hash = sha256(ORGANISER)
    server = app.server_for(app.create_app(service))
    with app.listen("127.0.0.1", 0) as listener:
        site = Site(listener, clock, service)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            with site.http:
                site.ok("GET", "/health")
                yield site
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def in_process(address):
    """Yields the site and its process, which is forked from one that has done the slow imports."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["truthcast.server.app", "psycopg", "pytest"])
    with app.listen("127.0.0.1", 0) as listener:
        site = Site(listener, system_clock)
        process = context.Process(target=child.serve, args=(listener, address, ORGANISER))
        process.start()
    try:
        with site.http:
            site.ok("GET", "/health")
            yield site, process
    finally:
        process.kill()
        process.join()
