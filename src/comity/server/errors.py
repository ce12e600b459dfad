"""Errors that know their HTTP status. A plain `ComityError` is a 400."""

import logging
import traceback

from comity.errors import ComityError, InputError


class NotSignedInError(ComityError):
    status = 401


class MissingKeyError(NotSignedInError):
    def __init__(self) -> None:
        super().__init__("This needs an API key, sent as 'Authorization: Bearer KEY'.")


class InvalidKeyError(NotSignedInError):
    def __init__(self) -> None:
        super().__init__("API key not valid. Please pass a valid API key.")


class ForbiddenError(ComityError):
    status = 403


class NotFoundError(InputError):
    status = 404


class DeletedCommunityError(NotFoundError):
    def __init__(self) -> None:
        super().__init__("This community has been deleted.")


class TooLargeError(InputError):
    status = 413


class TooManyAttemptsError(ComityError):
    status = 429


class StorageError(ComityError):
    """The database is locked, full or damaged."""

    status = 503


def status_of(error: ComityError) -> int:
    return getattr(error, "status", 400)


def log_failure(log: logging.Logger, error: Exception, doing: str) -> None:
    """An exception's message may quote a comment or a key, so only its place is logged."""
    place = "".join(traceback.format_tb(error.__traceback__))
    log.error("%s while %s:\n%s", type(error).__name__, doing, place)
