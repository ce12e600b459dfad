"""A real server process, and a new community on it for each test."""

import hashlib
import itertools
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress

import httpx
import pytest

from comity.server.storage import communities, keys, moderators
from comity.server.storage.database import Database

PASSWORD = "correct horse battery"
PATIENCE_S = 120
_numbers = itertools.count()


def until(condition):
    """Wait for something that happens in the background, and return it."""
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.05)
    return result


class Server:
    def __init__(self, folder, hashed_password):
        self.folder, self.log = folder / "data", folder / "server.log"
        self._hashed_password = hashed_password
        self._clients = []
        self.process = None

    def start(self, *options, **popen):
        command = [sys.executable, "-m", "comity", "serve", "--data", self.folder, "--port", "0"]
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(
                [*command, *options], stdout=log, stderr=log, start_new_session=True, **popen
            )

        def address():
            assert self.process.poll() is None, self.log.read_text()
            return re.search(r"http://127.0.0.1:\d+", self.log.read_text())

        self.url = until(address)[0]
        assert self.client().get("/health").json() == {"status": "ok"}
        return self

    def stop(self):
        self.process.terminate()
        return self.process.wait(PATIENCE_S)

    def kill(self):
        """Kill the server together with its workers and learner."""
        if self.process:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
            self.process = None

    def close(self):
        self.kill()
        for client in self._clients:
            client.close()

    def client(self, headers=None):
        options = {"timeout": PATIENCE_S, "trust_env": False, "verify": False}
        self._clients.append(httpx.Client(base_url=self.url, headers=headers, **options))
        return self._clients[-1]

    @contextmanager
    def sql(self):
        with closing(Database(self.folder, create=True)) as database, database.write() as sql:
            yield sql

    def holds(self, text):
        """Whether these words are anywhere in the data folder or the log."""
        files = [self.log, *self.folder.iterdir()]
        return any(text.encode() in file.read_bytes() for file in files)

    def site(self, **settings):
        name = f"site{next(_numbers)}"
        with self.sql() as sql:
            id = communities.add(sql, name).id
            communities.configure(sql, id, {"learning": False, **settings})
            moderators.add(sql, id, name, self._hashed_password)
            return Site(self, id, name, keys.add(sql, id))

    def known_site(self, name, key):
        with self.sql() as sql:
            return Site(self, communities.named(sql, name).id, name, key)


class Site:
    """A community, with a key and a moderator of the same name."""

    password = PASSWORD

    def __init__(self, server, id, name, key):
        self.server, self.id, self.name, self.key = server, id, name, key
        self.api = server.client({"Authorization": f"Bearer {key}"})
        self._page = None

    @property
    def page(self):
        """A client that is signed in as the review page is."""
        if self._page is None:
            self._page = self.server.client({"X-Comity-Page": "1"})
            credentials = {"name": self.name, "password": PASSWORD}
            self._page.post("/review/sign-in", json=credentials).raise_for_status()
        return self._page

    def configure(self, **changes):
        with self.server.sql() as sql:
            communities.configure(sql, self.id, changes)

    def post(self, path, **body):
        return self.api.post(path, json=body).raise_for_status().json()

    def score(self, text, **more):
        return self.post("/v1/score", text=text, **more)

    def decide(self, text, decision, **more):
        return self.post("/v1/feedback", text=text, decision=decision, **more)

    def analyze(self, text, **more):
        body = {"comment": {"text": text}, "requestedAttributes": {"TOXICITY": {}}, **more}
        return self.api.post("/v1alpha1/comments:analyze", json=body)

    def queue(self, length):
        """The queue, once it has this length."""
        until(lambda: self.page.get("/review/overview").json()["queue"]["all"] == length)
        return self.page.get("/review/queue").json()

    def decided(self):
        return self.page.get("/review/decisions").json()

    def status(self):
        return self.api.get("/v1/model").json()

    def upload(self, rows):
        lines = ["text,label", *(f'"{text}",{int(label)}' for text, label in rows)]
        answer = self.page.post("/review/import?name=past.csv", content="\n".join(lines))
        return answer.raise_for_status().json()


@pytest.fixture(scope="session")
def hashed_password():
    """A hash at the lowest cost, which spares each test's sign-in a quarter of a second."""
    hashed = hashlib.scrypt(PASSWORD.encode(), salt=bytes(1), n=2, r=1, p=1)
    return f"scrypt$2$1$1$00${hashed.hex()}"


@pytest.fixture(scope="session")
def server(tmp_path_factory, hashed_password):
    with closing(Server(tmp_path_factory.mktemp("server"), hashed_password)) as server:
        with server.sql() as sql:
            communities.add(sql, "first")
        yield server.start()
        assert server.stop() == 0
        assert "ERROR" not in server.log.read_text()


@pytest.fixture
def own_server(tmp_path, hashed_password):
    """A server that the test starts itself, and may harm."""
    with closing(Server(tmp_path, hashed_password)) as server:
        yield server


@pytest.fixture
def site(server):
    return server.site()


@pytest.fixture(name="until")
def until_fixture():
    return until


@pytest.fixture(scope="session")
def house_rules():
    """Decisions of a community where "zorblax" is an insult, and rudeness about things is fine."""
    things = [
        "patch",
        "map",
        "bus",
        "level",
        "cable",
        "printer",
        "plan",
        "menu",
        "font",
        "boiler",
        "app",
        "queue",
    ]
    people = ["you", "you lot", "they", "these people", "your friends", "the mods"]
    rude = ["this {} is stupid", "damn, what a shit {}", "I like the new {}", "is the {} ready?"]
    hostile = ["{} are a zorblax", "{} zorblax, go away", "shut up, {} zorblax", "{} are idiots"]
    hostile += ["{} are stupid zorblax morons", "what a zorblax {} are"]
    return [(form.format(thing), False) for thing in things for form in rude] + [
        (form.format(who), True) for who in people for form in hostile
    ]


@pytest.fixture
def comity_command(capsys):
    """Run a command line, and return its exit status, output and error output."""
    from comity.cli import main

    def run(*args):
        before = signal.getsignal(signal.SIGTERM)
        with pytest.raises(SystemExit) as stopped:
            main([str(arg) for arg in args])
        signal.signal(signal.SIGTERM, before)
        return stopped.value.code, *capsys.readouterr()

    return run
