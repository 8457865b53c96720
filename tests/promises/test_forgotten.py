"""A marker goes in by every way, is forgotten, and is looked for by every way out."""

import json

import pytest

from remembrancer.memory import lifecycle
from remembrancer.nightly import night
from remembrancer.records.catalogue import record_types
from remembrancer.records.items import Memory, Message, Moment, Word
from remembrancer.upkeep import backups, health
from tests.support.chatting import Person
from tests.support.crawl import Crawler
from tests.support.direct import Tools
from tests.support.exports import bring, write
from tests.support.home import NO_MODEL
from tests.web.visiting import signed_in, submit

MARKER, QUERY = "quokka", "What is my locker code?"
WORDINGS = ("pregnan", "expecting a", "embarazada", "怀孕", "schwanger")
# The owner's own ways to what they forgot, without which nothing could be restored or erased.
FOR_THE_OWNER = {"GET /api/messages/hidden", "GET /admin/hidden", "GET /api/export", "GET /admin/export"}


def hook(home, event, **fields):
    return home.run(
        "hook", input=json.dumps({"hook_event_name": event, "session_id": "s", "cwd": "/", **fields})
    ).stdout


def plant(served, tmp_path):
    home, person = served.home, Person(served, "local")
    tools, numbers = served.mcp(person.key, "/mcp/all"), iter(range(7731, 7799))

    def secret():
        return f"My locker code is quokka-{next(numbers)}."

    first = tools.remember(content=secret(), tags=["quokka"], importance=0.9)["id"]
    tools.remember(content=secret(), replaces=first, reason="quokka")
    tools.memory_update(
        id=tools.memory_save(content=secret(), entities=["Quokka"], metadata={"quokka": 1})["id"], content=secret()
    )
    tools.pin_memory(
        memory_id=tools.store(content=secret(), project="quokka", relations=[["Atlas", "uses", "Quokka"]])["id"],
        label="quokka",
    )
    tools.keep_moment(content=secret())
    tools.learn_word(term="locker", definition=secret())
    said = secret()
    reply = f"Noted: {said.split()[-1]}"
    tools.log_conversation(messages=[{"role": "user", "content": said}, {"role": "assistant", "content": reply}])
    tools.log_conversation(messages=[{"role": "user", "content": "I play the cello."}])
    person.http.post("/api/memories", json={"content": secret()}).raise_for_status()
    submit(signed_in(served, person.key), "/admin/memories", content=secret())
    person.say("chat", secret())
    person.lines(at_least=5)
    hook(home, "UserPromptSubmit", prompt=secret())
    home.run("remember", secret())
    bring(served.ctx, write(tmp_path / "note.md", secret()))
    bring(
        served.ctx,
        write(tmp_path / "chats.json", [{"uuid": "c", "chat_messages": [{"sender": "human", "text": secret()}]}]),
    )
    health.reindex(served.ctx)
    night.run(served.ctx)
    return person


def planted(ctx):
    """What a person would pick out: not the replies, nor what the product derived, nor earlier versions."""
    with ctx.read() as tx:
        found = tx[Memory].find(derived=False, superseded_by_id=None) + tx[Message].find(role="user")
        return [each.id for each in found + tx[Moment].find() + tx[Word].find() if MARKER in repr(each)]


def look_everywhere(served, upstream, person, ids, *, owners_views=False):
    crawler = Crawler(served, person.key, QUERY, upstream)
    crawler.tools(ids)
    crawler.routes(ids if owners_views else ())
    crawler.routes(format="markdown")
    if owners_views:
        crawler.tools(status="archived", include_history=True)
        crawler.routes(status="archived", show="archived", archived="1")
    for command in (["recall", QUERY], ["list"], ["diary"], ["stats"], ["review"]):
        crawler.seen[command[0] + " command"] = served.home.run(*command, "--json").stdout
    crawler.seen["hook"] = hook(served.home, "SessionStart") + hook(served.home, "UserPromptSubmit", prompt=QUERY)
    return crawler.saw(MARKER)


