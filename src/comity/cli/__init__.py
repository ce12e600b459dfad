"""The `comity` command. Each subcommand is a module here, named in COMMANDS."""

import io
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from comity.cli.display import inert
from comity.errors import ComityError

# The module `comity.cli.NAME` holds a function called NAME, or a `typer.Typer` for a group.
COMMANDS = [
    "score",
    "evaluate",
    "adapt",
    "suggest",
    "inspect",
    "train",
    "reproduce",
    "pretrain",
    "serve",
    "community",
    "key",
    "moderator",
    "backup",
]


def build_app(commands: Sequence[str] = COMMANDS) -> typer.Typer:
    """The Typer app with these commands, whose modules are imported now."""
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_comity)
    for name in commands:
        command = getattr(import_module(f"{__name__}.{name}"), name)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def main(args: Sequence[str] | None = None) -> None:
    """Run a command line and exit. An error that the user can put right is one line."""
    args = list(sys.argv[1:] if args is None else args)
    # Exiting, rather than dying, lets half-written files be cleared away.
    for stop in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        if signal.getsignal(stop) != signal.SIG_IGN:  # As `nohup` leaves it.
            signal.signal(stop, lambda number, _: sys.exit(128 + number))
    if isinstance(sys.stdout, io.TextIOWrapper):  # Its encoding may have no emoji.
        sys.stdout.reconfigure(errors="backslashreplace")
    app = build_app(args[:1] if args and args[0] in COMMANDS else COMMANDS)
    try:
        app(args, prog_name="comity")
    except SystemExit as ending:
        # A reader that has seen enough, such as `head`, is no failure.
        sys.exit(0 if isinstance(ending.__context__, BrokenPipeError) else ending.code)
    except (ComityError, OSError) as error:
        message = str(error)
        if isinstance(error, OSError) and error.filename:
            message = f"{os.fsdecode(error.filename)}: {error.strerror}"
        print(f"Error: {inert(message)}", file=sys.stderr)
        sys.exit(1)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"comity {version('comity')}")
        raise typer.Exit


def _comity(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Find abusive comments on your own machine, by your community's rules."""
