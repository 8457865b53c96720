"""What a memory is about, how private it is and how much it is needed, and which other memories it bears on."""

import re
from collections.abc import Sequence
from dataclasses import replace

from remembrancer.context import Context, Writer
from remembrancer.memory.graph import statements
from remembrancer.memory.judging import relations
from remembrancer.memory.review import Review
from remembrancer.models.judging.judges import Judgement
from remembrancer.models.judging.readings import Reader
from remembrancer.records.items import Memory
from remembrancer.storage import undo as journal
from remembrancer.storage.queries import people_queries
from remembrancer.text.quoting import unquote

_OPENING = 1_000


def judge(ctx: Context, memories: Sequence[Memory], write: Writer) -> list[Review]:
    """Judge them and store the result, and give the new proposals. Raises `ModelError` without the model."""
    if not memories:
        return []
    reader = Reader(ctx.embeddings.judges.get())
    with ctx.read() as tx:
        owners = {name: people_queries.own_name(tx, name) for name in {each.namespace for each in memories}}
    texts = [_of_the_user(unquote(each.content).words[:_OPENING], owners[each.namespace]) for each in memories]
    judgements = reader.judges.describe(reader.read(texts))
    reviews = relations.find(ctx, reader, [_with(*each) for each in zip(memories, judgements, strict=True)])
    with write() as tx:
        now = tx[Memory].get_many(each.id for each in memories)
        pairs = [
            (now[memory.id], _with(now[memory.id], judgement))
            for memory, judgement in zip(memories, judgements, strict=True)
            if memory.id in now and now[memory.id].content == memory.content
        ]
        # A judgement is no edit: it is part of no run, and stops no undo.
        tx.for_run(None)[Memory].put(*(judged for _, judged in pairs))
        journal.restamp(tx.for_run(None), pairs)
        # What came from an older store or archive has not been read for people and plans yet.
        statements.read(tx, [judged for _, judged in pairs])
        return relations.store(tx, reviews)


def _of_the_user(text: str, names: Sequence[str]) -> str:
    """To the judge, a named person is someone else, and their allergy matters less."""
    for name in names:
        if text.startswith(name) and not re.match("[a-z]| [A-Z]", rest := text.removeprefix(name)):
            return ("The user" if re.match("[ '’]", rest) else "用户") + rest
    return text


def _with(memory: Memory, judgement: Judgement) -> Memory:
    return replace(
        memory,
        judged=True,
        memory_type=judgement.memory_type if memory.type_is_guessed else memory.memory_type,
        domain=judgement.domain,
        topic=judgement.topic,
        private=round(judgement.private, 3),
        sensitive=round(judgement.sensitive, 3),
        need=round(judgement.need, 3),
    )
