"""Running `connect`, and reading the files that it writes."""

import tomllib
from pathlib import Path

from typer.testing import CliRunner

from remembrancer.cli.app import app_for
from remembrancer.connect import jsonc


def run(*arguments, input=None):
    result = CliRunner().invoke(app_for(), ["connect", *arguments], input=input, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path.read_bytes()


def read(path):
    return (tomllib.loads if path.suffix == ".toml" else jsonc.parse)(path.read_text(encoding="utf-8-sig"))


def backup(path):
    return Path(f"{path}.remembrancer-backup")


def is_subsequence(part, whole):
    rest = iter(whole)
    return all(each in rest for each in part)
