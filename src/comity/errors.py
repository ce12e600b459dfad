"""The errors that Comity raises on purpose. Each message is one line that names its cause."""

from collections.abc import Iterator
from contextlib import contextmanager


class ComityError(Exception):
    """Base of every error that the caller can put right."""


class InputError(ComityError, ValueError):
    """A comment, label, file or option can't be used."""


class ModelFolderError(ComityError):
    """A model folder is missing, damaged or too new, or can't be written."""


class MissingExtraError(ComityError, ImportError):
    """A feature needs an optional part of the install."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import inside the block into the command that installs `extra`."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"This needs Comity's '{extra}' extra ({error.name} is not installed). "
            f"In Comity's folder, run: pip install '.[{extra}]'"
        ) from error
