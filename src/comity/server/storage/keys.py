"""API keys. A key is random and long, so a fast hash of it is safe to store."""

import hashlib
import secrets
import time
from dataclasses import dataclass
from sqlite3 import Connection

from comity.server.errors import NotFoundError
from comity.server.storage.communities import check_name

_PREFIX = "comity_"
_ID_CHARS = 8


@dataclass(frozen=True)
class Key:
    id: str  # The start of the key, which is enough to tell it from the others.
    community: int
    digest: bytes
    name: str
    score_only: bool
    created_at: float


def digest(secret: str) -> bytes:
    return hashlib.sha256(secret.encode(errors="replace")).digest()


def add(sql: Connection, community: int, *, name: str = "site", score_only: bool = False) -> str:
    """Make a key and return it. It can't be read again."""
    check_name(name)
    public = secrets.token_hex(_ID_CHARS // 2)
    secret = f"{_PREFIX}{public}_{secrets.token_hex(20)}"
    sql.execute(
        "INSERT INTO keys VALUES (?, ?, ?, ?, ?, ?)",
        [public, community, digest(secret), name, score_only, time.time()],
    )
    return secret


def every(sql: Connection) -> list[Key]:
    return [Key(*row) for row in sql.execute("SELECT * FROM keys ORDER BY created_at")]


def revoke(sql: Connection, key: str) -> None:
    """Revoke the key with this id. The whole key will do too."""
    public = key.removeprefix(_PREFIX).partition("_")[0].encode(errors="replace").decode()
    if not sql.execute("DELETE FROM keys WHERE id = ?", [public]).rowcount:
        raise NotFoundError("There is no such key. 'comity key list' shows their ids.")
