"""What a coding client is told unasked, and what it is spared."""

import inspect
import json
import textwrap
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from remembrancer.memory import editing, moments
from remembrancer.memory.conversations import discretion, injections
from remembrancer.nightly import night
from remembrancer.recall.search import Hit
from remembrancer.records.items import Memory
from remembrancer.storage.conditions import allowed
from remembrancer.text.error_lines import error_line
from tests.hooks.coding import FACT, QUESTION, TOKEN, Session, git, payload, repository, run_traced
from tests.support.filling import remember

FOLDER = "/code/orchard"
DIAGNOSIS = "The user was diagnosed with bipolar disorder in March and takes lithium."
AFFAIR = "The user's partner Daniel had an affair."
REDIS = "We have decided that the session cache uses Redis rather than memcached."
REVERSAL = "Change of plan: the session cache now uses memcached, not Redis."
CACHE_TASK = "add expiry to the session cache"


def added(ctx, prompt, client="claude-code"):
    session = Session(ctx, FOLDER, client)
    block = session.prompt(prompt)
    assert not session.complaint
    return block


def test_private_life_comes_only_when_the_prompt_asks_for_it(ctx):
    editing.pin(ctx, remember(ctx, DIAGNOSIS, importance=1.0).id, 0, "")
    remember(ctx, AFFAIR, project="orchard")
    remember(ctx, "The user's blood test results came back abnormal.")
    moments.keep(ctx, "Daniel and I cried together after the therapy session.")
    remember(ctx, "Keep answers short and skip the apologies.")
    remember(ctx, "The user prefers pytest to unittest.")
    remember(ctx, FACT, project="orchard")
    told = Session(ctx, FOLDER).start()
    assert all(part in told for part in ("answers short", "pytest", "5544"))
    for prompt in ("why is this test failing?", "Daniel reviewed the session code, fix it", "add a diagnosis column"):
        told += added(ctx, prompt, "codex")
    assert not any(word in told for word in ("lithium", "affair", "blood", "cried"))
    assert "lithium" in added(ctx, "What medication did I tell you I take?")


def test_a_question_about_the_machine_in_the_first_person_brings_no_private_life(ctx):
    for fact in ("The user is interviewing at Stripe and has not told their manager.", "The user is nineteen."):
        remember(ctx, fact)
    assert not any(added(ctx, each) for each in ("which branch am I on", "am I mid-bisect", "what's my umask here?"))


def test_without_the_judges_everything_counts_as_private(sqlite_home, tmp_path):
    remember(sqlite_home.context(), FACT, project="orchard")
    for step in ("prompt", "start"):
        event = json.dumps(payload("claude-code", step, FOLDER, step, QUESTION))
        assert sqlite_home.run("hook", input=event, cache=tmp_path / "empty").stdout == ""


def test_a_start_with_no_server_loads_the_model_only_for_what_is_not_judged(sqlite_home):
    remember(sqlite_home.context(), FACT, project="orchard")
    for needs_model in (True, False):
        printed, loaded = run_traced(sqlite_home, json.dumps(payload("codex", "start", FOLDER, "s")))
        assert "5544" in printed and ("onnxruntime" in loaded) == needs_model


def test_the_store_and_the_code_agree_on_what_is_allowed(ctx):
    memory = remember(ctx, FACT)
    chances = st.sampled_from([0, 0.09, 0.1, 0.29, 0.3, 0.5, 1])

    @given(st.sampled_from(["tech", "work", "health", None]), chances, chances, st.booleans())
    def check(topic, private, sensitive, judged):
        changed = replace(memory, topic=topic, private=private, sensitive=sensitive, judged=judged)
        with ctx.write() as tx:
            tx[Memory].put(changed)
            for each in (discretion.ANYWHERE, discretion.IN_THE_PROJECT):
                assert tx[Memory].count(allowed(each)) == discretion.admits(each, changed)

    check()


def test_private_talk_is_not_quoted_from_the_last_session(served):
    last = Session(served, FOLDER, "codex")
    last.prompt("My biopsy came back positive and I start chemo on Monday. Add retries to the webhook sender.")
    last.reply("I'm so sorry about your diagnosis. The webhook sender now retries five times.")
    last.prompt("How do I tell my wife that I lost our savings?")
    last.reply("Pick a quiet evening, and bring a written plan with the numbers.")
    last.prompt("which city do I live in?")
    last.reply("Leeds.")
    briefing = Session(served, FOLDER).start()
    assert "Add retries" in briefing and "retries five times" in briefing
    assert not any(word in briefing for word in ("biopsy", "diagnosis", "wife", "evening", "Leeds"))


def test_a_decision_lasts_through_the_pass_until_it_is_reversed(home, ctx):
    ctx.embeddings.model()
    Session(ctx, FOLDER).prompt(REDIS)
    assert REDIS in added(ctx, CACHE_TASK, "codex")
    night.run(ctx)
    assert REDIS in added(ctx, CACHE_TASK) and REDIS in Session(ctx, FOLDER).start().split("last session")[0]
    home.clock.advance(days=1)
    Session(ctx, FOLDER).prompt(REVERSAL)
    for _ in ("before the pass", "after it"):
        for block in (added(ctx, CACHE_TASK), Session(ctx, FOLDER).start()):
            assert REVERSAL in block and REDIS not in block
        night.run(ctx)


