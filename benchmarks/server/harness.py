"""Starting servers on loopback, and the comments to send them."""

import os
import random
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import psutil

from benchmarks.common import THE_FIVE, read_split
from comity.server.storage import communities, decisions, keys
from comity.server.storage.database import Database

Row = tuple[str, str]
ANALYZE = "/v1alpha1/comments:analyze"


@dataclass
class Running:
    process: psutil.Process
    port: int

    def client(self, key: str = "") -> httpx.Client:
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        url = f"http://127.0.0.1:{self.port}"
        return httpx.Client(
            base_url=url, headers=headers, timeout=60, trust_env=False, verify=False
        )

    def cpu_s(self) -> float:
        return sum(self.process.cpu_times()[:2])

    def kill(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)


@contextmanager
def running(*module_and_options: str | Path) -> Iterator[Running]:
    """Run a Python module that takes --port, from when it answers until the block ends."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", *module_and_options, "--port", str(port)]
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True)
        server = Running(psutil.Process(process.pid), port)
        try:
            with server.client() as client:
                while process.poll() is None:
                    with suppress(httpx.ConnectError):
                        client.get("/health")
                        break
                    time.sleep(0.05)
                else:
                    log.seek(0)
                    sys.exit(f"The server didn't start:\n{log.read()}")
            yield server
        finally:
            server.kill()
            process.wait()


def serving(database: Database) -> AbstractContextManager[Running]:
    return running("comity", "serve", "--data", database.folder)


@contextmanager
def new_database() -> Iterator[Database]:
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Database(Path(folder), create=True)) as db,
    ):
        yield db


def add_community(database: Database, name: str, **settings: object) -> tuple[int, str]:
    with database.write() as sql:
        id = communities.add(sql, name).id
        communities.configure(sql, id, settings)
        return id, keys.add(sql, id)


def add_decisions(database: Database, community: int, rows: Sequence[tuple[str, int]]) -> None:
    with database.write() as sql:
        for text, label in rows:
            decision = decisions.Decision(
                "rejected" if label else "approved", "benchmark", "import"
            )
            number = decisions.find_or_add(sql, community, text, "")["number"]
            decisions.record(sql, community, number, decision)


def labelled(data: Path, corpus: str, split: str = "train") -> list[tuple[str, int]]:
    columns = read_split(data, corpus, split)
    pairs = zip(columns["text"], columns["label"], strict=True)
    return [(text, label) for text, label in pairs if 0 < len(text.encode()) <= 20_480]


def mixed_comments(data: Path) -> list[tuple[str, int]]:
    """The five communities' training comments, shuffled together."""
    rows = [row for corpus in THE_FIVE for row in labelled(data, corpus)]
    random.Random(0).shuffle(rows)
    return rows


def question(text: str) -> dict[str, object]:
    """An analyze request as Coral sends it when it may store comments."""
    return {
        "comment": {"text": text},
        "doNotStore": False,
        "requestedAttributes": {"TOXICITY": {}},
        "languages": ["en"],
    }
