"""Options that the server's commands share, and opening what they name."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

if TYPE_CHECKING:
    from comity.server.storage.communities import Community
    from comity.server.storage.database import Database

DEFAULT_DATA = Path("comity-data")

DataFolder = Annotated[
    Path, Option("--data", metavar="FOLDER", envvar="COMITY_DATA", help="The server's data folder.")
]
CommunityName = Annotated[
    str | None,
    Option("--community", metavar="NAME", help="Needed if there is more than one community."),
]


@contextmanager
def opened(data: Path, *, create: bool = False) -> Iterator["Database"]:
    from comity.server.storage.database import Database

    with closing(Database(data, create=create)) as database:
        yield database


@contextmanager
def opened_community(data: Path, name: str | None) -> Iterator[tuple["Database", "Community"]]:
    from comity.server.storage import communities

    with opened(data) as database:
        with database.read() as sql:
            found = communities.named(sql, name)
        yield database, found
