"""Private words: nicknames, in-jokes and shorthand."""

from collections.abc import Sequence

from remembrancer import limits
from remembrancer.context import Context
from remembrancer.errors import InvalidInput
from remembrancer.memory import checks, lookup
from remembrancer.memory.lifecycle import versions
from remembrancer.recall.query import words_used
from remembrancer.records.base import new_id
from remembrancer.records.items import Status, Word


def learn(
    ctx: Context,
    term: str,
    definition: str,
    aliases: Sequence[str] = (),
    examples: Sequence[str] = (),
    namespace: str | None = None,
    *,
    editing: str | None = None,
    based_on: str | None = None,
) -> Word:
    """Add a word, or replace everything about the one with this exact term, whose earlier text is kept.

    A form sends `editing`, the id of the word that it shows or "" for a new one, so that it replaces no other.
    """
    namespace = ctx.caller.namespace(namespace)
    if not (term := checks.label("term", term)):
        raise InvalidInput("term is required and may not be blank.")
    definition = checks.text("definition", definition, limits.NOTE_CHARACTERS)
    aliases, examples = checks.labels("aliases", aliases), checks.labels("examples", examples, limits.NOTE_CHARACTERS)
    with ctx.write() as tx:
        now, old = ctx.now(), tx[Word].first(namespace=namespace, term=term)
        if editing is not None and old and old.id != editing and (editing or old.status == "active"):
            raise InvalidInput(f"There is already a word {term!r}, perhaps a forgotten one. Edit or erase that one.")
        if editing:
            old = lookup.find_item(ctx, tx, editing, [Word], namespace)
        if old:
            versions.require_seen(old, based_on)
        word = Word(
            id=old.id if old else new_id("glo"),
            namespace=namespace,
            term=term,
            definition=definition,
            aliases=aliases,
            examples=examples,
            created_at=old.created_at if old else now,
            updated_at=now,
            origin=old.origin if old else None,
        )
        if old:
            versions.revise(tx, old, word, now)
        else:
            tx[Word].put(word)
    return word


def words(ctx: Context, namespace: str | None = None, statuses: Sequence[Status] = ("active",)) -> list[Word]:
    with ctx.read() as tx:
        found = tx[Word].find(namespace=ctx.caller.namespace(namespace), status=list(statuses))
    return sorted(found, key=lambda word: word.term.casefold())


def used_in(ctx: Context, text: str, namespace: str | None = None) -> list[Word]:
    return words_used(words(ctx, namespace), text)
