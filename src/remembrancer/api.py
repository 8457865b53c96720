"""The Python API: `remembrancer.open()`."""

from collections.abc import Collection, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, Self

from remembrancer.context import Clock, Context, system_clock
from remembrancer.embeddings import RECALL_PATIENCE_SECONDS
from remembrancer.memory import editing, lifecycle, listing, projects, saving
from remembrancer.memory.conversations import message_log
from remembrancer.memory.drafts import Details, Draft
from remembrancer.memory.lifecycle import subjects
from remembrancer.recall import search, unasked
from remembrancer.records.caller import LOCAL_USER, Caller
from remembrancer.records.filters import Filter
from remembrancer.records.items import Item, Memory, Searchable, Status
from remembrancer.settings import load_settings
from remembrancer.upkeep import health, settling
from remembrancer.upkeep.opening import open_context


def open(
    home: str | Path | None = None,
    *,
    user: str = LOCAL_USER,
    namespace: str | None = None,
    clock: Clock = system_clock,
    **settings: Any,
) -> "Remembrancer":
    """One user's memory. Keyword arguments are settings, in lower case, and beat the environment and the file."""
    caller = Caller(user, preferred_namespace=namespace)
    return Remembrancer(open_context(load_settings(home, **settings), caller, clock))


class Remembrancer:
    """Safe to share between threads, and beside any number of other processes on the same store."""

    def __init__(self, context: Context) -> None:
        self.context = context

    def remember(self, content: str, **details: Any) -> saving.Saved:
        """Save a memory. `details` are the fields of `Draft`, such as `tags`, `occurred_at` and `replaces`."""
        return saving.save(self.context, Draft(content=content, **details))

    def recall(
        self,
        query: str,
        limit: int = 10,
        *,
        namespace: str | None = None,
        project: str | None = None,
        as_of: datetime | None = None,
        include_history: bool = False,
    ) -> search.Recalled:
        """Memories and moments as `hits`, and logged messages as `excerpts`."""
        wanted = Filter(
            namespaces=(self.context.caller.namespace(namespace),),
            statuses=("active", "superseded") if include_history else ("active",),
            projects=projects.spellings(self.context, project),
            as_of=as_of,
        )
        return search.recall(self.context, query, wanted, limit, moments=True, excerpts=limit, past=True)

    def choose(
        self,
        prompt: str,
        limit: int = 3,
        *,
        namespace: str | None = None,
        exclude: Collection[str] = (),
        patience: float = RECALL_PATIENCE_SECONDS,
    ) -> list[search.Hit[Searchable]]:
        """What is worth adding to a prompt unasked. Stricter than `recall`, and never counts as use."""
        wanted = Filter(namespaces=(self.context.caller.namespace(namespace),))
        return unasked.choose(self.context, prompt, wanted, limit=limit, exclude=exclude, patience=patience)

    def log(
        self, lines: Sequence[message_log.Line], conversation_id: str | None = None, *, namespace: str | None = None
    ) -> message_log.Logged:
        return message_log.log(self.context, lines, conversation_id, namespace)

    def get(self, memory_id: str) -> Memory:
        return editing.get(self.context, memory_id)

    def edit(self, memory_id: str, **details: Any) -> Memory:
        """Change the given fields of `Details` in place, keeping the earlier revision."""
        return editing.edit(self.context, memory_id, Details(**details))

    def memories(
        self, limit: int = 100, offset: int = 0, *, namespace: str | None = None, status: Status = "active"
    ) -> list[Memory]:
        wanted = Filter(namespaces=(self.context.caller.namespace(namespace),), statuses=(status,))
        return listing.by_standing(self.context, wanted, limit, offset).memories

    def forget(self, item_id: str, *, permanent: bool = False) -> lifecycle.Forgotten:
        return lifecycle.erase(self.context, item_id) if permanent else lifecycle.forget(self.context, item_id)

    def find_subject(self, about: str, *, namespace: str | None = None) -> subjects.Subject:
        """All that `forget_subject` would take. It changes nothing."""
        return subjects.find(self.context, about, namespace)

    def forget_subject(self, about: str, *, namespace: str | None = None) -> subjects.SubjectForgotten:
        return subjects.forget(self.context, about, namespace)

    def plan_erase(self, item_id: str) -> lifecycle.Plan:
        """All that `forget(permanent=True)` would take, as `parts`. It changes nothing."""
        return lifecycle.plan_erase(self.context, item_id)

    def restore(self, item_id: str) -> Item:
        return lifecycle.restore(self.context, item_id)

    def reindex(self) -> health.Reindexed:
        """Fetch the model if needed, and return when everything is embedded."""
        return health.reindex(self.context)

    def close(self) -> None:
        settling.finish(self.context)
        self.context.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
