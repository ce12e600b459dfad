"""Writing a file or folder so that it is either complete or absent."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path to make a file or folder at. It becomes `path` if the block succeeds.

    What was at `path` passes on its permissions, and a symbolic link is written through.
    """
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        scratch = Path(tempfile.mkdtemp(prefix=f".{path.name[:100]}.partial-", dir=path.parent))
    except OSError as error:
        error.filename = str(path)  # The user never named the scratch folder.
        raise
    new, old = scratch / "new", scratch / "old"
    try:
        yield new
        for file in new.rglob("*") if new.is_dir() else [new]:
            if file.is_file():
                with file.open("rb+") as stream:
                    os.fsync(stream.fileno())
        if path.exists():
            shutil.copymode(path, new)
        if path.is_dir() and new.is_dir():
            path.rename(old)  # A rename can't replace a folder that holds files.
        new.replace(path)
    finally:
        if old.exists() and not path.exists():
            old.rename(path)
        shutil.rmtree(scratch, ignore_errors=True)
