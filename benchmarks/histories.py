"""Made-up histories of any size, from LoCoMo's words: exports to import, and stores that have been lived in."""

import json
import random
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from benchmarks import locomo
from remembrancer.context import Context
from remembrancer.memory import saving
from remembrancer.memory.conversations import message_log
from remembrancer.memory.drafts import Draft
from remembrancer.memory.graph import statements
from remembrancer.nightly import night
from remembrancer.records.items import Memory, Message
from remembrancer.storage.index.indexer import encode_vectors
from tests.support.home import Home

if TYPE_CHECKING:
    from tests.support.postgres import Cluster

NEEDLE = "The lighthouse keeper is called Zebedee."
_EVERYDAY = Path(__file__).with_name("everyday.json")
_LINES_A_DAY = 20
_JUDGED_FOR_REAL = 400
_BATCH = 500


class Words:
    def __init__(self, data: Path) -> None:
        conversations = locomo.load(data)
        sittings = [sitting for each in conversations for sitting in each.sittings]
        self.turns = [turn.text for each in sittings for turn in each.turns]
        self.facts = [fact.text for each in sittings for fact in each.observations]
        self.questions = [question.text for each in conversations for question in each.questions]
        # The conversations do not speak of these.
        self.asides = [each["text"] for each in json.loads(_EVERYDAY.read_bytes())["memories"]]
        # Of the turns that some store has needed.
        self.vectors: dict[str, np.ndarray] = {}
        for texts in (self.facts, self.questions):
            random.Random(0).shuffle(texts)


def spliced(texts: list[str], count: int) -> list[tuple[str, int, int]]:
    """The texts, and then the start of one joined to the end of another, each with the numbers of its two sources."""
    chance, found = random.Random(0), {text: (at, at) for at, text in enumerate(texts)}
    while len(found) < count:
        sources = chance.randrange(len(texts)), chance.randrange(len(texts))
        first, second = (texts[at].split() for at in sources)
        found.setdefault(" ".join(first[: len(first) // 2 + 1] + second[len(second) // 2 :]), sources)
    return [(text, *sources) for text, sources in found.items()][:count]


@contextmanager
def empty_home(cluster: "Cluster | None") -> Iterator[Home]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        home = Home(folder / "home", cluster.url(cluster.new_database()) if cluster else None)
        # The first daily backup would otherwise be copied during the measurements.
        home.settings["backups_kept"] = 0
        stack.enter_context(home.cleanup)
        yield home


def live_in(ctx: Context, words: Words, size: int) -> None:
    """Add this many memories and as many messages, up to yesterday, with their diary and no work left waiting.

    Only a few hundred facts are judged. The other memories borrow their judgements, and blends of their vectors.
    """
    chance, facts = random.Random(size), words.facts[:_JUDGED_FOR_REAL]
    embed, judgements = ctx.embeddings.model().embedder.embed, ctx.embeddings.judges.get().memories(facts)
    ctx.embeddings.switch_model(ctx.caller.user)
    texts, vectors = spliced(facts, size), embed(facts)
    blends = {text: vectors[first] + vectors[second] for text, first, second in texts}
    for start in range(0, size, _BATCH):
        with ctx.write() as tx:
            for at in range(start, min(start + _BATCH, size), _LINES_A_DAY):
                day = ctx.now() - timedelta(days=1 + (size - at) // _LINES_A_DAY)
                said = enumerate(chance.sample(words.turns, _LINES_A_DAY))
                lines = [message_log.Line("assistant" if n % 2 else "user", text, None, day) for n, text in said]
                logged = message_log.append(ctx, tx, lines, f"day-{at}", "default")
                tx[Message].mark([each.id for each in logged], judged=True)
                memories = [
                    replace(
                        saving.new_memory(ctx, Draft(content=text, project=chance.choice(("", "", "orchard")))),
                        created_at=day,
                        judged=True,
                        **{name: getattr(judgements[like], name) for name in ("topic", "private", "sensitive", "need")},
                    )
                    for text, like, _ in texts[at : at + _LINES_A_DAY]
                ]
                tx[Memory].put(*memories)
                statements.read(tx, memories)
            while waiting := tx.index.waiting(_BATCH):
                fresh = sorted({each.text for each in waiting} - blends.keys() - words.vectors.keys())
                words.vectors |= zip(fresh, embed(fresh), strict=True)
                found = np.array([blends.get(each.text, words.vectors.get(each.text)) for each in waiting])
                tx.index.add_vectors(dict(zip((each.number for each in waiting), encode_vectors(found), strict=True)))
    night.run(ctx)


def write_memories(path: Path, count: int, words: Words) -> None:
    """As mem0 exports them."""
    chance = random.Random(count)
    records = [{"id": _uuid(chance), "memory": text} for text, _, _ in spliced(words.facts, count)]
    path.write_text(json.dumps(records), encoding="utf-8")


def write_notes(folder: Path, count: int, words: Words) -> None:
    chance = random.Random(count)
    folder.mkdir()
    for number in range(count):
        body = "\n\n".join(chance.choices(words.turns, k=5))
        text = f"---\nproject: p{number % 7}\ntags: [t{number % 11}]\n---\n{body} See [[Note {number // 2}]]."
        (folder / f"Note {number}.md").write_text(text, encoding="utf-8")


def write_chats(path: Path, megabytes: float, words: Words) -> None:
    """As ChatGPT exports them, with about 400 messages to the megabyte."""
    chance, number = random.Random(megabytes), 0
    with path.open("wb") as file:
        while file.tell() < megabytes * 1e6:
            file.write((b"," if number else b"[") + json.dumps(_conversation(chance, words.turns, number)).encode())
            number += 1
        file.write(b"]")


def _uuid(chance: random.Random) -> str:
    return str(uuid.UUID(int=chance.getrandbits(128)))


def _node(chance: random.Random, parent: str | None, role: str, text: str, seconds: float) -> dict[str, Any]:
    its_id, request = _uuid(chance), _uuid(chance)
    metadata = {"request_id": request, "turn_exchange_id": request, "message_type": "next", "parent_id": parent}
    metadata |= {"model_slug": "gpt", "default_model_slug": "gpt", "citations": [], "content_references": []}
    message = {
        "id": its_id,
        "author": {"role": role, "name": None, "metadata": {}},
        "create_time": seconds,
        "update_time": None,
        "content": {"content_type": "text", "parts": [text]},
        "status": "finished_successfully",
        "end_turn": True,
        "weight": 1.0,
        "metadata": metadata | {"is_visually_hidden_from_conversation": role == "system"},
        "recipient": "all",
        "channel": None,
    }
    return {"id": its_id, "message": message, "parent": parent, "children": []}


def _conversation(chance: random.Random, turns: list[str], number: int) -> dict[str, Any]:
    """Each exchange has a prompt of one turn, a hidden node, a tool's output, and a reply of six turns."""
    mapping, last, began = {}, None, 1.65e9 + number * 3600
    for step in range(chance.randint(1, 12)):
        prompt = NEEDLE if number == step == 0 else f"{chance.choice(turns)} Item {chance.getrandbits(20)}."
        output, reply = (" ".join(chance.choices(turns, k=6)) for _ in range(2))
        for role, text in (("user", prompt), ("system", ""), ("tool", output), ("assistant", reply)):
            added = _node(chance, last, role, text, began + len(mapping))
            mapping[last := added["id"]] = added
    return {"id": f"chat-{number}", "title": "A chat", "create_time": began, "mapping": mapping, "current_node": last}
