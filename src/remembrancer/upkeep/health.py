"""The state of the store and its indexes, and bringing them up to date."""

from collections.abc import Callable
from dataclasses import dataclass

from remembrancer.context import Context, Progress, no_progress
from remembrancer.embeddings import is_upgrade, mismatch
from remembrancer.errors import StorageError
from remembrancer.memory.judging import backlog
from remembrancer.records.caller import Caller
from remembrancer.storage.index import index_checks

EMBEDDING_LEASE = "embedding"


@dataclass(frozen=True)
class Health:
    engine: str
    location: str
    embedding_model: str
    # Passages that only keywords can find so far. None for a caller who may not read them all.
    backlog: int | None
    # Why recall is limited to keywords, if that is known without loading the model.
    problem: str | None
    # How many passages there are, those of the backlog included.
    passages: int | None


@dataclass(frozen=True)
class Reindexed:
    rebuilt: bool
    embedded: int


def health(ctx: Context) -> Health:
    with ctx.read() as tx:
        stored = tx.index.model()
        sees_all = ctx.caller.namespaces is None
        waiting = tx.index.backlog() if sees_all else None
        passages = sum(each.passages for each in tx.index.partitions()) if sees_all else None
    name, problem = ctx.embeddings.name, ctx.embeddings.failure
    if stored and stored.name != name and not is_upgrade(stored.name, name):
        problem = str(mismatch(stored.name, name))
    if stored and sees_all and is_upgrade(stored.name, name):
        # They are all made again as soon as the model is loaded.
        waiting = passages
    return Health(ctx.store.engine.name, ctx.store.engine.location, name, waiting, problem, passages)


def index_problems(ctx: Context) -> list[str]:
    return [problem for user in ctx.every_user() for problem in _problems_of(user)]


def _problems_of(user: Context) -> list[str]:
    try:
        with user.read() as tx:
            return index_checks.index_problems(tx)
    except StorageError as error:
        return [f"the indexes cannot be read ({error.__cause__ or error})"]


def reindex(ctx: Context, progress: Progress = no_progress, *, rebuild: bool = False) -> Reindexed:
    """Mend the keyword index if it needs it, switch to the configured model, and embed and judge everything."""
    damaged = [user.caller.user for user in ctx.every_user() if rebuild or _problems_of(user)]
    if damaged:
        for name in ctx.store.emptied_indexes(damaged):
            user = ctx.acting_as(Caller(name))
            with user.read() as tx:
                batches = index_checks.unindexed_batches(tx)
            for kind, ids in batches:
                with user.write() as tx:
                    index_checks.index_batch(tx, kind, ids)
    ctx.embeddings.model()
    embedded = sum(_embed_everything(user, progress) for user in ctx.every_user())
    for user in ctx.every_user():
        while backlog.judge_batch(user, patiently=True):
            pass
    ctx.store.tune_indexes()
    return Reindexed(bool(damaged), embedded)


def embed_backlog(ctx: Context, should_stop: Callable[[], bool]) -> None:
    """In the background. Does nothing when another process is already at it."""
    with ctx.read() as tx:
        stored = tx.index.model()
        if not tx.index.backlog(at_most=1) and not (stored and is_upgrade(stored.name, ctx.embeddings.name)):
            return
    ctx.embeddings.adopt(ctx.embeddings.model(), ctx.caller.user)
    with ctx.lease(EMBEDDING_LEASE) as lease:
        while not should_stop() and lease.take() and ctx.embeddings.embed_batch(ctx.caller.user):
            pass


def _embed_everything(ctx: Context, progress: Progress) -> int:
    with ctx.lease(EMBEDDING_LEASE) as lease:
        lease.wait()
        ctx.embeddings.switch_model(ctx.caller.user)
        with ctx.read() as tx:
            total, done = tx.index.backlog(), 0
        while embedded := ctx.embeddings.embed_batch(ctx.caller.user):
            done += embedded
            progress(done, max(total, done))
            lease.wait()
    return done
