"""A community's model versions. Version 0 is the built-in model, and is not stored.

A version is stored whole, network included, so it scores the same when the built-in model changes.
"""

import hashlib
import json
import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from sqlite3 import Connection
from weakref import WeakValueDictionary

import numpy as np

from comity.model import Model, load
from comity.scoring.folder import Contents, pack_arrays, unpack_arrays
from comity.scoring.network import Network
from comity.server.errors import NotFoundError
from comity.server.limits import KEPT_VERSIONS
from comity.server.storage import communities

# By a file's digest. Many versions share a network, whose megabytes need reading only once.
_NETWORK_HOLDING: WeakValueDictionary[str, Network] = WeakValueDictionary()


@dataclass(frozen=True)
class Version:
    number: int
    created_at: float
    tainted: bool
    decisions: int
    agreement: float  # On decisions left out of the fit.
    built_in_agreement: float  # On the same decisions.


@dataclass(frozen=True)
class Fitted:
    """A model that is ready to become a version."""

    model: Model
    held_out: Mapping[int, float]  # By comment number: its score from a fit that left it out.
    agreement: float
    built_in_agreement: float


def built_in(threshold: float | None = None) -> Model:
    return _loaded() if threshold is None else _loaded().with_threshold(threshold)


def in_words(number: int) -> str:
    return f"version {number}" if number else "the built-in model"


def every(sql: Connection, community: int) -> list[Version]:
    rows = sql.execute(
        """SELECT number, created_at, tainted, decisions, agreement, built_in_agreement
        FROM versions WHERE community = ? ORDER BY number""",
        [community],
    )
    return [Version(*row) for row in rows]


def add(sql: Connection, community: int, fitted: Fitted, sequence: int) -> int:
    """Store a model that was fitted on the decisions up to `sequence`, and return its number."""
    state = communities.state(sql, community)
    number = int(state["last_version"]) + 1
    sql.execute("UPDATE communities SET last_version = ? WHERE id = ?", [number, community])
    scores = {"numbers": list(fitted.held_out), "scores": list(fitted.held_out.values())}
    sql.execute(
        "INSERT INTO versions VALUES (?, ?, ?, ?, ?, ?, ?, ?, zeroblob(1024), ?, ?)",
        [
            community,
            number,
            time.time(),
            sequence,
            state["erased_sequence"] > sequence,  # Something was deleted during the fit.
            len(fitted.held_out),
            fitted.agreement,
            fitted.built_in_agreement,
            json.dumps(fitted.model.contents.settings),
            pack_arrays({name: np.array(values) for name, values in scores.items()}),
        ],
    )
    for name, data in fitted.model.contents.files.items():
        digest = hashlib.sha256(data).hexdigest()
        sql.execute("INSERT OR IGNORE INTO files (digest, data) VALUES (?, ?)", [digest, data])
        sql.execute(
            "INSERT INTO version_files VALUES (?, ?, ?, ?)", [community, number, name, digest]
        )
    return number


def make_live(sql: Connection, community: int, number: int) -> None:
    known = [0, *(version.number for version in every(sql, community))]
    if number not in known:
        raise NotFoundError(f"There is no version {number}. There are: {str(known)[1:-1]}.")
    sql.execute("UPDATE communities SET live_version = ? WHERE id = ?", [number, community])


def prune(sql: Connection, community: int, *, tainted_up_to: int) -> None:
    """Drop the oldest versions and the tainted ones up to a number, but never the live one."""
    stored = every(sql, community)
    doomed = {version.number for version in stored[:-KEPT_VERSIONS]}
    doomed |= {v.number for v in stored if v.tainted and v.number <= tainted_up_to}
    doomed.discard(communities.get(sql, community).live_version)
    sql.executemany(
        "DELETE FROM versions WHERE community = ? AND number = ?",
        [(community, number) for number in doomed],
    )


def model(sql: Connection, community: int, number: int, threshold: float | None = None) -> Model:
    """A version's model, flagging from `threshold` if one is given."""
    if number == 0:
        return built_in(threshold)
    settings = json.loads(_column(sql, community, number, "settings"))
    if threshold is not None:
        settings["threshold"] = threshold
    listed = sql.execute(
        "SELECT name, digest FROM version_files WHERE community = ? AND version = ?",
        [community, number],
    ).fetchall()
    loaded = Model(Contents(settings, {name: _file(sql, name, digest) for name, digest in listed}))
    network = loaded.network
    _NETWORK_HOLDING.update({d: network for name, d in listed if name in network.contents.files})
    return loaded


def held_out(sql: Connection, community: int, number: int) -> dict[int, float]:
    if number == 0:
        return {}
    arrays = unpack_arrays(_column(sql, community, number, "held_out"))
    return dict(zip(arrays["numbers"].tolist(), arrays["scores"].tolist(), strict=True))


def _file(sql: Connection, name: str, digest: str) -> bytes:
    if network := _NETWORK_HOLDING.get(digest):
        return network.contents.files[name]
    return bytes(sql.execute("SELECT data FROM files WHERE digest = ?", [digest]).fetchone()[0])


def _column(sql: Connection, community: int, number: int, name: str) -> bytes:
    row = sql.execute(
        f"SELECT CAST({name} AS BLOB) FROM versions WHERE community = ? AND number = ?",
        [community, number],
    ).fetchone()
    if row is None:
        raise NotFoundError(f"There is no version {number}.")
    return bytes(row[0])


@cache
def _loaded() -> Model:
    return load()
