"""Which files of a folder or zip are left out without being opened, and why."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import PurePath

from remembrancer.importing import documents, notes, tables
from remembrancer.importing.files import File

JSON_SUFFIXES = frozenset({".json", ".jsonl", ".ndjson"})
HIDDEN = "hidden files and folders"

_SUFFIXES = notes.SUFFIXES | JSON_SUFFIXES | tables.SUFFIXES | documents.SUFFIXES | {".zip"}
_SAVE_AS = {
    **dict.fromkeys((".xlsx", ".xls", ".ods", ".numbers"), "CSV"),
    **dict.fromkeys((".doc", ".odt", ".rtf", ".pages"), ".docx"),
}
# These lie beside the conversations in a data export, whose other files are accounts, feedback and attachments.
_ACCOUNT_FILES = ("user.json", "users.json", "chat.html")
_EXPORTED = re.compile(r"(?:conversations|memories|projects).*\.(?:json|zip)", re.IGNORECASE)
_PRIVACY_PORTAL = "User Online Activity"
_LOGSEQ_BACKUPS = (("logseq", "bak"), ("logseq", "version-files"))


def sort_out(root: PurePath, found: Sequence[File]) -> Iterator[tuple[File, str | None]]:
    """Each file, with the reason to leave it out if there is one."""
    exports = _exports(found)
    # Claude Code keeps long tool output in a folder beside the transcript.
    outputs = {file.path.with_suffix("") / "tool-results" for file in found if file.suffix == ".jsonl"}
    for file in found:
        path, reason = file.path, None
        export = next((folder for folder in path.parents if folder in exports), None)
        if any(part.startswith(".") or part == "__MACOSX" for part in path.relative_to(root).parts):
            reason = HIDDEN
        elif export and not _is_exported(path.relative_to(export)):
            reason = "other files of a chat export"
        elif not outputs.isdisjoint(path.parents):
            reason = "tools' output in Claude Code's sessions"
        elif is_logseq_backup(path):
            reason = "Logseq's backup copies"
        elif file.suffix not in _SUFFIXES:
            reason = other_kind(file) or f"{file.suffix[:20]} files, which are not a kind that is read"
        yield file, reason


def other_kind(file: File) -> str | None:
    """What to do about a file that can be read once it is saved in another way."""
    return f"{file.suffix} files; save them as {_SAVE_AS[file.suffix]} first" if file.suffix in _SAVE_AS else None


def is_logseq_backup(path: PurePath) -> bool:
    return any(pair in _LOGSEQ_BACKUPS for pair in pairwise(path.parts))


def _exports(found: Sequence[File]) -> set[PurePath]:
    paths = [file.path for file in found]
    with_chats = {
        path.parent
        for path in paths
        if path.name.lower().startswith("conversations") and path.suffix.lower() == ".json"
    }
    portals = {folder.parent for path in paths for folder in path.parents if folder.name == _PRIVACY_PORTAL}
    return portals | (with_chats & {path.parent for path in paths if path.name in _ACCOUNT_FILES})


def _is_exported(path: PurePath) -> bool:
    """Whether it holds conversations, memories or projects, or lies in a folder of them."""
    return any(_EXPORTED.fullmatch(name) for name in (path.name, path.parent.name + path.suffix))
