"""The options of `remembrancer hook`."""

import argparse
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import NoReturn

from remembrancer.coding.dialects import DIALECTS
from remembrancer.errors import InvalidInput, SettingsError


@dataclass(frozen=True)
class Options:
    client: str | None = None
    namespace: str | None = None
    project: str | None = None
    url: str | None = None
    home: str | None = None
    cache: str | None = None
    help: bool = False


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InvalidInput(f"its command is wrong ({message}). Run `remembrancer connect` again.")


def parse(arguments: list[str]) -> Options:
    return Options(**vars(_parser().parse_args(arguments)))


def usage() -> str:
    return _parser().format_help()


def default_home() -> str:
    """Empty if the settings cannot be read. Whoever goes on to load them says why."""
    from remembrancer.settings import load_settings

    with suppress(SettingsError):
        return str(load_settings().home)
    return ""


@cache
def _parser() -> _Parser:
    parser = _Parser(prog="remembrancer hook", description="Reads a client's event as JSON.", add_help=False)
    parser.add_argument("--client", choices=list(DIALECTS), help="Who runs it. By default, the event's form tells.")
    parser.add_argument("--namespace", help="The namespace to read and log in.")
    parser.add_argument("--project", help="The project's name. By default, that of its repository or folder.")
    parser.add_argument("--url", help="A server that `connect --url` has set up, in place of the store here.")
    parser.add_argument("--home", help="The home folder, in place of REMEMBRANCER_HOME.")
    parser.add_argument("--cache", help="The folder of the model, in place of REMEMBRANCER_CACHE.")
    parser.add_argument("-h", "--help", action="store_true", help="Show this.")
    return parser