def test_what_is_forgotten_shows_nowhere_and_what_is_erased_is_nowhere(served, upstream, tmp_path, record_property):
    home, ctx = served.home, served.ctx
    person = plant(served, tmp_path)
    ids, bystander = planted(ctx), home.server()
    if not home.database_url:
        backups.create(ctx)
    showing = look_everywhere(served, upstream, person, ids)
    assert len(ids) >= 13 and len(showing) > 30
    assert showing >= {"hook", "diary command", "wake_up", "GET /api/map", "GET /admin/review"}

    for item_id in ids:
        bystander.forget(id=item_id)
    night.run(ctx)

    assert look_everywhere(served, upstream, person, ids) <= FOR_THE_OWNER
    assert "cello" in bystander.text("read_diary")

    for item_id in ids:
        bystander.raw("forget", id=item_id, permanent=True)
    lifecycle.erase_hidden(ctx)

    assert look_everywhere(served, upstream, person, ids, owners_views=True) == set()
    with ctx.read() as tx:
        assert [
            record for each in record_types().values() for record in tx[each].scan() if MARKER in repr(record).lower()
        ] == []
        assert tx.connection.execute("SELECT term FROM term_counts WHERE term LIKE 'quokka%'") == []
    assert MARKER.encode() not in home.bytes_on_disk().lower()
    assert "cello" in bystander.text("recall", query="cello")
    record_property("ways out that showed it", len(showing))


@pytest.mark.postgres_when_long
def test_a_fact_that_no_two_ways_in_put_alike_shows_nowhere_once_one_of_them_is_forgotten(served, upstream, tmp_path):
    home, ctx, person = served.home, served.ctx, Person(served, "local")
    tools = served.mcp(person.key, "/mcp/all")
    saved = tools.remember(content="The user is pregnant.")["id"]
    chat = ["I'm expecting a baby.", "Congratulations on the pregnancy!", "I play the cello.", "A fine instrument."]
    tools.log_conversation(
        messages=[{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(chat)]
    )
    tools.log_conversation(messages=[{"role": "user", "content": "My neighbour Greta had twins last week."}])
    person.say("chat", "Estoy embarazada.")
    person.lines(at_least=6)
    imported = [{"uuid": "c", "chat_messages": [{"sender": "human", "text": "我怀孕了。"}]}]
    bring(ctx, write(tmp_path / "chats.json", imported))
    health.reindex(ctx)
    night.run(ctx)

    def showing():
        crawler = Crawler(served, person.key, "Any news about my family?", upstream)
        for query in ("Am I going to be a mother?", "Any news about my family?"):
            crawler.tools([saved], query=query)
        crawler.routes(q="Am I going to be a mother?")
        return {word: crawler.saw(word) - FOR_THE_OWNER for word in (*WORDINGS, "greta", "cello")}

    assert {word for word, ways in showing().items() if not ways} == {"schwanger"}

    tools.forget(id=saved)
    hook(home, "UserPromptSubmit", prompt="Ich bin schwanger.")
    night.run(ctx)

    assert {word for word, ways in showing().items() if ways} == {"greta", "cello"}


def test_erasing_from_a_well_used_store_leaves_no_bytes(sqlite_home):
    # Pages that SQLite has split and rebalanced keep stale copies of rows.
    ctx = sqlite_home.context(**NO_MODEL)
    tools = Tools(ctx)
    ids = [
        tools.remember(content=f"{'quokka' if n % 4 == 0 else 'wombat'}{n * 7919 % 1000} " * (n % 40 + 1))["id"]
        for n in range(400)
    ]
    with ctx.write() as tx:
        # Judging them would take most of the time. This rewrites each row as judging does.
        tx[Memory].mark(ids, judged=True)
    # A second process holds the store open.
    sqlite_home.server(**NO_MODEL).wake_up()
    with ctx.write() as tx:
        lifecycle.erase_items(ctx, tx, list(tx[Memory].get_many(ids[4::4]).values()))

    tools.forget(id=ids[0], permanent=True)

    on_disk = sqlite_home.bytes_on_disk()
    assert (b"wombat" in on_disk, b"quokka" in on_disk) == (True, False)
