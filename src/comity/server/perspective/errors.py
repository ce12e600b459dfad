"""Errors in Perspective's shape. Clients match on these messages, so they are exact."""

from typing import Any

import msgspec

from comity.errors import ComityError, InputError
from comity.server.errors import InvalidKeyError, MissingKeyError, status_of

Reply = tuple[int, bytes]  # The HTTP status and JSON for one request.

_OWN_TYPE = "type.googleapis.com/google.commentanalyzer.v1alpha1.Error"
_RPC_TYPE = "type.googleapis.com/google.rpc.ErrorInfo"
_STATUSES = {403: "PERMISSION_DENIED", 404: "NOT_FOUND", 503: "UNAVAILABLE"}


class Refusal(InputError):
    """A request that Perspective refuses with an `errorType` other than INVALID_REQUEST."""

    def __init__(self, error_type: str, message: str, **details: Any) -> None:
        super().__init__(message)
        self.details = {"errorType": error_type, **details}


def language_refusal(attribute: str, languages: list[str], *, requested: bool) -> Refusal:
    named = "requestedLanguages" if requested else "detectedLanguages"
    return Refusal(
        "LANGUAGE_NOT_SUPPORTED_BY_ATTRIBUTE",
        f"Attribute {attribute} does not support request languages: {','.join(languages)}",
        languageNotSupportedByAttributeError={named: languages, "attribute": attribute},
    )


def refuse(error: ComityError) -> Reply:
    code, message = status_of(error), str(error)
    detail: dict[str, Any] = {"@type": _OWN_TYPE, "errorType": "INVALID_REQUEST"}
    if isinstance(error, Refusal):
        detail |= error.details
    elif isinstance(error, InvalidKeyError):
        code = 400
        detail = {"@type": _RPC_TYPE, "reason": "API_KEY_INVALID", "domain": "googleapis.com"}
    elif isinstance(error, MissingKeyError):
        code, message = 403, "Method doesn't allow unregistered callers. Please use an API key."
    status = _STATUSES.get(code, "INVALID_ARGUMENT")
    details = {"details": [detail]} if status == "INVALID_ARGUMENT" else {}
    described = {"code": code, "message": message, "status": status, **details}
    return code, msgspec.json.encode({"error": described})
