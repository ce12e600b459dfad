"""`comity key`"""

from typing import Annotated

from typer import Argument, Option, Typer, echo

from comity.cli.display import print_table
from comity.cli.server_options import DEFAULT_DATA, CommunityName, DataFolder, opened
from comity.server.storage import communities, keys

key = Typer(no_args_is_help=True, help="Manage the server's API keys.")


@key.command()
def add(
    community: CommunityName = None,
    name: Annotated[str, Option(help="What the key is for. Its decisions carry it.")] = "site",
    score_only: Annotated[bool, Option("--score-only", help="It can only score.")] = False,
    data: DataFolder = DEFAULT_DATA,
) -> None:
    """Make a key and print it. It can't be shown again."""
    with opened(data) as database, database.write() as sql:
        owner = communities.named(sql, community)
        secret = keys.add(sql, owner.id, name=name, score_only=score_only)
    echo(secret)


@key.command("list")
def list_keys(data: DataFolder = DEFAULT_DATA) -> None:
    """Show each key's id, which is how the key begins after 'comity_'."""
    with opened(data) as database, database.read() as sql:
        names = {each.id: each.name for each in communities.every(sql)}
        rows = [
            (each.id, names[each.community], each.name, "scoring" if each.score_only else "all")
            for each in keys.every(sql)
        ]
    print_table("Keys", ["Id", "Community", "Name", "Allows"], rows)


@key.command()
def revoke(
    id: Annotated[str, Argument(help="The key's id, or the whole key.")],
    data: DataFolder = DEFAULT_DATA,
) -> None:
    """Revoke a key. A running server refuses it at once."""
    with opened(data) as database, database.write() as sql:
        keys.revoke(sql, id)
    echo("Revoked the key.", err=True)
