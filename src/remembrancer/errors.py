"""Every failure that a caller is meant to see. Each message names the cause and what to do next."""


class RemembrancerError(Exception):
    """The base of all expected failures."""


class InvalidInput(RemembrancerError):
    """A value is wrong. Nothing was changed."""


class TooLarge(InvalidInput):
    """A value is past a stated limit."""


class SecretRefused(InvalidInput):
    """A deliberate save holds a credential."""


class Conflict(InvalidInput):
    """An edit would overwrite a text that its writer has not seen."""

    def __init__(self, message: str, text: str, version: str) -> None:
        super().__init__(message)
        # What is stored now. An edit that is based on this version replaces it.
        self.text, self.version = text, version


class NotFound(RemembrancerError):
    """No such item, or none that the caller may see."""


class Forbidden(RemembrancerError):
    """The caller may not read this namespace, or may not write."""


class SettingsError(RemembrancerError):
    """The settings cannot be read, or hold a wrong value."""


class ModelError(RemembrancerError):
    """The embedder or the chat model is missing or failed."""


class StorageError(RemembrancerError):
    """The database cannot be opened, read or written."""


class OutcomeUnknown(StorageError):
    """The connection broke during a commit, so the change may or may not be stored."""
