"""Each way into one store, with the operations that it has. An operation takes a text or an id, or ignores it."""

import json
import re
import subprocess
import sys
from collections.abc import Callable

import remembrancer
from remembrancer.connect.launch import Launch
from remembrancer.memory.conversations.message_log import Line
from tests.support.clients import Client
from tests.support.home import Home
from tests.support.serving import Served

Operations = dict[str, Callable[[str], object]]


def python(home: Home) -> Operations:
    memory = home.cleanup.enter_context(remembrancer.open(home.path, **home.settings))
    return {
        "recall": memory.recall,
        "save": memory.remember,
        "list": lambda _: memory.memories(),
        "log": lambda text: memory.log([Line("user", text)]),
        "prompt": memory.choose,
        "forget": memory.forget,
        "erase": lambda item_id: memory.forget(item_id, permanent=True),
    }


def tools(client: Client) -> Operations:
    return {
        "recall": lambda text: client.text("recall", query=text),
        "save": lambda text: client.text("remember", content=text),
        "list": lambda _: client.text("list_memories"),
        "briefing": lambda _: client.text("wake_up"),
        "diary": lambda _: client.text("read_diary"),
        "counts": lambda _: client.text("stats"),
        "log": lambda text: client.text("log_conversation", messages=[{"role": "user", "content": text}]),
        "forget": lambda item_id: client.text("forget", id=item_id),
        "erase": lambda item_id: client.text("forget", id=item_id, permanent=True),
    }


def stdio(home: Home) -> Operations:
    return tools(home.server("--tools", "all"))


def http(served: Served) -> Operations:
    return tools(served.mcp(served.key(), "/mcp/all"))


def rest(served: Served) -> Operations:
    client = served.http(served.key())

    def ask(method: str, path: str, **options: object) -> object:
        return client.request(method, f"/api{path}", **options).raise_for_status()

    return {
        "recall": lambda text: ask("GET", "/search", params={"q": text}),
        "save": lambda text: ask("POST", "/memories", json={"content": text}),
        "list": lambda _: ask("GET", "/memories"),
        "diary": lambda _: ask("GET", "/diary"),
        "counts": lambda _: ask("GET", "/insights"),
        "forget": lambda item_id: ask("POST", f"/items/{item_id}/archive"),
        "erase": lambda item_id: ask("DELETE", f"/items/{item_id}"),
    }


def page(served: Served) -> Operations:
    browser = served.http()
    browser.follow_redirects = True
    browser.get(served.link)
    [token, *_] = re.findall(r'name="form_token" value="(\w+)"', browser.get("/admin/settings").text)

    def show(path: str, **query: str) -> object:
        return browser.get(f"/admin{path}", params=query).raise_for_status()

    def submit(path: str, **fields: str) -> object:
        """Up to the page that follows."""
        return browser.post(f"/admin{path}", data=fields | {"form_token": token}).raise_for_status()

    return {
        "recall": lambda text: show("/memories", q=text),
        "save": lambda text: submit("/memories", content=text),
        "list": lambda _: show("/memories"),
        "briefing": lambda _: show(""),
        "diary": lambda _: show("/diary"),
        "counts": lambda _: show("/insights"),
        "forget": lambda item_id: submit(f"/items/{item_id}/archive"),
        "erase": lambda item_id: submit(f"/items/{item_id}/erase"),
    }


def command(home: Home) -> Operations:
    return {
        "recall": lambda text: home.run("recall", text),
        "save": lambda text: home.run("remember", text),
        "list": lambda _: home.run("list"),
        "briefing": lambda _: home.run("profile"),
        "diary": lambda _: home.run("diary"),
        "counts": lambda _: home.run("stats"),
        "forget": lambda item_id: home.run("forget", item_id),
        "erase": lambda item_id: home.run("forget", item_id, "--permanent"),
    }


def hook(home: Home) -> Operations:
    folder = home.path.with_name("orchard")
    (folder / ".git").mkdir(parents=True, exist_ok=True)
    line = Launch(home.path, home.context().settings.cache, client="claude-code").hook

    def event(name: str, **fields: str) -> None:
        sent = json.dumps({"hook_event_name": name, "session_id": "session", "cwd": str(folder), **fields})
        done = subprocess.run(line, input=sent, env=home.environment(), capture_output=True, encoding="utf-8")
        if done.returncode or done.stderr:
            sys.exit(done.stderr)

    return {
        "briefing": lambda _: event("SessionStart", source="startup"),
        "prompt": lambda text: event("UserPromptSubmit", prompt=text),
        "log": lambda text: event("Stop", last_assistant_message=text),
    }
