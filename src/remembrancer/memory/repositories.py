"""What a working folder says of itself: which repository it is in, and where that was cloned from.

This reads git's files and not the store, so a hook can describe a folder to a server on another machine.
"""

import os
import re
import shutil
import subprocess
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath

_GIT_SECONDS = 3
_MOST_LOCAL_CLONES = 5
_CLAUDE_WORKTREE = re.compile(r"[/\\]\.claude[/\\]worktrees[/\\].*")
_REMOTE = re.compile(r'^\s*\[remote "([^"\n]+)"\][^\[]*?^\s*url\s*=\s*"?([^"\n]+)', re.MULTILINE | re.IGNORECASE)
# Both scheme://user@host:port/path and user@host:path. A host of one letter would be a Windows drive.
_ADDRESS = re.compile(r"(?:\w[\w+]*://(?:[^/]*@)?([^/:]+)(?::\d*)?/|(?:[^/:]*@)?([^/:\\]{2,}):(?!//))([^?#]+)")


@dataclass(frozen=True)
class Place:
    # The top of the clone or worktree. Outside any repository, the folder itself.
    folder: str
    # The folder of the main clone, which all its worktrees share. Empty outside any repository.
    repository: str = ""
    # The origin as host/owner/name, which is the same over SSH and HTTPS and holds no password.
    remote: str = ""
    first_commit: str = ""
    exists: bool = True

    @property
    def names(self) -> list[str]:
        """What the project could be called, shortest first: app, acme/app, and on to the whole address."""
        # A Windows path takes either kind of slash.
        path = PureWindowsPath(self.repository or self.folder)
        name = path.name.removesuffix(".git") or path.name
        above = self.remote.split("/")[:-1] or list(path.parent.parts[bool(path.anchor) :])
        return ["/".join([*above[start:], name]) for start in range(len(above), -1, -1)]


def place_of(folder: Path) -> Place | None:
    """None for the home folder and the root of a disk, which are no projects."""
    exists = os.path.isdir(folder)  # noqa: PTH112 - Path.is_dir raises where it may not look
    folder = folder.resolve() if exists else Path(_CLAUDE_WORKTREE.sub("", str(folder)))
    home = Path.home().resolve()
    if folder == home or not PureWindowsPath(folder).name:
        return None
    for top in (folder, *folder.parents) if folder.is_absolute() else ():
        # A repository of dotfiles does not make one project of everything in the home folder.
        if top == home:
            break
        if git := _git_folder(top):
            main = _main_folder(git, top)
            return Place(str(main if top == git else top), str(main), _remote(git, main))
    return Place(str(folder), exists=exists)


def with_first_commit(place: Place) -> Place:
    """It takes a run of git, so it is looked up only when a folder is new to us or has changed."""
    if place.repository and (git := shutil.which("git")):
        command = [git, "-C", place.folder, "rev-list", "--max-parents=0", "--first-parent", "HEAD", "--"]
        # Inside a git hook these would point at another repository.
        environment = {name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_WORK_TREE")}
        with suppress(OSError, subprocess.SubprocessError):
            done = subprocess.run(command, input=b"", capture_output=True, env=environment, timeout=_GIT_SECONDS)
            return replace(place, first_commit=done.stdout.decode().strip())
    return place


def _git_folder(top: Path) -> Path | None:
    """Where the repository keeps what its worktrees share."""
    with suppress(OSError):
        git = top / ".git"
        if git.is_file():
            git = (top / _text_of(git).removeprefix("gitdir:").strip()).resolve()
            return git.parent.parent if git.parent.name == "worktrees" else git
        if git.is_dir():
            return git
        if (top / "HEAD").is_file() and (top / "objects").is_dir():
            return top
    return None


def _main_folder(git: Path, top: Path) -> Path:
    if git.name.startswith("."):
        return git.parent
    # A submodule's files are kept inside the repository that holds it.
    return top if ".git" in git.parts else git


def _remote(git: Path, main: Path, followed: int = 0) -> str:
    remotes = dict(_REMOTE.findall(_text_of(git / "config")))
    url = (remotes.get("origin") or next(iter(remotes.values()), "")).strip()
    if address := _ADDRESS.match(url):
        return f"{address[1] or address[2]}/{address[3].strip('/').removesuffix('.git')}".lower()
    if not url:
        return ""
    source = (main / url.removeprefix("file://")).resolve()
    source_git = _git_folder(source) if followed < _MOST_LOCAL_CLONES else None
    if source_git:
        source = _main_folder(source_git, source)
    return (source_git and _remote(source_git, source, followed + 1)) or source.as_posix()


def _text_of(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8", errors="replace")
    except OSError:
        return ""