def test_a_choice_that_reads_like_an_instruction_outlasts_the_pass_too(served):
    choice = "Let's go with Redis rather than memcached"
    Session(served, FOLDER).prompt(choice)
    night.run(served)
    assert choice in added(served, "set up memcached for the cache")
    Session(served, FOLDER).prompt("Change of plan: we now use memcached rather than Redis.")
    night.run(served)
    block = added(served, "start Redis in the compose file")
    assert "Change of plan" in block and choice not in block


def test_a_root_cause_that_the_assistant_explained_is_found_again(sqlite_home, served):
    session = Session(served, FOLDER)
    session.prompt("the checkout test is flaky, find out why")
    session.reply("The root cause is that the Stripe fixture leaks state between workers.")
    night.run(served)
    for prompt in ("why was the checkout test flaky?", "the checkout test is flaky again"):
        assert "the assistant said] The root cause" in added(served, prompt, "codex")
    assert added(served, "fix the typo in the README") == ""
    [hit, *_] = sqlite_home.client("workspace", served).call("recall", query="what leaked state between workers?")
    assert "Stripe fixture" in hit["content"] and hit["said_by"] == "assistant"


def test_a_briefing_goes_by_need_and_not_by_date(served):
    remember(served, "Never run migrations against production by hand.", project="orchard")
    for number in range(12):
        remember(served, f"Yesterday build {number + 100} was slow because a runner restarted.", project="orchard")
    assert "Never run migrations" in Session(served, FOLDER).start().splitlines()[2]


def test_commits_and_documents_come_only_as_answers_and_say_where_they_are(sqlite_home, served, tmp_path):
    folder = repository(tmp_path / "orchard")
    for message in ("Fix typo", "Fix typo in README", "Raise the webhook timeout to 30 seconds for slow partners"):
        git(folder, "commit", "--allow-empty", "-m", message)
    sqlite_home.run("import", folder)
    (notes := tmp_path / "notes").mkdir()
    (notes / "memory.md").write_text("The thumbnail service keeps its cache in /var/thumbs for nine days.")
    (notes / "own").mkdir()
    (notes / "own" / "MEMORY.md").write_text("Always run the linter before committing.")
    workspace = sqlite_home.client("workspace", served)
    workspace.call("ingest", path=str(notes), project="orchard")

    briefing = Session(served, folder).start()
    assert "linter" in briefing and not any(word in briefing for word in ("typo", "webhook", "thumbnail"))
    assert Session(served, folder).prompt("fix the typo in the README") == ""
    assert " by Ines] Raise" in Session(served, folder).prompt("Why did we raise the webhook timeout?")
    assert "memory.md]" in Session(served, folder).prompt("Where does the thumbnail service keep its cache?")
    [commit, *_] = workspace.call("recall", query="webhook timeout")
    assert (len(commit["commit"]), commit["author"]) == (12, "Ines")
    assert workspace.call("recall", query="thumbnail cache")[0]["path"].endswith("memory.md")


def test_an_error_line_in_a_long_paste_finds_its_memory(served):
    error = "QueuePool limit of size 5 overflow 10 reached"
    remember(served, f'"{error}" means that a streaming response left its session open.', project="orchard")
    frames = "".join(f'  File "app/step{number}.py", line {number}, in run\n    go()\n' for number in range(60))
    prompt = f"Prod is down\n```\n{frames}sqlalchemy.exc.TimeoutError: {error}, timeout 30.00\n```\nAny idea?"
    assert "streaming response" in added(served, prompt)


@pytest.mark.parametrize(
    ("prompt", "line"),
    [
        ("see\n```\nerror[E0382]: borrow of moved value\n --> a.rs:2\n```", "error[E0382]: borrow of moved value"),
        ("看看\n```\n$ make\nSegmentation fault\n```", "Segmentation fault"),
        ("```\n```", ""),
        ("catch the ValueError", ""),
    ],
)
def test_the_error_line_of_a_paste(prompt, line):
    assert error_line(prompt) == line


def test_a_stored_credential_is_never_offered_even_in_part(served):
    leaky = replace(remember(served, FACT), content=f"Deploy with {TOKEN} tonight")
    hits = [Hit(leaky, (0, stop), 1, {}) for stop in (30, len(leaky.content))]
    assert injections.offer(hits, served.zone()).outcome == "empty"


def test_a_prompt_gets_the_decision_on_its_matter_whether_or_not_it_names_the_tool(served):
    charts, jobs = "We went with ECharts, Chart.js choked on our data.", "Use Sidekiq, we dropped Delayed Job."
    for decision in (charts, jobs):
        remember(served, decision, project="orchard")
    for prompt, wanted, other in [
        ("plot the signups per week on the dashboard", charts, jobs),
        ("send the receipt later so the request returns at once", jobs, charts),
        ("sidekiq won't start", jobs, charts),
    ]:
        block = added(served, prompt)
        assert wanted in block and other not in block
    assert added(served, "rename tmp to total") == ""


def test_neither_pasted_code_nor_other_requests_hide_the_decision_that_a_prompt_touches(served):
    remember(served, charts := "We went with ECharts, Chart.js choked on our data.", project="orchard")
    request = "Plot the signups per week on the dashboard."
    code = f"\n```python\n{inspect.getsource(textwrap.dedent)}```"
    assert charts in added(served, request + code)
    assert charts in added(
        served, f"Rename tmp to total in the invoice loop. {request} Then fix the typo in the README."
    )
    assert added(served, "Rename tmp to total." + code) == ""
