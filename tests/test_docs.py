"""The manual agrees with the code, and its examples run."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from typer.main import get_command

from remembrancer.cli.app import app_for
from remembrancer.settings import Settings
from scripts import reference

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def text(name):
    return (ROOT / name).read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text(page), re.DOTALL | re.MULTILINE)


def commands(page):
    lines = [line for block in blocks(page, "sh") for line in block.replace("\\\n", " ").splitlines()]
    found = [
        match[1] for line in lines if (match := re.search(r"(?:^|[ (/])remembrancer ([a-z-].*?)(?:$|\)| [>|&])", line))
    ]
    return [shlex.split(command, comments=True) for command in found]


def test_the_reference_pages_are_current():
    stale = [page.name for page, written in reference.pages().items() if text(page) != written]
    assert not stale, "Run scripts/reference.py"


def test_every_setting_is_documented():
    documented = set(re.findall(r"`([A-Z_]+)`", text("docs/settings.md")))
    assert documented == {name.upper() for name in Settings.model_fields}


def test_links_lead_somewhere():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", text(page))]
    assert links
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_shown_exists_with_its_options(page):
    mentioned = [shlex.split(each) for each in re.findall(r"`remembrancer ([a-z][^`]*)`", text(page))]
    for words in commands(page) + mentioned:
        command = get_command(app_for())
        assert words[0] in command.commands, words
        while words and words[0] in getattr(command, "commands", ()):
            command = command.commands[words.pop(0)]
        options = {name for each in command.params for name in (*each.opts, *each.secondary_opts)} | {"--help"}
        assert {word.partition("=")[0] for word in words if word.startswith("--")} <= options


@pytest.mark.parametrize("page", ["docs/commands.md", "docs/settings.md"])
def test_the_shell_examples_run(sqlite_home, page):
    assert [sqlite_home.run(*words) for words in commands(page)]


def test_the_python_example_runs(sqlite_home):
    [example] = blocks("docs/memory.md", "python")
    printed = subprocess.check_output([sys.executable, "-c", example], env=sqlite_home.environment(), text=True)
    assert "under the fern" in printed
