"""Checks the store, the indexes and the model, and says what to do about each fault."""

import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from remembrancer.context import Context
from remembrancer.errors import ModelError, RemembrancerError, StorageError
from remembrancer.memory import saving
from remembrancer.memory.drafts import Draft
from remembrancer.records.filters import Filter
from remembrancer.storage.index.indexer import decode_vectors
from remembrancer.storage.index.search import Search
from remembrancer.text.indexing.terms import query_terms
from remembrancer.upkeep import health

_TRIAL_MEMORY = "The spare key is under the fern."
_TRIAL_QUERY = "where is the spare key"
_TRIAL_UNRELATED = "Quarterly revenue rose by four percent."


@dataclass(frozen=True)
class Finding:
    check: str
    ok: bool
    detail: str


class _RollBack(Exception):
    pass


def examine(ctx: Context) -> list[Finding]:
    checks: dict[str, Callable[[Context], str]] = {
        "store": _store,
        "backups": _backups,
        "indexes": _indexes,
        "model": _model,
        "save and recall": _round_trip,
    }
    findings = []
    for name, check in checks.items():
        try:
            findings.append(Finding(name, True, check(ctx)))
        except RemembrancerError as error:
            findings.append(Finding(name, False, str(error)))
            # Writing to a damaged store could only make it worse.
            if name == "store":
                break
    return findings


def _store(ctx: Context) -> str:
    engine = ctx.store.engine
    if problems := engine.problems():
        way_back = engine.snapshots.way_back() if engine.snapshots else "Restore a backup."
        raise StorageError(f"{engine.location} is damaged: {problems[0]}. {way_back}")
    return f"{engine.name} at {engine.location}"


def _backups(ctx: Context) -> str:
    engine = ctx.store.engine
    if engine.snapshots is None:
        return "none are taken on PostgreSQL; use its own tools, or `remembrancer export --all-users`"
    # A server clears them after its reply, where nobody would see it fail.
    engine.scrub()
    if snapshots := engine.snapshots.newest_first():
        return f"{len(snapshots)}, the latest being {snapshots[0].name}; `remembrancer backups` lists them"
    return "none yet; `remembrancer backups create` takes one now"


def _indexes(ctx: Context) -> str:
    if problems := health.index_problems(ctx):
        raise StorageError(f"{'; '.join(problems)}. Run `remembrancer reindex`; the text itself is safe.")
    backlog = health.health(ctx).backlog
    return f"{backlog:,} passages wait to be embedded; `remembrancer reindex` does it now" if backlog else "complete"


def _model(ctx: Context) -> str:
    model = ctx.embeddings.model()
    for user in ctx.every_user():
        ctx.embeddings.adopt(model, user.caller.user)
    query, answer, unrelated = decode_vectors(model.encode([_TRIAL_QUERY, _TRIAL_MEMORY, _TRIAL_UNRELATED]))
    if query @ answer <= query @ unrelated:
        raise ModelError(f"{model.record.name} cannot tell an answer from unrelated text. Check EMBEDDING_MODEL.")
    return model.record.name


def _round_trip(ctx: Context) -> str:
    namespace = f"doctor-{uuid.uuid4().hex}"
    # The trial is rolled back, so not even a crash leaves it behind.
    with suppress(_RollBack), ctx.write() as tx:
        saved = saving.save_checked(ctx, tx, Draft(content=_TRIAL_MEMORY, namespace=namespace))
        search = Search(tx, Filter(namespaces=(namespace,)), ["memory"])
        found = search.by_terms(dict.fromkeys(query_terms(_TRIAL_QUERY), 1.0), limit=1)
        if [passage.item_id for passage in found] != [saved.memory.id]:
            raise StorageError("A trial memory was saved but not found. Run `remembrancer reindex --rebuild`.")
        raise _RollBack
    return "a trial memory was saved, found and rolled back"
