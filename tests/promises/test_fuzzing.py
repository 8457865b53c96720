"""Whatever our parsers are fed, they give a result or a clear error. They never crash."""

import copy
import json
from contextlib import suppress
from datetime import UTC, datetime
from itertools import count
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from remembrancer.connect import jsonc
from remembrancer.errors import Forbidden, InvalidInput, NotFound
from remembrancer.importing import notes
from remembrancer.mcp.toolset import Call
from remembrancer.mcp.toolsets.catalogue import load_toolset
from remembrancer.nightly import night
from remembrancer.text import dates, entities, quoting, secrets, spoken
from remembrancer.text.dates import times
from remembrancer.text.indexing import passages, terms
from remembrancer.upkeep import health
from remembrancer.web.gateway.replies import REPLIES
from tests.support import upstream
from tests.support.direct import Tools
from tests.support.exports import upload
from tests.support.home import NO_MODEL

FRAGMENTS = [
    *("", " ", "\n", "\r\n", "\0", "\ud800", "\ufeff", "-", "---\n", ":", ": ", ",", ".", '"', "'", "[", "]", "{", "}"),
    *("//", "/*", "*/", "```", "#", "[[", "]]", "%s", "?", "*", "&a", "!!", "0", "-1", "31", "9999", "1e999", "nan"),
    *("0001-01-01", "2024-02-30", "9998-12-31T23:59-23:59", "1000-01-01", "2026-W53", "2024/13/01", "T", "Z", "+14:00"),
    *(
        "last ",
        "next ",
        "May ",
        " ago",
        " years",
        "I ",
        "my ",
        "上",
        "下",
        "周",
        "月",
        "年",
        "十",
        "前",
        "我",
        "İ",
        "🦊",
    ),
    *("password is ", "sk-", "tags", "agent:", "mem_", "Ada: ", "true", "null"),
]
texts = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=10).map("".join)
numbers = st.integers() | st.floats() | st.sampled_from([0, 1, -1, 2**63, 10**30, 1e18, -1e12, 253402300800])
values = st.recursive(
    st.none() | st.booleans() | numbers | texts | st.sampled_from(FRAGMENTS),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=5,
)

WHEN = "2024-05-03T09:00:00Z"
_SAID = {
    "author": {"role": "user"},
    "create_time": 1714726800,
    "content": {"content_type": "text", "parts": ["I sail"]},
}
_RECORD = {"id": "mem_1", "content": "I sail", "namespace": "a", "type": "fact", "tags": ["a"], "created_at": WHEN}
EXPORTS = [
    [
        {
            "id": "c",
            "title": "t",
            "current_node": "a",
            "mapping": {"a": {"id": "a", "parent": None, "children": [], "message": _SAID}},
        }
    ],
    [
        {
            "uuid": "c",
            "chat_messages": [
                {"uuid": "m", "sender": "human", "created_at": WHEN, "content": [{"type": "text", "text": "I sail"}]}
            ],
        }
    ],
    {
        "type": "user",
        "uuid": "u",
        "sessionId": "s",
        "cwd": "/a",
        "timestamp": WHEN,
        "message": {"role": "user", "content": "I sail"},
    },
    {
        "data": [
            _RECORD
            | {
                "status": "active",
                "pinned": False,
                "importance": 0.5,
                "fact_key": "k",
                "source_message_ids": [],
                "valid_as_of": WHEN,
                "superseded_by_id": None,
            }
        ],
        "paging": {},
    },
    {
        "items": [
            _RECORD
            | {
                "entities": ["Ada"],
                "occurred_at": WHEN,
                "deleted_at": None,
                "schema_version": "1",
                "metadata": {"a": 1},
            }
        ],
        "next_cursor": None,
    },
    [
        {
            "id": "a" * 32,
            "parent_id": "a" * 32,
            "content": "I sail",
            "memory_type": "episodic",
            "created_at": WHEN,
            "last_accessed": WHEN,
            "access_count": 1,
            "agent_id": "x",
            "tags": "a,b",
            "session_date": 739009,
        }
    ],
    {"type": "entity", "name": "Ada", "entityType": "person", "observations": ["Sails"]},
    {"results": [{"id": "a", "memory": "Sails", "created_at": WHEN, "metadata": {"a": 1}, "user_id": "u"}]},
    [{"content": "I sail", "tags": ["a"], "project": "p", "memory_type": "episodic"}],
]


