"""Which project a working folder belongs to. A project has a short name, and is known by its repository."""

import os
from contextlib import AbstractContextManager, nullcontext, suppress
from itertools import chain, count
from pathlib import Path, PureWindowsPath

from remembrancer import limits
from remembrancer.context import Context
from remembrancer.errors import StorageError
from remembrancer.memory.repositories import Place, place_of, with_first_commit
from remembrancer.records.base import digest
from remembrancer.records.projects import Checkout
from remembrancer.storage.queries import project_queries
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
    return project_at(ctx, described(ctx, place, tx), tx, dry_run=dry_run)


def described(ctx: Context, place: Place, tx: Transaction | None = None) -> Place:
    """A place on this machine, with all that `project_at` needs to know of it."""
    return place if _noted(ctx, place, tx) else with_first_commit(place)


def project_at(ctx: Context, place: Place, tx: Transaction | None = None, *, dry_run: bool = False) -> str:
    """As `project_of`, for a folder that has been described already, perhaps on another machine."""
    if project := _noted(ctx, place, tx):
        return project
    if place.exists and not (dry_run or ctx.caller.read_only):
        if tx is not None:
            return _note(tx, place)
        with suppress(StorageError), ctx.store.transaction(ctx.caller.user, "note") as brief:
            return _note(brief, place)
    with _reading(ctx, tx) as tx:
        return _name(place, list(tx[Checkout].scan()))


def worked_in(ctx: Context, place: Place) -> str:
    """As `project_at`, for a folder in use. It waits for the store, so that no other repository gets the name."""
    if project := _noted(ctx, place):
        return project
    with ctx.write() as tx:
        return project_at(ctx, place, tx)


def named(ctx: Context, name: str, folder: Path | None = None) -> str:
    """The project that a person or a model means by a name, in any letter case.

    To someone working in `folder`, that folder's own name means its project: "app" may be birch/app.
    """
    if folder and (place := place_of(folder)) and is_same_name(place.names[0], name):
        return project_of(ctx, folder)
    return spellings(ctx, name)[0]


def spellings(ctx: Context, name: str | None) -> tuple[str, ...]:
    """For a filter: each letter case in which the name is in use, that of its folders first, and the name itself."""
    if not name:
        return ()
    with ctx.read() as tx:
        in_use = project_queries.names_in_use(tx)
    return tuple(dict.fromkeys([*(each for each in in_use if is_same_name(each, name)), name]))


def is_same_name(one: str, other: str) -> bool:
    return one.casefold().split() == other.casefold().split()


def _reading(ctx: Context, tx: Transaction | None) -> AbstractContextManager[Transaction]:
    return ctx.read() if tx is None else nullcontext(tx)


def _noted(ctx: Context, place: Place, tx: Transaction | None = None) -> str:
    with _reading(ctx, tx) as tx:
        checkout = tx[Checkout].get(_id(place))
    return checkout.project if checkout else ""


def _id(place: Place) -> str:
    return digest(place.folder, place.repository, place.remote)


def _note(tx: Transaction, place: Place) -> str:
    project = _name(place, list(tx[Checkout].scan()))
    facts = {name: clean_text(getattr(place, name)) for name in ("folder", "repository", "remote", "first_commit")}
    checkouts = tx.for_run(None)[Checkout]
    # What the folder was before it had an origin would match whatever is cloned there next.
    checkouts.delete(*checkouts.ids(folder=place.folder, remote=""))
    checkouts.put(Checkout(id=_id(place), project=project, **facts))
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
    for is_same in (_is_this_one, has_same_origin, _is_in_same_folder, _has_moved):
        if found := next((each for each in known if is_same(place, each)), None):
            return found
    return None


def _is_this_one(place: Place, known: Checkout) -> bool:
    return known.id == _id(place)


def has_same_origin(place: Place, known: Checkout) -> bool:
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
    if known.remote or not known.first_commit or known.first_commit != place.first_commit:
        return False
    return not os.path.exists(known.repository)  # noqa: PTH110 - it never raises


def _once_held(place: Place, known: list[Checkout]) -> Checkout | None:
    """The checkout that a folder which is gone was, or was in."""
    path = PureWindowsPath(place.folder)
    holders = [
        each
        for each in known
        if each.folder == place.folder or (each.repository and path.is_relative_to(PureWindowsPath(each.folder)))
    ]
    return max(holders, key=lambda each: len(each.folder), default=None)
