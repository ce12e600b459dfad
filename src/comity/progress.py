"""The progress bar that long work shows on standard error."""

from rich.console import Console
from rich.progress import Progress, TimeElapsedColumn


def progress_bar(*, show: bool = True) -> Progress:
    """A bar that is drawn only on a terminal, and leaves nothing behind."""
    console = Console(stderr=True)
    return Progress(
        *Progress.get_default_columns(),
        TimeElapsedColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not (show and console.is_terminal),
    )
