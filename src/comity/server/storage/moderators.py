"""Moderators, their passwords and their sessions on the review page."""

import hashlib
import hmac
import secrets
import time
from dataclasses import dataclass
from sqlite3 import Connection

from comity.errors import InputError
from comity.server import limits
from comity.server.errors import NotFoundError, NotSignedInError, TooManyAttemptsError
from comity.server.storage.communities import check_name
from comity.server.storage.database import Database
from comity.server.storage.keys import digest

_SCHEME = f"scrypt${2**14}$8$5"  # Its n, r and p are stored with each hash.
_NOBODY = f"{_SCHEME}${'00' * 16}$"  # An unknown name takes as long to refuse as a wrong password.


@dataclass(frozen=True)
class Moderator:
    id: int
    community: int
    name: str
    created_at: float


def new_password() -> str:
    return "-".join(secrets.token_hex(3) for _ in range(4))


def hash_password(password: str) -> str:
    """This is slow on purpose: call it before a transaction, not in one."""
    if len(password) not in limits.PASSWORD_CHARS:
        fewest, most = limits.PASSWORD_CHARS[0], limits.PASSWORD_CHARS[-1]
        raise InputError(f"A password needs between {fewest} and {most:,} characters.")
    return _hash_like(f"{_SCHEME}${secrets.token_hex(16)}$", password)


def add(sql: Connection, community: int, name: str, hashed: str) -> None:
    check_name(name)
    added = sql.execute(
        "INSERT OR IGNORE INTO moderators VALUES (NULL, ?, ?, ?, ?)",
        [community, name, hashed, time.time()],
    )
    if not added.rowcount:
        raise InputError(f"There is already a moderator called {name!r} on this server.")


def every(sql: Connection) -> list[Moderator]:
    rows = sql.execute("SELECT id, community, name, created_at FROM moderators ORDER BY name")
    return [Moderator(*row) for row in rows]


def remove(sql: Connection, name: str) -> None:
    sql.execute("DELETE FROM moderators WHERE id = ?", [_id_of(sql, name)])


def set_password(sql: Connection, name: str, hashed: str) -> None:
    """Change a password, end that moderator's sessions and lift any limit on signing in."""
    moderator = _id_of(sql, name)
    sql.execute("UPDATE moderators SET password = ? WHERE id = ?", [hashed, moderator])
    sql.execute("DELETE FROM sessions WHERE moderator = ?", [moderator])
    sql.execute("DELETE FROM sign_ins WHERE name = ?", [digest(name.lower())])


def sign_in(database: Database, name: str, password: str, address: str) -> str:
    """Check a password, and return the token of a new session."""
    attempt = {"name": digest(name.lower()), "address": address, "now": time.time()}
    with database.write(durable=False) as sql:
        _count_attempt(sql, attempt)  # First, so that guesses sent together are counted too.
        found = sql.execute("SELECT password FROM moderators WHERE name = ?", [name]).fetchone()
    stored = found[0] if found else _NOBODY
    if not hmac.compare_digest(_hash_like(stored, password), stored):
        raise NotSignedInError("The name or password is wrong.")
    token = secrets.token_urlsafe(32)
    with database.write() as sql:
        sql.execute("DELETE FROM sign_ins WHERE name = :name AND address = :address", attempt)
        sql.execute(
            "INSERT INTO sessions SELECT ?, id, ? FROM moderators WHERE name = ? AND password = ?",
            [digest(token), time.time() + limits.SESSION_S, name, stored],
        )
    return token


def signed_in(sql: Connection, token: str) -> Moderator:
    row = sql.execute(
        """SELECT id, community, name, created_at FROM sessions JOIN moderators ON id = moderator
        WHERE digest = ? AND expires_at > ?""",
        [digest(token), time.time()],
    ).fetchone()
    if row is None:
        raise NotSignedInError("Sign in first.")
    return Moderator(*row)


def sign_out(sql: Connection, token: str) -> None:
    sql.execute("DELETE FROM sessions WHERE digest = ?", [digest(token)])


def expire(sql: Connection, now: float) -> None:
    sql.execute("DELETE FROM sessions WHERE expires_at <= ?", [now])
    sql.execute("DELETE FROM sign_ins WHERE at <= ?", [now - limits.SIGN_IN_WINDOW_S])


def _count_attempt(sql: Connection, attempt: dict[str, object]) -> None:
    expire(sql, time.time())
    both, by_address, by_name = sql.execute(
        """SELECT total(name = :name AND address = :address), total(address = :address),
        total(name = :name) FROM sign_ins""",
        attempt,
    ).fetchone()
    if (
        both >= limits.SIGN_INS_PER_NAME_AND_ADDRESS
        or by_address >= limits.SIGN_INS_PER_ADDRESS
        or by_name >= limits.SIGN_INS_PER_NAME
    ):
        minutes = limits.SIGN_IN_WINDOW_S // 60
        raise TooManyAttemptsError(f"Too many failed sign-ins. Try again in {minutes} minutes.")
    sql.execute("INSERT INTO sign_ins VALUES (:name, :address, :now)", attempt)


def _hash_like(stored: str, password: str) -> str:
    """Hash `password` with the salt and costs of `stored`."""
    scheme, n, r, p, salt, _ = stored.split("$")
    hashed = hashlib.scrypt(
        password.encode(errors="replace"), salt=bytes.fromhex(salt), n=int(n), r=int(r), p=int(p)
    )
    return "$".join([scheme, n, r, p, salt, hashed.hex()])


def _id_of(sql: Connection, name: str) -> int:
    check_name(name)
    if row := sql.execute("SELECT id FROM moderators WHERE name = ?", [name]).fetchone():
        return int(row[0])
    raise NotFoundError(f"There is no moderator called {name!r}.")