@st.composite
def damaged(draw, documents):
    """One of the documents, with a value somewhere in it replaced or removed."""
    holder = [copy.deepcopy(draw(st.sampled_from(documents)))]
    parent, key = draw(st.sampled_from(places(holder)[1:]))
    if draw(st.integers(0, 5)):
        parent[key] = draw(values)
    else:
        del parent[key]
    return holder[0]


def places(node):
    keys = node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ()
    return [place for key in keys for place in [(node, key), *places(node[key])]]


@pytest.fixture
def fuzz(sized, record_property):
    def run(check, strategy, quick):
        tried = count()

        @settings(max_examples=sized(quick, quick * 20))
        @given(strategy)
        def each(value):
            next(tried)
            check(value)

        each()
        record_property("inputs", next(tried))

    return run


def test_text(fuzz):
    now = datetime(2026, 3, 9, tzinfo=UTC)

    def check(text):
        assert "".join(text[start:stop] for start, stop in passages.split_passages(text)) == text
        assert all(each.start < each.end for each in dates.find_periods(text, now))
        assert all(term.split() == [term] for term in terms.terms(text))
        assert secrets.find_secret(secrets.mask_secrets(text)) is None
        for parse in (entities.find_entities, spoken.typed, quoting.unquote, notes.markdown_note):
            parse(text)
        notes.markdown_note(f"---\ntags: {text}\n---\nA note")
        with suppress(InvalidInput):
            times.format_time(times.parse_until(text, ZoneInfo("Pacific/Kiritimati")))
        with suppress(ValueError):
            jsonc.parse(text)

    fuzz(check, texts, 500)


def test_tool_arguments(home, fuzz):
    ctx, tools = home.context(**NO_MODEL), load_toolset("all").tools
    Tools(ctx).store(content="The gate sticks")
    sound = {
        "content": "The gate sticks",
        "query": "gate",
        "term": "t",
        "definition": "d",
        "action": "write",
        "path": ".",
    }
    sound["messages"] = [{"role": "user", "content": "I sail", "name": "Ada", "created_at": WHEN}]
    parameters = [(tool, name) for tool in tools.values() for name in tool.input_schema["properties"]]

    def check(case):
        (tool, name), value, messages = case
        memory_id = Tools(ctx).remember(content="The gate sticks")["id"]
        known = sound | {"id": memory_id, "memory_id": memory_id, "messages": messages}
        arguments = {each: known[each] for each in tool.input_schema.get("required", ())} | {name: value}
        with suppress(InvalidInput, NotFound, Forbidden):
            reply = tool.run(Call(ctx, allowed_folders=[]), arguments)
            json.dumps(reply.structured, allow_nan=False, ensure_ascii=False).encode()

    fuzz(check, st.tuples(st.sampled_from(parameters), values, damaged([sound["messages"]])), 300)
    night.run(ctx)
    assert health.index_problems(ctx) == []


def test_imported_files(home, fuzz):
    ctx = home.context(**NO_MODEL)
    assert len({name for export in EXPORTS for name in upload(ctx, export, "a.json", dry_run=True).formats}) == len(
        EXPORTS
    )

    def check(case):
        export, cut = case
        with suppress(InvalidInput):
            upload(ctx, json.dumps(export).encode()[:cut], "a.json")

    fuzz(check, st.tuples(damaged(EXPORTS), st.sampled_from([None] * 9 + [-2, 60])), 250)
    night.run(ctx)
    assert health.index_problems(ctx) == []


def test_upstream_replies(fuzz):
    streams = [
        line for each in REPLIES for event in upstream.reply_events(each, "Hello") for line in event.splitlines()
    ]
    events = [json.loads(line[5:]) for line in streams if line.startswith(b"data: {")]

    def check(document):
        for new_reply in REPLIES.values():
            whole, streamed = new_reply(), new_reply()
            whole.read_body(json.dumps(document).encode())
            for event in (document, *events):
                streamed.read_event(b"data: " + json.dumps(event).encode())
            assert isinstance(whole.text, str | None) and isinstance(streamed.text, str | None)

    fuzz(check, damaged([*events, *(upstream.whole_reply(each, "Hello") for each in REPLIES)]), 300)
