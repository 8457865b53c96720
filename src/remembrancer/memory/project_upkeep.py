"""Listing projects, and putting their names right. Each change is a run, so it can be undone."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from remembrancer.context import Context
from remembrancer.errors import InvalidInput, NotFound
from remembrancer.memory import checks, projects, runs
from remembrancer.memory.repositories import place_of
from remembrancer.records.filters import Filter
from remembrancer.records.items import Memory, Message
from remembrancer.records.projects import Checkout
from remembrancer.storage.conditions import equal
from remembrancer.storage.queries import project_queries

_MOVED_PER_TRANSACTION = 200


@dataclass
class Project:
    name: str
    memories: int = 0
    sessions: int = 0
    last_used_at: datetime | None = None
    remotes: list[str] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Moved:
    project: str
    run_id: str
    memories: int = 0
    messages: int = 0


def listed(ctx: Context) -> list[Project]:
    """In the order of their names. Spellings that differ only in letter case are one project."""
    found: dict[str, Project] = {}
    with ctx.read() as tx:
        # Folders belong to no namespace, so a confined caller sees none.
        for checkout in tx[Checkout].scan() if ctx.caller.namespaces is None else ():
            project = found.setdefault(checkout.project.casefold(), Project(checkout.project))
            project.folders = sorted({*project.folders, checkout.folder})
            project.remotes = sorted({*project.remotes, checkout.remote} - {""})
        for use in project_queries.uses(tx, ctx.caller.confine(Filter(with_agents=True))):
            project = found.setdefault(use.project.casefold(), Project(use.project))
            project.memories += use.memories
            project.sessions += use.sessions
            project.last_used_at = max(use.last_at, project.last_used_at or use.last_at)
    return [found[name] for name in sorted(found)]


def rename(ctx: Context, old: str, new: str) -> Moved:
    new, spellings = _checked(new), _existing(ctx, old)
    if new.casefold() != spellings[0].casefold() and _spellings(ctx, new):
        raise InvalidInput(f"There is a project named {new!r} already. `remembrancer projects merge` joins the two.")
    if spellings == [new]:
        raise InvalidInput(f"The project is named {new!r} already.")
    return _move(ctx, "rename", spellings, new)


def merge(ctx: Context, source: str, target: str) -> Moved:
    """Memories that then say the same stay as they are: the nightly pass proposes what to do with those."""
    moving, staying = _existing(ctx, source), _existing(ctx, target)
    if moving == staying:
        raise InvalidInput("Those are the same project. Name two different ones.")
    return _move(ctx, "merge", moving, staying[0])


def assign(ctx: Context, folder: Path, name: str) -> Moved:
    """From now on, the folder's repository is this project. What was saved before stays where it is."""
    ctx.caller.require_full_access()
    if (place := place_of(folder)) is None or not place.exists:
        raise InvalidInput(f"{folder} is not a project's folder. Name a repository or a folder that you work in.")
    name, place = projects.named(ctx, _checked(name)), projects.described(ctx, place)
    with ctx.write() as tx:
        projects.project_at(ctx, place, tx)
        run = runs.begin(ctx, tx, "project assignment", None)
        same = [each for each in tx[Checkout].scan() if projects.has_same_origin(place, each)]
        tx.for_run(run.id)[Checkout].put(*(replace(each, project=name) for each in same))
        runs.finish(ctx, tx, run.id, {"folders": len(same)})
    return Moved(name, run.id)


def _move(ctx: Context, kind: str, spellings: Sequence[str], name: str) -> Moved:
    """In batches, so that others can keep saving. After a crash, a merge finishes the job."""
    ctx.caller.require_full_access()
    leaving = [each for each in spellings if each != name]
    with ctx.write() as tx:
        run = runs.begin(ctx, tx, f"project {kind}", None)
        # Folders go first, so that a session under way logs under the new name.
        tx.for_run(run.id)[Checkout].put(*(replace(each, project=name) for each in tx[Checkout].find(project=leaving)))
    counts = {each.table: _move_items(ctx, run.id, each, leaving, name) for each in (Memory, Message)}
    with ctx.write() as tx:
        runs.finish(ctx, tx, run.id, counts)
    return Moved(name, run.id, **counts)


def _move_items(ctx: Context, run_id: str, kind: type[Memory | Message], leaving: list[str], name: str) -> int:
    with ctx.read() as tx:
        ids = tx[kind].ids(project=leaving)
    for start in range(0, len(ids), _MOVED_PER_TRANSACTION):
        with ctx.write(run_id) as tx:
            batch = tx[kind].select(equal(id=ids[start : start + _MOVED_PER_TRANSACTION]))
            tx[kind].put(*(replace(each, project=name) for each in batch if each.project in leaving))
    return len(ids)


def _checked(name: str) -> str:
    if name := checks.label("project", name):
        return name
    raise InvalidInput("A project's name may not be blank.")


def _existing(ctx: Context, name: str) -> list[str]:
    if spellings := _spellings(ctx, name):
        return spellings
    raise NotFound(f"No project is named {name[:200]!r}. `remembrancer projects` lists them.")


def _spellings(ctx: Context, name: str) -> list[str]:
    """The one that its folders use comes first."""
    with ctx.read() as tx:
        return [each for each in project_queries.all_names(tx) if projects.is_same_name(each, name)]
