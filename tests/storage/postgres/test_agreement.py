"""The two engines give the same answers."""

import json
from pathlib import Path

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from remembrancer import limits
from remembrancer.api import Remembrancer
from remembrancer.records.items import Page

EVERYDAY = Path(__file__).parents[3] / "benchmarks" / "everyday.json"


def test_both_engines_give_the_same_first_hit(sqlite_home, postgres_home, record_property):
    data = json.loads(EVERYDAY.read_text(encoding="utf-8"))

    def first_hits(home):
        memory = Remembrancer(home.context())
        for each in data["memories"]:
            memory.remember(each["text"])
        memory.reindex()
        return [[hit.item.content for hit in memory.recall(each["text"]).hits[:1]] for each in data["questions"]]

    ours, theirs = first_hits(sqlite_home), first_hits(postgres_home)
    same = sum(one == other for one, other in zip(ours, theirs, strict=True))
    record_property("same first hit", f"{same} of {len(ours)}")
    assert same >= 0.95 * len(ours)
    assert sum(map(bool, ours)) > 0.8 * len(ours)


def test_awkward_text_is_stored_and_found_alike(sqlite_home, plain_home):
    engines = [Remembrancer(home.context(embedding_model="./no-such-model")) for home in (sqlite_home, plain_home)]
    pieces = ["\0", "\ud83d", "\udc00", "'", '"', "\\", "%", "_", "?", "$1", "{", "}", ",", "NULL", " ", "猫", "🙂"]

    @settings(max_examples=40)
    @given(st.lists(st.sampled_from(pieces), min_size=1, max_size=6).map("".join))
    def check(text):
        def outcome(memory):
            saved = memory.remember(f"fern{text}moss", tags=[f"t{text}"], project=f"p{text}", metadata={text: text})
            stored = memory.get(saved.memory.id)
            hits = memory.recall(f"fern{text}moss", project=f"p{text}").hits
            return stored.content, stored.tags, stored.project, stored.metadata, [hit.item.content for hit in hits]

        ours, theirs = map(outcome, engines)
        assert ours == theirs
        assert ours[0] in ours[-1]

    check()


def test_the_longest_words_and_labels_fit_the_indexes(plain_home):
    def noise(length, first):
        return "".join(map(chr, np.random.default_rng(length).integers(first, first + 26, length)))

    def dense(length):
        return "".join(map(chr, np.random.default_rng(length).integers(0x20000, 0x2A000, length)))

    label, namespace = dense(limits.LABEL_CHARACTERS), dense(limits.NAMESPACE_CHARACTERS)
    memory = Remembrancer(plain_home.context())
    content = f"Meet A{noise(9_000, ord('a'))} Quill at {noise(9_000, 0x3B1)}."
    details = {"entities": [label], "fact_key": label, "project": label, "relations": [(label, label, label)]}
    assert memory.remember(content, namespace=namespace, **details).created
    client = plain_home.client("companion", memory.context)
    client.log_conversation(messages=[{"role": "user", "content": content}], conversation_id=label, namespace=namespace)
    plain_home.client("workspace", memory.context).consolidate()


def test_text_sorts_by_its_bytes_whatever_the_databases_locale(home_at, cluster):
    database = cluster.new_database("TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en-US'")
    ctx, ids = home_at(cluster.url(database)).context(), ["a", "B", "_c", "é", "Z"]
    with ctx.write() as tx:
        times = {"created_at": ctx.now(), "updated_at": ctx.now()}
        tx[Page].put(*(Page(id=each, namespace="default", name=each, content="", **times) for each in ids))
        assert [page.id for page in tx[Page].scan()] == sorted(ids)
