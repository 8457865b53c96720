"""Input far past each stated limit."""

import zipfile

import psutil

from remembrancer.errors import InvalidInput
from remembrancer.importing import limits
from remembrancer.records.caller import Caller
from remembrancer.records.items import Memory, Message, Moment, Page, Word
from remembrancer.settings import load_settings
from remembrancer.upkeep.opening import open_context
from tests.support.direct import Tools
from tests.support.exports import bring, write

_SPARE_BYTES = 60_000_000


def try_each(home, settings, folder):
    """For each case, the limit that it is past and what was said. Run it in a process of its own."""
    import resource

    ctx = open_context(load_settings(home, **settings), Caller())
    tools = Tools(ctx)
    tools.recall(query="Starts the threads and loads the patterns " + "x1" * 20)
    # Splitting this into words alone would take three times what is spare.
    huge, line = "ab " * 4_000_000, {"role": "user", "content": "ab " * 160_000}
    calls = [
        *((tool, {"content": huge}, "500,000") for tool in ("remember", "keep_moment", "memory_save", "store")),
        *((tool, {"query": huge}, "10,000") for tool in ("recall", "memory_search", "workspace_recall")),
        ("memory_update", {"id": "mem_0", "content": huge}, "500,000"),
        ("remember", {"content": "a", "tags": huge.replace(" ", ",")}, "100"),
        ("remember", {"content": "a", "project": huge}, "200"),
        ("remember", {"content": "a", "namespace": huge}, "64"),
        ("remember", {"content": "a", "valid_as_of": huge}, "not a date"),
        ("memory_save", {"content": "a", "metadata": {"a": huge}}, "16,000"),
        ("memory_save", {"content": "a", "metadata": '{"a":' * 300 + "1" + "}" * 300}, "32"),
        ("learn_word", {"term": "a", "definition": huge}, "10,000"),
        ("notebook", {"action": "write", "name": "a", "content": huge}, "20,000"),
        ("notebook", {"action": "write", "name": huge, "content": "a"}, "60"),
        ("log_conversation", {"messages": [line] * 1_000_000}, "1,000"),
        ("log_conversation", {"messages": [line] * 1_000}, "5,000,000"),
        ("log_conversation", {"messages": [{"role": "user", "content": "ab " * 1_600_000}]}, "500,000"),
    ]
    files = [
        (write(folder / "long.md", huge), f"{limits.NOTE_FILE_BYTES:,}"),
        (write(folder / "deep.json", '[{"mapping":' + "[" * 3_000_000), str(limits.NESTING_LEVELS)),
        (_overstated_zip(folder / "large.zip"), f"{limits.UNPACKED_BYTES:,}"),
    ]
    used = psutil.Process().memory_info().data
    resource.setrlimit(resource.RLIMIT_DATA, (used + _SPARE_BYTES, resource.RLIM_INFINITY))

    said = {path.name: (limit, _said(bring, ctx, path)) for path, limit in files}
    for number, (tool, arguments, limit) in enumerate(calls):
        said[f"{number}: {tool}"] = limit, _said(tools.text, tool, **arguments)
    with ctx.read() as tx:
        return said, sum(tx[each].count() for each in (Memory, Message, Moment, Page, Word))


def _said(function, /, *arguments, **keywords):
    try:
        return str(function(*arguments, **keywords))[:500]
    except (InvalidInput, MemoryError) as error:
        return repr(error)[:500]


def _overstated_zip(path):
    with zipfile.ZipFile(path, "w") as bundle:
        bundle.writestr("conversations.json", "[]")
        bundle.infolist()[0].file_size = limits.UNPACKED_BYTES + 1
    return path
