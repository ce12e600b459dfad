"""`comity backup`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, echo

from comity.cli.server_options import DEFAULT_DATA, DataFolder, opened


def backup(
    out: Annotated[Path, Argument(metavar="NEW_FOLDER", help="To restore, serve this folder.")],
    data: DataFolder = DEFAULT_DATA,
) -> None:
    """Copy all of a server's data to a new folder. The server can keep running."""
    with opened(data) as database:
        database.back_up(out.expanduser())
    echo(f"Saved the backup in {out}.", err=True)
