"""Which project a working folder belongs to. A project has a short name, and is known by its repository."""

import os
from contextlib import suppress
from itertools import chain, count
from pathlib import Path, PureWindowsPath

from remembrancer import limits
from remembrancer.context import Context
from remembrancer.errors import StorageError
from remembrancer.memory.repositories import Place, place_of, with_first_commit
from remembrancer.records.base import digest
from remembrancer.records.projects import Checkout
from remembrancer.storage.transaction import Transaction
from remembrancer.text.clean import clean_text


def project_of(ctx: Context, folder: Path, tx: Transaction | None = None, *, dry_run: bool = False) -> str:
    """The short name of the project that a folder is in, or "" for the home folder.

    The folder may be any part of a clone or worktree, a bare repository, a plain folder, or one that is gone.
    The first repository that is seen with a name keeps it, and the next is called by its owner too, as in birch/app.
    That is noted in the store, unless `dry_run` is set or the caller is read-only.

    It may be called with no transaction open, or inside any. Inside a write, pass `tx`: without it the name is still
    right, but the call waits a moment for the store and then leaves the note to a later call.
    """
    if (place := place_of(folder)) is None:
        return ""
    known = _checkouts(ctx, tx)
    if not _is_noted(place, known):
        place = with_first_commit(place)
    return project_at(ctx, place, tx, dry_run=dry_run)


def project_at(ctx: Context, place: Place, tx: Transaction | None = None, *, dry_run: bool = False) -> str:
    """As `project_of`, for a folder that has been described already, perhaps on another machine."""
    known = _checkouts(ctx, tx)
    if dry_run or ctx.caller.read_only or not place.exists or _is_noted(place, known):
        return _name(place, known)
    if tx is not None:
        return _note(tx, place)
    with suppress(StorageError), ctx.store.transaction(ctx.caller.user, "note") as tx:
        return _note(tx, place)
    return _name(place, known)


def _checkouts(ctx: Context, tx: Transaction | None) -> list[Checkout]:
    if tx is not None:
        return list(tx[Checkout].scan())
    with ctx.read() as tx:
        return _checkouts(ctx, tx)


def _id(place: Place) -> str:
    return digest(place.folder, place.repository, place.remote)


def _is_noted(place: Place, known: list[Checkout]) -> bool:
    return any(each.id == _id(place) for each in known)


def _note(tx: Transaction, place: Place) -> str:
    project = _name(place, list(tx[Checkout].scan()))
    facts = {name: clean_text(getattr(place, name)) for name in ("folder", "repository", "remote", "first_commit")}
    tx.for_run(None)[Checkout].put(Checkout(id=_id(place), project=project, **facts))
    return project


def _name(place: Place, known: list[Checkout]) -> str:
    if same := _same_project(place, known) if place.exists else _once_held(place, known):
        return same.project
    names = [" ".join(clean_text(name).split())[-limits.LABEL_CHARACTERS + 5 :] for name in place.names]
    taken = {each.project.casefold(): each.project for each in known}
    if not place.exists:
        # Its path is all that is left to go by.
        return next((taken[name.casefold()] for name in reversed(names) if name.casefold() in taken), names[0])
    numbered = (f"{names[0]}-{number}" for number in count(2))
    return next(name for name in chain(names, numbered) if name.casefold() not in taken)


def _same_project(place: Place, known: list[Checkout]) -> Checkout | None:
    for is_same in (_is_this_one, _has_same_origin, _is_in_same_folder, _has_moved):
        if found := next((each for each in known if is_same(place, each)), None):
            return found
    return None


def _is_this_one(place: Place, known: Checkout) -> bool:
    return known.id == _id(place)


def _has_same_origin(place: Place, known: Checkout) -> bool:
    # One that has no origin may be the origin of others.
    return (place.remote or Path(place.repository or place.folder).as_posix()) == (
        known.remote or Path(known.repository or known.folder).as_posix()
    )


def _is_in_same_folder(place: Place, known: Checkout) -> bool:
    """A repository may gain an origin, or change it. But the folder may also hold a clone of another by now."""
    if (place.repository or place.folder) != (known.repository or known.folder):
        return False
    if place.first_commit and known.first_commit:
        return place.first_commit == known.first_commit
    return not known.remote


def _has_moved(place: Place, known: Checkout) -> bool:
    """A first commit alone proves nothing, since all that start from one template share it."""
    if known.remote or os.path.exists(known.repository or known.folder):  # noqa: PTH110 - it never raises
        return False
    if known.first_commit:
        return known.first_commit == place.first_commit
    return not place.repository and not known.repository and Place(known.folder).names[0] == place.names[0]


def _once_held(place: Place, known: list[Checkout]) -> Checkout | None:
    """The checkout that a folder which is gone was, or was in."""
    path = PureWindowsPath(place.folder)
    holders = [
        each
        for each in known
        if each.folder == place.folder or (each.repository and path.is_relative_to(PureWindowsPath(each.folder)))
    ]
    return max(holders, key=lambda each: len(each.folder), default=None)
