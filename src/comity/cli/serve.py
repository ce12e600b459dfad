"""`comity serve`"""

import sys
from typing import Annotated

from typer import Option, echo

from comity.cli.server_options import DEFAULT_DATA, DataFolder
from comity.errors import needs_extra


def serve(
    data: DataFolder = DEFAULT_DATA,
    host: Annotated[str, Option(help="The address to listen on; 0.0.0.0 for all.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    workers: Annotated[int, Option(min=1, max=256, help="Processes; one for each core.")] = 1,
    proxies: Annotated[
        str, Option(help="The addresses or networks whose X-Forwarded headers are believed.")
    ] = "127.0.0.1,::1",
) -> None:
    """Run the HTTP API and the review page. The first start makes a key and a password."""
    with needs_extra("server"):
        from comity.server import run

    run.serve(
        data,
        host=host,
        port=port,
        workers=workers,
        proxies=proxies,
        say=echo,
        to_terminal=sys.stdout.isatty(),
    )
