"""Settings: `config.toml` in the home folder, overridden by `REMEMBRANCER_<NAME>`."""

import json
import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import platformdirs
import tzlocal
from pydantic import BaseModel, ConfigDict, Field, SecretStr, ValidationError, field_validator

from remembrancer.errors import SettingsError
from remembrancer.home import home_folder
from remembrancer.spelling import meant

DEFAULT_EMBEDDING_MODEL = "ibm-granite/granite-embedding-97m-multilingual-r2"
LOOPBACK = frozenset({"localhost", "127.0.0.1", "::1"})

_PREFIX = "REMEMBRANCER"
# Not settings, and no slips either: where a client finds a server, and what Kubernetes sets for a service of our name.
_OTHER_VARIABLES = re.compile(r"KEY|URL|(?:.*_)?(?:SERVICE_HOST|PORT)(?:_.*)?")


def _machine_timezone() -> str:
    return tzlocal.get_localzone_name() or "UTC"


# Not pydantic-settings: importing it would slow the hook, which runs on every prompt.
class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, validate_default=True)

    home: Path
    cache: Path = Field(default_factory=lambda: platformdirs.user_cache_path("remembrancer", appauthor=False))
    database_url: SecretStr | None = None
    timezone: str = Field(default_factory=_machine_timezone)

    embedding_model: str = DEFAULT_EMBEDDING_MODEL
    embedding_url: str | None = None
    embedding_key: SecretStr | None = None

    chat_url: str | None = None
    chat_model: str | None = None
    chat_key: SecretStr | None = None

    expire_after_days: int = Field(default=180, ge=1)
    expire_all_memories: bool = False
    message_retention_days: int | None = Field(default=None, ge=1)

    openai_upstream_url: str | None = None
    openai_upstream_key: SecretStr | None = None
    anthropic_upstream_url: str | None = None
    anthropic_upstream_key: SecretStr | None = None
    # How long an upstream may stay silent, before its reply or within it.
    upstream_timeout_seconds: float = Field(default=600, gt=0)
    # The models whose chats get memory and are logged, with * as a wildcard. Empty means all.
    gateway_models: list[str] = []

    public_url: str | None = None
    # Names under which `serve` may be reached, besides loopback and PUBLIC_URL's.
    allowed_hosts: list[str] = []
    # For each user, the server's folders that `ingest` may read over HTTP.
    ingest_folders: dict[str, list[Path]] = {}

    backups_kept: int = Field(default=7, ge=0)

    @field_validator("allowed_hosts", "gateway_models", mode="before")
    @classmethod
    def _from_list(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        return json.loads(value) if value.lstrip().startswith("[") else value.replace(",", " ").split()

    @field_validator("ingest_folders", mode="before")
    @classmethod
    def _from_json(cls, value: Any) -> Any:
        return json.loads(value) if isinstance(value, str) else value

    @field_validator("home", "cache")
    @classmethod
    def _absolute(cls, path: Path) -> Path:
        return path.expanduser().absolute()

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            raise ValueError(f"{name!r} is not a time zone; use a name such as Europe/Paris") from None
        return name


def load_settings(home: str | Path | None = None, **overrides: Any) -> Settings:
    """Read the settings. Arguments beat the environment, which beats the file."""
    refuse_misspelt_variables(os.environ)
    folder = home_folder(home)
    file = folder / "config.toml"
    try:
        return Settings(**{**_read_file(file), **_read_environment(), **overrides, "home": folder})
    except ValidationError as error:
        # Pydantic's own message would repeat the value, which may be a password.
        problems = " ".join(_problem(str(each["loc"][0]), each["msg"]) for each in error.errors())
        raise SettingsError(f"Check {file} and the REMEMBRANCER_ variables. {problems}") from None


def refuse_misspelt_variables(environment: Mapping[str, str]) -> None:
    """Ignoring one could put memories in the wrong store. A name that is like no setting is someone else's."""
    known = [name.upper() for name in Settings.model_fields]
    for variable, value in environment.items():
        prefix, _, name = variable.partition("_")
        if not value or (prefix == _PREFIX and name in known) or _OTHER_VARIABLES.fullmatch(name):
            continue
        if prefix.upper().startswith("REM") and meant(prefix, [_PREFIX]) and (right := meant(name, known)):
            raise SettingsError(f"The variable {variable} is not a setting. Did you mean {_PREFIX}_{right}?")


def _problem(name: str, message: str) -> str:
    if name in Settings.model_fields:
        return f"{name.upper()}: {message.removeprefix('Value error, ')}."
    right = meant(name, Settings.model_fields)
    return f"{name.upper()} is not a setting." + (f" Did you mean {right.upper()}?" if right else "")


def _read_environment() -> dict[str, str]:
    return {name: value for name in Settings.model_fields if (value := os.environ.get(f"REMEMBRANCER_{name.upper()}"))}


def _read_file(file: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError) as error:
        raise SettingsError(f"Cannot read {file}: {error}") from None
    return {name.lower(): value for name, value in values.items() if value != ""}
