"""A local git repository: its commit messages, under the project's name."""

import os
import subprocess
from collections.abc import Callable
from pathlib import Path

from remembrancer.errors import InvalidInput
from remembrancer.importing import working_folders
from remembrancer.importing.fields import Fields
from remembrancer.importing.foreign_memories import add_memory
from remembrancer.importing.job import Job

NAME = "git repository"

_FIELDS = ("commit", "date", "author", "message")
_COMMITS_AT_ONCE = 2_000


def recognises(folder: Path) -> bool:
    """An Obsidian vault that is kept in git is there for its notes."""
    is_bare = (folder / "HEAD").is_file() and (folder / "objects").is_dir()
    return is_bare or ((folder / ".git").exists() and not (folder / ".obsidian").is_dir())


def read(job: Job, folder: Path, progress: Callable[[int, int], None]) -> None:
    project = job.project or working_folders.project_of(job, str(folder), folder)
    commits = _git(folder, "rev-list", "--no-merges", "--reverse", "--ignore-missing", "HEAD", "--").split()
    for start in range(0, len(commits), _COMMITS_AT_ONCE):
        wanted = "\n".join(commits[start : start + _COMMITS_AT_ONCE])
        options = ("--no-walk=unsorted", "--stdin", "--no-show-signature", "--encoding=UTF-8", "-z")
        log = _git(folder, "log", *options, "--format=%H%n%aI%n%an%n%B", stdin=wanted)
        for entry in filter(None, log.split("\0")):
            values = dict(zip(_FIELDS, entry.split("\n", 3), strict=False))
            _add(job, Fields(values, f"commit {values['commit'][:12]}", job.zone), project)
        progress(min(start + _COMMITS_AT_ONCE, len(commits)), len(commits))


def _add(job: Job, commit: Fields, project: str) -> None:
    with job.attempt(commit.where):
        details = {
            "content": commit.text("message"),
            "type": "event",
            "memory_type": "episodic",
            "occurred_at": commit.time("date"),
            "project": project,
            "source": "git",
            "metadata": {name: commit.text(name) for name in ("commit", "author")},
        }
        # Known by its words and date, which survive a rebase as its hash does not.
        add_memory(job, commit.where, NAME, [], details)


def _git(folder: Path, *arguments: str, stdin: str = "") -> str:
    # Inside a git hook these would point at another repository.
    environment = {name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_WORK_TREE")}
    try:
        done = subprocess.run(
            ["git", "-C", folder, *arguments], input=stdin.encode(), capture_output=True, env=environment
        )
    except OSError:
        raise InvalidInput("Reading a repository needs git, which was not found. Install it.") from None
    if done.returncode:
        raise InvalidInput(f"git cannot read {folder}: {done.stderr.decode(errors='replace').strip()[:300]}")
    return done.stdout.decode(errors="replace")
