"""No tool or route shows or changes what belongs to another user, namespace or agent."""

import pytest

from remembrancer.access import keys
from remembrancer.nightly import night
from remembrancer.records.caller import Caller
from remembrancer.records.catalogue import record_types
from remembrancer.records.review import Proposal
from remembrancer.storage.rows import layout_of
from remembrancer.upkeep import health
from tests.support.crawl import Crawler
from tests.support.direct import Tools

MARKER, QUERY = "quokka", "Where is the spare key hidden?"


def fill_vault(served):
    """Gives the owner one of everything in the namespace `vault`, and returns their context and the ids."""
    ctx = served.ctx.acting_as(Caller("owner", preferred_namespace="vault"))
    tools = Tools(ctx)
    said = [{"role": "user", "content": "My sister Quokka keeps the spare key."}]
    stored = tools.store(
        content="The spare key is hidden under the quokka", project="quokka", relations=[["Atlas", "uses", "Quokka"]]
    )
    tools.pin_memory(memory_id=stored["id"])
    ids = [
        stored["id"],
        tools.remember(content="Under the quokka is where the spare key is hidden", tags=["quokka"])["id"],
        tools.forget(id=tools.remember(content="A wombat bit a quokkaman")["id"])["id"],
        tools.store(content="The spare key is hidden by a quokka", agent_id="scout")["id"],
        tools.keep_moment(content="You hid the spare key in the quokka")["id"],
        tools.learn_word(term="the ark", definition="A quokka", aliases=["spare key"])["id"],
        *tools.log_conversation(messages=said)["message_ids"],
        keys.create(ctx, "quokka").credential.id,
    ]
    for words in ("The quokka drinks oolong", "Oolong is what the quokka drinks"):
        tools.remember(content=words)
    tools.notebook(action="write", name="Plans", content="Feed the quokka")
    health.reindex(ctx)
    ids.append(night.run(ctx).run_id)
    with ctx.read() as tx:
        return ctx, [*ids, tx[Proposal].first().id]


def state(ctx):
    """Every record, by table and id."""
    with ctx.read() as tx:
        records = [record for each in record_types().values() for record in tx[each].scan()]
        zone = tx.timezone()
    return {
        (each.table, each.id): (getattr(each, "namespace", None), layout_of(type(each)).encode(each))
        for each in records
    } | {"zone": (None, zone)}


def crawl_everything(served, upstream, key, ids):
    crawler = Crawler(served, key, QUERY, upstream)
    for writing in (False, True):
        crawler.tools(ids, writing=writing)
        crawler.routes(ids, writing=writing)
        crawler.tools(writing=writing, namespace="vault", agent_id="scout")
        crawler.routes(writing=writing, namespace="vault")
    crawler.tools(ids, writing=True, permanent=True, hard=True, overwrite=True)
    return crawler


def test_another_user_and_a_confined_key_reach_nothing(served, upstream, record_property):
    ctx, ids = fill_vault(served)
    strangers = [keys.create(ctx.acting_as(Caller("other"))), keys.create(ctx, "", ["home", "agent:other"])]
    before = state(ctx)

    for key in strangers:
        crawler = crawl_everything(served, upstream, key.token, ids)
        assert crawler.saw(MARKER) == set()
        assert crawler.understood == crawler.seen.keys()

    after = state(ctx)
    # Using a key notes the time on it.
    assert {key[1] for key, value in before.items() if after.get(key) != value} <= {
        each.credential.id for each in strangers
    }
    assert not [key for key in after.keys() - before.keys() if after[key][0] in ("vault", "agent:scout")]
    record_property("tools and routes", len(crawler.seen))


@pytest.mark.postgres_when_long
def test_a_read_only_key_reads_everything_and_changes_nothing(served, upstream):
    ctx, ids = fill_vault(served)
    key = served.key("owner", ["vault", "agent:scout"], read_only=True)
    before = state(ctx)

    crawler = crawl_everything(served, upstream, key, ids)

    # The same crawl that finds nothing for a stranger.
    assert len(crawler.saw(MARKER)) > 35
    changed = {key for key, value in state(ctx).items() if before.get(key) != value} | (
        before.keys() - state(ctx).keys()
    )
    assert {table for table, _ in changed} <= {"credentials"}


@pytest.mark.postgres_when_long
def test_only_a_recall_that_names_the_agent_searches_its_memory(served):
    key = served.key()
    served.mcp(key, "/mcp/workspace").store(content="The spare key is hidden by a quokka", agent_id="scout")
    night.run(served.ctx)

    def crawled(**values):
        crawler = Crawler(served, key, QUERY)
        crawler.tools(**values)
        return crawler.saw(MARKER)

    assert crawled() == crawled(agent_id="other") == crawled(namespace="agent:scout") == set()
    assert crawled(agent_id="scout") == {"workspace_recall"}
