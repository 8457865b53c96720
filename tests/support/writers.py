"""What the fault suite's processes do. Each notes an operation before it begins, and again once it is acknowledged."""

import json
import os
import random
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

from remembrancer.errors import InvalidInput, NotFound, StorageError
from remembrancer.importing.importer import Options, import_path
from remembrancer.mcp.toolsets.catalogue import load_toolset
from remembrancer.nightly import night
from remembrancer.records.caller import Caller
from remembrancer.settings import load_settings
from remembrancer.upkeep.opening import open_context
from tests.support.direct import Tools

load_toolset("all")

NOTES_PER_IMPORT = 12
_OPERATIONS = {"save": 30, "repeat": 8, "replace": 20, "forget": 10, "erase": 1, "log": 8, "load": 4, "nightly": 2}


def read_history(folder):
    """Every operation, with its `result` or `refusal` if one came."""
    operations = {}
    for file in Path(folder).glob("*.log"):
        # A kill can cut the last line short.
        for line in file.read_text().split("\n")[:-1]:
            entry = json.loads(line)
            operations.setdefault(entry["name"], {}).update(entry)
    return list(operations.values())


class Writer:
    def __init__(self, home, settings, folder, number):
        self.random = random.Random(number)
        # Every new process finds that the clock has jumped, by up to a week either way.
        jump = timedelta(hours=self.random.uniform(-168, 168))
        self.ctx = open_context(load_settings(home, **settings), Caller(), lambda: datetime.now(UTC) + jump)
        self.tools = Tools(self.ctx)
        self.folder, self.number = Path(folder), number
        self.history = (self.folder / f"{number}.log").open("a", buffering=1)

    def run(self):
        self.ctx.embeddings.start()
        for step in count():
            [kind] = self.random.choices(list(_OPERATIONS), _OPERATIONS.values())
            name = f"w{self.number}x{step}"
            target, content = self._a_recent_memory() if kind in ("replace", "forget", "erase") else (None, None)
            self._note(name=name, kind=kind, target=target, target_content=content)
            try:
                self._note(name=name, result=getattr(self, kind)(name, target))
            except (InvalidInput, NotFound) as error:
                self._note(name=name, refusal=str(error))

    def save(self, name, target):
        return self.tools.call(self.random.choice(["remember", "memory_save", "store"]), content=f"Fact {name}")["id"]

    def repeat(self, name, target):
        return self.tools.remember(content=f"Said often, number {self.random.randrange(20)}", namespace="often")["id"]

    def replace(self, name, target):
        return self.tools.remember(content=f"Fact {name}", replaces=target)["id"]

    def forget(self, name, target):
        return self.tools.forget(id=target)["id"]

    def erase(self, name, target):
        return self.tools.forget(id=target, permanent=True)["id"]

    def log(self, name, target):
        lines = [{"role": "user", "content": f"My cousin {name}y{at} lives in Ghent."} for at in range(3)]
        return self.tools.log_conversation(messages=lines, conversation_id=name, namespace="chat")["message_ids"]

    def load(self, name, target):
        notes = self.folder / name
        notes.mkdir()
        for at in range(NOTES_PER_IMPORT):
            (notes / f"{at}.md").write_text(f"Note {name} number {at}")
        return import_path(self.ctx, notes, Options(namespace="notes")).run_id

    def nightly(self, name, target):
        return night.run(self.ctx).run_id

    def _a_recent_memory(self):
        # From so few that processes often race for the same memory.
        recent = self.tools.memory_recall(limit=4)["memories"] + self.tools.list_memories(limit=2)["data"]
        return self.random.choice([(each["id"], each["content"]) for each in recent] or [("mem_none", None)])

    def _note(self, **entry):
        self.history.write(json.dumps(entry) + "\n")


def write_until_killed(*arguments):
    Writer(*arguments).run()


def write_until_refused(home, settings, most_bytes):
    """Save under a limit on file size, which is how a full disk looks to a process. Returns the ids and the error."""
    import resource

    tools = Tools(open_context(load_settings(home, **settings), Caller()))
    resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, resource.RLIM_INFINITY))
    ids = []
    try:
        for number in range(5_000):
            ids.append(tools.remember(content=f"Fact {number} " + "with padding " * 300)["id"])
    except StorageError as error:
        return ids, str(error), len(tools.recall(query="fact 0", min_score=0)["hits"])
    return ids, None, 0


def call_without_privileges(home, settings, calls):
    """Each call's reply or error. Root would ignore the folder's permissions, so it steps down first."""
    loaded = load_settings(home, **settings)
    Tools(open_context(load_settings(Path(home).with_name("warm-up"), **settings), Caller())).recall(query="imports")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        os.setuid(65534)
    replies = []
    for tool, arguments in calls:
        try:
            replies.append(Tools(open_context(loaded, Caller())).text(tool, **arguments))
        except StorageError as error:
            replies.append(f"Error: {error}")
    return replies
