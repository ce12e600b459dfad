"""Communities and their settings."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from sqlite3 import Connection, Row
from typing import Annotated, Any, Literal

import msgspec

from comity.errors import InputError
from comity.server.errors import DeletedCommunityError, NotFoundError
from comity.server.limits import NAME_CHARS

Share = Annotated[float, msgspec.Meta(ge=0.01, le=0.99)]


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    threshold: Share | None = None  # None leaves it to the live model.
    cutoff: Share = 0.8  # Where the threshold lands on Perspective's TOXICITY.
    unsupported: Literal["refuse", "hold"] = "refuse"
    learning: bool = True
    queue_days: Annotated[int, msgspec.Meta(ge=1, le=3650)] = 30
    queue_size: Annotated[int, msgspec.Meta(ge=0, le=1_000_000)] = 10_000


@dataclass(frozen=True)
class Community:
    id: int
    name: str
    settings: Settings
    live_version: int


def check_name(name: str) -> None:
    if not re.fullmatch(r"\w[\w.@+-]*( [\w.@+-]+)*", name) or len(name) > NAME_CHARS:
        raise InputError(
            f"{name[:80]!r} can't be a name. Use up to {NAME_CHARS} letters, digits, single "
            "spaces and . _ @ + -, starting with a letter or digit."
        )


def add(sql: Connection, name: str) -> Community:
    check_name(name)
    added = sql.execute(
        "INSERT OR IGNORE INTO communities (name, settings) VALUES (?, ?)",
        [name, msgspec.json.encode(Settings()).decode()],
    )
    if not added.rowcount:
        raise InputError(f"There is already a community called {name!r}.")
    return named(sql, name)


def every(sql: Connection) -> list[Community]:
    return [_community(row) for row in sql.execute("SELECT * FROM communities ORDER BY name")]


def named(sql: Connection, name: str | None) -> Community:
    """The community with this name, or without a name the only one."""
    if name is None:
        if len(found := every(sql)) != 1:
            raise InputError(f"Name the community with --community. There are: {_names(sql)}.")
        return found[0]
    check_name(name)
    if row := sql.execute("SELECT * FROM communities WHERE name = ?", [name]).fetchone():
        return _community(row)
    raise NotFoundError(f"There is no community called {name!r}. There are: {_names(sql)}.")


def find(sql: Connection, community: int) -> Community | None:
    row = sql.execute("SELECT * FROM communities WHERE id = ?", [community]).fetchone()
    return _community(row) if row else None


def get(sql: Connection, community: int) -> Community:
    return _community(state(sql, community))


def state(sql: Connection, community: int) -> Row:
    """The community's whole row, with the columns that follow its traffic and learning."""
    row: Row | None = sql.execute("SELECT * FROM communities WHERE id = ?", [community]).fetchone()
    if row is None:
        raise DeletedCommunityError
    return row


def configure(sql: Connection, community: int, changes: Mapping[str, Any]) -> Settings:
    fields = {field.name: field.type for field in msgspec.structs.fields(Settings)}
    checked = {}
    for name, value in changes.items():
        try:
            checked[name] = msgspec.convert(value, fields[name], strict=False)
        except msgspec.ValidationError:
            allowed = _in_words(msgspec.inspect.type_info(fields[name]))
            raise InputError(f"This setting can't be used: {name} must be {allowed}.") from None
    settings = msgspec.structs.replace(get(sql, community).settings, **checked)
    sql.execute(
        "UPDATE communities SET settings = ? WHERE id = ?",
        [msgspec.json.encode(settings).decode(), community],
    )
    return settings


def delete(sql: Connection, community: int) -> None:
    """Delete a community with its keys, moderators, comments and models."""
    sql.execute("DELETE FROM communities WHERE id = ?", [community])


def note_traffic(sql: Connection, community: int, at: float, *, storable: bool) -> None:
    sql.execute(
        """UPDATE communities SET scored_at = :at, storable_at = iif(:storable, :at, storable_at)
        WHERE id = :id""",
        {"id": community, "at": at, "storable": storable},
    )


def ever_made(sql: Connection) -> bool:
    return bool(sql.execute("SELECT 1 FROM sqlite_sequence WHERE name = 'communities'").fetchone())


def generation(sql: Connection) -> int:
    """A number that changes with any key, setting or live version."""
    return int(sql.execute("SELECT number FROM generation").fetchone()[0])


def _in_words(kind: msgspec.inspect.Type) -> str:
    """The values that a setting of this type takes."""
    match kind:
        case msgspec.inspect.UnionType():
            return _in_words(kind.types[0])
        case msgspec.inspect.LiteralType():
            return " or ".join(map(str, kind.values))
        case msgspec.inspect.IntType():
            return f"a whole number from {kind.ge:,} to {kind.le:,}"
        case msgspec.inspect.FloatType():
            return f"a number from {kind.ge} to {kind.le}"
    return "true or false"


def _names(sql: Connection) -> str:
    return ", ".join(community.name for community in every(sql)[:12]) or "none"


def _community(row: Row) -> Community:
    settings = msgspec.json.decode(row["settings"], type=Settings)
    return Community(row["id"], row["name"], settings, row["live_version"])
