"""How failures look over HTTP."""

import logging
from collections.abc import Mapping
from http import HTTPStatus

from starlette.responses import JSONResponse

from remembrancer.access.sign_ins import TooManyAttempts
from remembrancer.errors import (
    Forbidden,
    InvalidInput,
    ModelError,
    NotFound,
    OutcomeUnknown,
    RemembrancerError,
    SettingsError,
    StorageError,
    TooLarge,
)
from remembrancer.text.clean import clean_text

_STATUSES: dict[type[RemembrancerError], int] = {
    TooManyAttempts: 429,
    TooLarge: 413,
    InvalidInput: 400,
    Forbidden: 403,
    NotFound: 404,
}
_ASK_THE_OWNER = "The server's log has the cause."
# Their own messages name the server's files and addresses.
_SERVER_FAULTS: dict[type[RemembrancerError], str] = {
    OutcomeUnknown: "The database connection broke, so the change may or may not be stored. Check, then try again.",
    StorageError: f"The store is busy or cannot be used. Try again. {_ASK_THE_OWNER}",
    ModelError: f"A model is missing or failed. {_ASK_THE_OWNER}",
    SettingsError: f"The server's settings are wrong. {_ASK_THE_OWNER}",
}
_log = logging.getLogger(__name__)


def status_of(error: RemembrancerError) -> int:
    return next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 503)


def explain(error: RemembrancerError) -> str:
    """What a remote caller is told."""
    for kind, message in _SERVER_FAULTS.items():
        if isinstance(error, kind):
            _log.error("%s", error)
            return message
    return str(error)


def problem(status: int, message: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    """In a shape that OpenAI's and Anthropic's clients read too."""
    error = {"type": HTTPStatus(status).name.lower(), "message": clean_text(message)}
    return JSONResponse({"type": "error", "error": error}, status, headers)
