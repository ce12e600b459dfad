"""`comity moderator`"""

import sys
from typing import Annotated

from typer import Option, Typer, echo, prompt

from comity.cli.display import print_table
from comity.cli.server_options import (
    DEFAULT_DATA,
    CommunityName,
    DataFolder,
    opened,
    opened_community,
)
from comity.server.storage import communities, moderators

moderator = Typer(no_args_is_help=True, help="Manage who can sign in to the review page.")

Choose = Annotated[
    bool, Option("--choose-password", help="Read the password from the terminal or standard input.")
]


@moderator.command()
def add(
    name: str,
    community: CommunityName = None,
    choose: Choose = False,
    data: DataFolder = DEFAULT_DATA,
) -> None:
    """Add a moderator, and print a new password for them."""
    with opened_community(data, community) as (database, owner):
        secret = _password(choose)
        hashed = moderators.hash_password(secret)
        with database.write() as sql:
            moderators.add(sql, owner.id, name, hashed)
    _show(f"Added {name}.", secret, choose)


@moderator.command("list")
def list_moderators(data: DataFolder = DEFAULT_DATA) -> None:
    """Show the moderators."""
    with opened(data) as database, database.read() as sql:
        names = {each.id: each.name for each in communities.every(sql)}
        rows = [(each.name, names[each.community]) for each in moderators.every(sql)]
    print_table("Moderators", ["Name", "Community"], rows)


@moderator.command()
def password(name: str, choose: Choose = False, data: DataFolder = DEFAULT_DATA) -> None:
    """Give a moderator a new password, and sign them out everywhere."""
    with opened(data) as database:
        secret = _password(choose)
        hashed = moderators.hash_password(secret)
        with database.write() as sql:
            moderators.set_password(sql, name, hashed)
    _show(f"Changed the password of {name}.", secret, choose)


@moderator.command()
def remove(name: str, data: DataFolder = DEFAULT_DATA) -> None:
    """Remove a moderator, and sign them out. Their decisions stay."""
    with opened(data) as database, database.write() as sql:
        moderators.remove(sql, name)
    echo(f"Removed {name}.", err=True)


def _password(choose: bool) -> str:
    if not choose:
        return moderators.new_password()
    if sys.stdin.isatty():
        return str(prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
    return sys.stdin.readline().rstrip("\r\n")


def _show(done: str, secret: str, chosen: bool) -> None:
    echo(done if chosen else f"{done} The password is shown only now:", err=True)
    if not chosen:
        echo(secret)
