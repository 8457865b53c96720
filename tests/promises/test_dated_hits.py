"""Every hit on every surface says when it is from, and every surface can say that nothing is relevant.

How often silence is right is measured in tests/recall and in the benchmarks.
"""

import json

import pytest

from tests.support.chatting import Person
from tests.support.crawl import Crawler

SEARCHES = {"recall", "memory_search", "workspace_recall", "GET /api/search", "POST /v1/chat/completions"}
SEARCHES |= {"POST /v1/messages", "POST /v1/responses", "GET /admin/memories", "GET /admin/insights", "command", "hook"}


def answers(served, upstream, key, query):
    crawler = Crawler(served, key, query, upstream)
    crawler.tools()
    crawler.routes()
    event = {"hook_event_name": "UserPromptSubmit", "session_id": query, "cwd": "/", "prompt": query}
    printed = {"command": served.home.run("recall", query), "hook": served.home.run("hook", input=json.dumps(event))}
    return {name: crawler.seen[name] for name in SEARCHES} | {name: done.stdout for name, done in printed.items()}


@pytest.mark.postgres_when_long
def test_every_search_dates_its_hits_and_can_stay_silent(served, upstream):
    person = Person(served, "local")
    tools = served.mcp(person.key)
    tools.remember(content="My dentist is Dr Okoro", valid_as_of="2019-04-17")
    tools.remember(content="The tomatoes need staking by midsummer")

    for name, text in answers(served, upstream, person.key, "Who is my dentist?").items():
        assert "Okoro" in text and "2019" in text, name
    for name, text in answers(served, upstream, person.key, "What is the boiling point of mercury?").items():
        # The insights page also lists earlier injections.
        assert "tomatoes" not in text and ("Okoro" not in text or name == "GET /admin/insights"), name


def test_moments_excerpts_and_the_briefing_are_dated_too(home, companion):
    home.clock.set("2019-04-17T12:00Z")
    companion.remember(content="The ferry leaves at six")
    companion.keep_moment(content="We met on the ferry")
    companion.log_conversation(messages=[{"role": "user", "content": "I missed the ferry"}])
    home.clock.set("2026-01-01T12:00Z")

    found, briefing = companion.recall(query="ferry"), companion.wake_up()

    entries = found["hits"] + found["excerpts"] + briefing["core"] + briefing["precious"]
    assert ["2019-04-17" in json.dumps(entry) for entry in entries] == [True] * 5
