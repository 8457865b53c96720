"""From a client's event to what the hook prints, whether a server answers it or the hook's own process does.

The engine is imported late, so that the model can load meanwhile.
"""

from __future__ import annotations

import json
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from remembrancer.coding import dialects, notices, options
from remembrancer.coding.dialects import Step
from remembrancer.coding.options import Options
from remembrancer.errors import RemembrancerError
from remembrancer.records.base import digest

if TYPE_CHECKING:
    from remembrancer.context import Context
    from remembrancer.memory.conversations.coding_events import Event

# For standard output, and for standard error.
Printed = tuple[str, str]

_EMBEDDING_SECONDS = 2.0


def answer_in_server(ctx: Context | None, request: dict[str, Any]) -> Printed | None:
    """A server with no store, which only relays to another machine, leaves other hooks to someone else."""
    if ctx is None and not any(each.startswith("--url") for each in request["arguments"]):
        return None
    return _Hook(request).answer(lambda chosen, step: ctx or _open(chosen, step))


def answer_alone(request: dict[str, Any], seconds: float) -> Printed:
    """The caller must then exit at once, since the work may still be stuck in its thread."""
    hook, printed, replied_in = _Hook(request), [], []

    def open_context(chosen: Options, step: Step) -> Context:
        ctx = _open(chosen, step)
        if step == "reply":
            replied_in.append(ctx)
        return ctx

    def work() -> None:
        printed.append(hook.answer(open_context))
        for ctx in replied_in:
            _embed_backlog(ctx)

    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    thread.join(seconds)
    return printed[0] if printed else hook.failure("it took too long. Run `remembrancer doctor`.")


class _Hook:
    def __init__(self, request: dict[str, Any]) -> None:
        self._request = request
        self._payload: dialects.Payload = {}
        self._dialect = dialects.CLAUDE_CODE
        self._is_read = False

    def answer(self, open_context: Callable[[Options, Step], Context]) -> Printed:
        try:
            return self._answer(open_context)
        except RemembrancerError as error:
            return self.failure(str(error))
        except Exception as error:
            # Its message may quote the prompt.
            return self.failure(f"{type(error).__name__}. Run `remembrancer doctor`.")

    def failure(self, problem: str) -> Printed:
        notice = f"Remembrancer's hook cannot work: {problem}"
        session = self._payload.get(self._dialect.session_field)
        tells = self._is_read and self._dialect.can_tell(self._payload)
        tells = tells and notices.is_first_time(self._request["home"], session, problem)
        return self._printed("", notice if tells else ""), notice + "\n"

    def _answer(self, open_context: Callable[[Options, Step], Context]) -> Printed:
        try:
            self._payload = dialects.read_payload(self._request["input"])
        except RemembrancerError:
            if options.parse(self._request["arguments"]).help:
                return options.usage(), ""
            raise
        self._dialect, self._is_read = dialects.dialect_of(self._payload), True
        chosen = options.parse(self._request["arguments"])
        # Cursor also runs the hooks that it finds in Claude Code's settings, and has its own once it is connected.
        if self._dialect is dialects.CURSOR and chosen.client not in (None, "cursor"):
            return "", ""
        self._dialect = dialects.DIALECTS.get(chosen.client or "", self._dialect)
        if (step := self._dialect.step(self._payload)) is None:
            return "", ""
        if chosen.url:
            from remembrancer.coding.remote import Remote
            from remembrancer.settings import load_settings

            home = Path(self._request["home"] or load_settings().home)
            remote = Remote(home, self._dialect.client, chosen.url)
            return self._printed(remote.answer(self._event(step, chosen, home))), ""
        ctx = open_context(chosen, step)

        from remembrancer.memory import projects
        from remembrancer.memory.conversations import coding_sessions

        event = self._event(step, chosen, ctx.settings.home)
        event = replace(event, place=event.place and projects.described(ctx, event.place))
        return self._printed(coding_sessions.answer(ctx, event)), ""

    def _event(self, step: Step, chosen: Options, home: Path) -> Event:
        from remembrancer.coding.transcripts import typed_meanwhile
        from remembrancer.memory import capture
        from remembrancer.memory.conversations.coding_events import Event
        from remembrancer.memory.repositories import place_of

        dialect, payload = self._dialect, self._payload
        is_claude = dialect is dialects.CLAUDE_CODE
        # Claude Code's `cwd` follows the assistant's own `cd`.
        working = dialect.folder(payload)
        folder = (is_claude and self._request["project_folder"]) or working
        text, session = dialect.said(payload, step), dialect.session(payload)
        transcript = dialects.text_of(payload, "transcript_path") if is_claude and step == "reply" else ""
        # Cursor may run two of our hooks for one event.
        generation = payload.get("generation_id") if step != "start" else None
        return Event(
            id=digest(session, generation, step, text) if generation else self._request["id"],
            step=step,
            conversation_id=session,
            text=text,
            asides=typed_meanwhile(transcript) if transcript else (),
            place=place_of(Path(folder)) if folder else None,
            project=chosen.project,
            namespace=chosen.namespace,
            is_logged=all(capture.is_on(home, Path(each)) for each in {folder, working} if each),
            keeps_additions=dialect.keeps_additions,
        )

    def _printed(self, context: str, notice: str = "") -> str:
        output = self._dialect.output(self._payload, context, notice)
        return json.dumps(output) + "\n" if output else ""


def _open(chosen: Options, step: Step) -> Context:
    from remembrancer.records.caller import Caller
    from remembrancer.settings import load_settings
    from remembrancer.upkeep.opening import open_context

    settings = load_settings(chosen.home, **({"cache": chosen.cache} if chosen.cache else {}))
    ctx = open_context(settings, Caller(), download=False)
    if step != "start":
        ctx.embeddings.start()
    return ctx


def _embed_backlog(ctx: Context) -> None:
    """While the person reads the reply, so that the next prompt need not wait for it."""
    from remembrancer.upkeep import health

    with suppress(RemembrancerError):
        ctx.embeddings.model()
        deadline = time.monotonic() + _EMBEDDING_SECONDS
        health.embed_backlog(ctx, lambda: time.monotonic() > deadline)
