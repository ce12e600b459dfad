"""`comity community`"""

import time
from pathlib import Path
from typing import Annotated

from msgspec.structs import asdict
from typer import Argument, Option, Typer, confirm, echo

from comity.cli import options
from comity.cli.display import print_json, print_table
from comity.cli.server_options import DEFAULT_DATA, DataFolder, opened, opened_community
from comity.server.storage import communities, decisions, keys, queue

community = Typer(no_args_is_help=True, help="Manage the server's communities and their models.")


@community.command()
def add(name: str, data: DataFolder = DEFAULT_DATA) -> None:
    """Make a community, and print its first API key. The key can't be shown again."""
    communities.check_name(name)
    with opened(data, create=True) as database, database.write() as sql:
        secret = keys.add(sql, communities.add(sql, name).id)
    echo(secret)


@community.command("list")
def list_communities(data: DataFolder = DEFAULT_DATA) -> None:
    """Show the communities."""
    with opened(data) as database, database.read() as sql:
        rows = [
            (
                each.name,
                queue.counts(sql, each.id)["all"],
                sum(decisions.counts(sql, each.id).values()),
                each.live_version,
            )
            for each in communities.every(sql)
        ]
    print_table("Communities", ["Name", "Queued", "Decided", "Model version"], rows)


@community.command()
def show(name: str, as_json: options.AsJson = False, data: DataFolder = DEFAULT_DATA) -> None:
    """Show a community's settings and model versions."""
    from comity.server.learning import status

    with opened(data) as database, database.read() as sql:
        found = communities.named(sql, name)
        described = status.describe(sql, found.id, time.time())
    if as_json:
        return print_json({"settings": asdict(found.settings), **described})
    _print_settings(found.settings)
    print_table(
        f"Versions (live: {found.live_version or 'the built-in model'})",
        ["Version", "Fitted", "Decisions", "Agreement", "Built-in model's"],
        [list(version.values()) for version in described["versions"]],
    )
    return echo(described["note"] or "No model has been fitted yet.")


@community.command("set")
def set_settings(
    name: str,
    threshold: Annotated[
        str | None, Option(metavar="SCORE", help="Flag from this score up, or 'auto'.")
    ] = None,
    cutoff: Annotated[
        float | None, Option(help="Your Perspective client's cutoff for TOXICITY (0.8 at first).")
    ] = None,
    unsupported: Annotated[
        str | None, Option(metavar="refuse|hold", help="Perspective's answer to other languages.")
    ] = None,
    learning: Annotated[bool | None, Option(help="Fit new models in the background.")] = None,
    queue_days: Annotated[int | None, Option(help="How long a comment stays queued.")] = None,
    queue_size: Annotated[int | None, Option(help="The most comments to keep queued.")] = None,
    data: DataFolder = DEFAULT_DATA,
) -> None:
    """Change a community's settings. A running server follows at once."""
    given = {
        "threshold": threshold,
        "cutoff": cutoff,
        "unsupported": unsupported,
        "learning": learning,
        "queue_days": queue_days,
        "queue_size": queue_size,
    }
    changes = {k: None if v == "auto" else v for k, v in given.items() if v is not None}
    with opened(data) as database, database.write() as sql:
        settings = communities.configure(sql, communities.named(sql, name).id, changes)
    _print_settings(settings)


@community.command()
def learn(name: str, data: DataFolder = DEFAULT_DATA) -> None:
    """Fit a model now. It goes live if it is no worse on decisions left out of the fit."""
    from comity.server.learning import promotion

    with opened_community(data, name) as (database, found):
        echo(promotion.learn(database, found.id, asked=True))


@community.command()
def rollback(
    name: str,
    version: Annotated[int, Argument(help="A stored version, or 0 for the built-in model.")],
    data: DataFolder = DEFAULT_DATA,
) -> None:
    """Make another model version live."""
    from comity.server.learning import schedule

    with opened(data) as database, database.write() as sql:
        schedule.roll_back(sql, communities.named(sql, name).id, version)
    echo(f"Version {version} is live.", err=True)


@community.command("import")
def import_file(
    name: str,
    file: options.LabelledFile,
    text_column: options.TextColumn = None,
    label_column: options.LabelColumn = None,
    positive: options.Positive = None,
    format: options.Format = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    data: DataFolder = DEFAULT_DATA,
) -> None:
    """Add past decisions from a file."""
    from comity.files import Source
    from comity.server.transfer import import_decisions

    with opened_community(data, name) as (database, found):
        done = import_decisions(
            database,
            found.id,
            Source(file, format=format, encoding=encoding, sheet=sheet),
            by="import",
            text_column=text_column,
            label_column=label_column,
            positive=positive,
        )
    echo(f"Recorded {done.recorded:,}, unchanged {done.unchanged:,}, blank {done.skipped:,}.")
    echo(f"The file rejects {done.rejected:,} comments and approves the rest.", err=True)


@community.command()
def export(
    name: str,
    file: Annotated[Path, Argument(help="Ending in .csv, .tsv, .json, .jsonl, .parquet or .xlsx.")],
    data: DataFolder = DEFAULT_DATA,
) -> None:
    """Write a community's decisions to a file, which `import` and `comity adapt` can read."""
    from comity.server.transfer import export_decisions

    with opened_community(data, name) as (database, found):
        count = export_decisions(database, found.id, file)
    echo(f"Wrote {count:,} decisions to {file}.", err=True)


@community.command()
def delete(
    name: str,
    yes: Annotated[bool, Option("--yes", help="Don't ask first.")] = False,
    data: DataFolder = DEFAULT_DATA,
) -> None:
    """Erase a community with its comments, models, keys and moderators."""
    with opened_community(data, name) as (database, found):
        if not yes:
            confirm(f"Erase {found.name} and all its data for good?", abort=True, err=True)
        with database.erase() as sql:
            communities.delete(sql, found.id)
    echo(f"Erased {found.name}.", err=True)


def _print_settings(settings: communities.Settings) -> None:
    """As the options of `set` name them."""
    words = {"None": "auto", "True": "on", "False": "off"}
    rows = [(k.replace("_", "-"), words.get(str(v), str(v))) for k, v in asdict(settings).items()]
    print_table("Settings", ["", ""], rows)
