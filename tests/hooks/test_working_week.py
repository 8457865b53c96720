"""What comes back, and what does not, as work on a project goes on."""

import pytest

from remembrancer.nightly import night
from remembrancer.records.items import Memory
from tests.hooks.coding import Session
from tests.support.filling import remember

FOLDER = "/code/orchard"


@pytest.fixture
def talk(sqlite_home, served):
    def turns(*pairs):
        session = Session(served, FOLDER)
        for prompt, reply in pairs:
            session.prompt(prompt)
            session.reply(reply)
            sqlite_home.clock.advance(hours=1)

    return turns


def briefed(ctx):
    return Session(ctx, FOLDER).start().split("The last session")[0]


def test_a_reply_yields_to_a_later_decision(served, talk):
    talk(("Set the keep-alive timeout to 75 seconds.", "timeout_keep_alive now defaults to 75."))
    talk(("Change of plan: the keep-alive timeout is now 130 seconds.", "timeout_keep_alive now defaults to 130."))
    session = Session(served, FOLDER)
    told = session.prompt("Is the keep-alive timeout still 75 seconds?")
    told += session.prompt("What keep-alive timeout did we set?")
    assert "130" in told and "to 75" not in told


def test_asking_about_earlier_work_brings_the_reply_of_that_time(served, talk):
    error = "sqlite3.OperationalError: database is locked"
    talk(
        (f"The backup test fails on CI with '{error}'. Find out why.", "The stats fixture leaves a cursor open."),
        ("Begin adding pagination to the admin page", "The API takes an offset. Still to do: the Next button."),
    )
    for prompt, wanted in (
        ("Why did the backup test fail again?", "stats fixture"),
        (f"CI is red:\n```\nE   {error}\n```", "stats fixture"),
        ("Where did we get to with the pagination?", "Next button"),
    ):
        assert wanted in Session(served, FOLDER).prompt(prompt)


def test_a_terse_reversal_keeps_its_context_and_displaces_the_decision(served, talk):
    talk(("Let's use Redis for the rate limiter counters, because we run three workers.", "Done."))
    night.run(served)
    talk(
        ("Add a burst allowance to the rate limiter", "Added a burst of 20, kept in the same Redis hash."),
        ("Scrap that, use Valkey", "Switched the rate limiter's counters from Redis to Valkey."),
    )
    night.run(served)
    with served.read() as tx:
        assert any("Redis hash.” → “Scrap that" in each.content for each in tx[Memory].find())
    for block in (briefed(served), Session(served, FOLDER).prompt("Write a compose service for the rate limiter")):
        assert "Valkey" in block and "Let's use Redis" not in block


def test_a_taste_goes_to_every_project_but_another_projects_rule_does_not(served):
    remember(served, "I prefer pytest over unittest, with plain functions rather than test classes")
    remember(served, "In the Acme repo, always rebase before merging")
    remember(served, "The staging database of this service listens on port 5544")
    told = briefed(served) + Session(served, FOLDER).prompt("rebase this before merging")
    assert "pytest" in told and "Acme" not in told and "5544" not in told


def test_what_may_have_been_a_task_does_not_lead_the_briefing(served, talk):
    talk(
        ("We're going with Memcached for the rate limiter here, the ops team already runs it.", "Done."),
        ("Start moving the TLS options into their own dataclass", "I added TlsOptions."),
    )
    night.run(served)
    assert "Memcached" in briefed(served).splitlines()[2]
