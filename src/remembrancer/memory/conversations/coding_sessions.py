"""Memory for a coding assistant whose client reports each start, prompt and reply."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property

from remembrancer.context import Context
from remembrancer.errors import ModelError
from remembrancer.memory import checks, projects
from remembrancer.memory.conversations import coding_briefing, coding_offers, injections, last_session, message_log
from remembrancer.memory.conversations.coding_events import Aside, Event
from remembrancer.memory.conversations.injections import Offer
from remembrancer.memory.conversations.message_log import Line
from remembrancer.models.judging.judges import Judges
from remembrancer.records.base import digest, new_id
from remembrancer.records.filters import Filter
from remembrancer.records.items import Message
from remembrancer.records.turns import Surface, Turn
from remembrancer.storage.queries import log_queries, session_queries, turn_queries
from remembrancer.storage.transaction import Transaction
from remembrancer.text.secrets import mask_secrets
from remembrancer.text.spoken import MEMORY_TAG, typed, without_app_text, without_code

_MODEL_PATIENCE_SECONDS = 4.0
_RECENT_LINES = 20


def answer(ctx: Context, event: Event) -> str:
    """Log what was said, and give what should be added for the model."""
    session = _session_of(ctx, event)
    if event.step == "start":
        return session.brief()
    if event.step == "prompt":
        return session.prompted(event.text, event.id)
    session.replied(event.text, event.asides, event.id)
    return ""


def log_late(ctx: Context, event: Event, happened_at: datetime) -> None:
    """Log an event that had to wait, under the time when it happened. It is too late to add anything."""
    session = _session_of(ctx, event).as_of(happened_at)
    if event.step == "prompt":
        session.log_prompt(event.text, Offer("unavailable"), event.id)
    elif event.step == "reply":
        session.replied(event.text, event.asides, event.id)


def briefing_for(ctx: Context, namespace: str | None = None, project: str = "") -> Offer:
    """What a session that began now would be told. Nothing is recorded."""
    ctx = ctx.acting_as(replace(ctx.caller, preferred_namespace=ctx.caller.namespace(namespace)))
    project = checks.label("project", project)
    return CodingSession(ctx, new_id("preview"), project and projects.named(ctx, project)).briefing()


def _session_of(ctx: Context, event: Event) -> "CodingSession":
    ctx = ctx.acting_as(replace(ctx.caller, preferred_namespace=event.namespace))
    ctx.caller.namespace()
    if event.project is not None:
        project = projects.named(ctx, event.project)
    else:
        project = projects.worked_in(ctx, event.place) if event.place else ""
    return CodingSession(ctx, event.conversation_id, project, event.is_logged, event.keeps_additions)


@dataclass(frozen=True)
class CodingSession:
    ctx: Context
    conversation_id: str
    # Empty outside any project.
    project: str = ""
    is_logged: bool = True
    keeps_additions: bool = True

    def as_of(self, moment: datetime) -> "CodingSession":
        """With its clock set back, but never to before the last line, since the delay is known only roughly."""
        with self.ctx.read() as tx:
            if last := session_queries.last_line_at(tx, **self._here):
                moment = max(moment, last + timedelta(microseconds=1))
        return replace(self, ctx=replace(self.ctx, now=lambda: moment))

    def brief(self) -> str:
        """From here on, nothing counts as given before."""
        made = self.briefing()
        with self.ctx.write() as tx:
            injections.keep(tx, self._turn("briefing", made))
        return made.block

    def briefing(self) -> Offer:
        """Memories, then the last session."""
        judges = self._judges_for_briefing()
        hits = coding_briefing.choose(self.ctx, self._in_project, judges)
        remark = f'Memories of this project are saved under the project "{self.project}".' if self.project else ""
        made = injections.offer(hits, self.ctx.zone(), remark)
        before = last_session.account(self.ctx, self._in_project, self.conversation_id, judges)
        given = made.given + before.given
        if not given and "/" in self.project:
            # The model would guess the folder's name, which is another project's.
            return Offer("empty", f"<{MEMORY_TAG}>\n{injections.as_data(remark)}\n</{MEMORY_TAG}>")
        return Offer("injected" if given else "empty", "\n".join(filter(None, (made.block, before.block))), given)

    def prompted(self, prompt: str, event_id: str = "") -> str:
        """Log the prompt, and give what bears on it and is not yet in the model's view."""
        # Clients send their own notices as prompts too.
        if not without_app_text(prompt):
            return ""
        made = Offer("unavailable")
        try:
            made = self._to_offer(prompt, event_id)
        finally:
            self.log_prompt(prompt, made, event_id)
        return made.block

    def log_prompt(self, prompt: str, made: Offer, event_id: str = "") -> None:
        turn = self._turn("hook", made, event_id)
        text = typed(mask_secrets(prompt)) if self.is_logged else ""
        with self.ctx.write() as tx:
            if earlier := tx[Turn].get(turn.id):
                # The first answer never arrived, so its items were not seen.
                turn = replace(earlier, outcome=turn.outcome, given=turn.given)
            else:
                turn = replace(turn, prompt_id=injections.log_line(self.ctx, tx, turn, "user", text))
            injections.keep(tx, turn)
        injections.after_logging(self.ctx)

    def replied(self, reply: str, asides: Sequence[Aside] = (), event_id: str = "") -> None:
        if not self.is_logged:
            return
        text = without_code(mask_secrets(reply))
        with self.ctx.write() as tx:
            turns = session_queries.newest_turns(tx, injections.TURNS_IN_VIEW, **self._here)
            if any(event_id in turn.reply_ids for turn in turns):
                return
            turn = turn_queries.last(tx, **self._here) or self._turn("hook", Offer("skipped"))
            # Another hook can make the assistant go on, and then it stops a second time.
            earlier = [message.content for message in tx[Message].get_many(turn.reply_ids.values()).values()]
            logged = self._log_asides(tx, asides)
            if injections.as_logged(text) not in earlier and (
                reply_id := injections.log_line(self.ctx, tx, turn, "assistant", text)
            ):
                logged[event_id or new_id("reply")] = reply_id
            if logged:
                injections.keep(tx, replace(turn, reply_ids=turn.reply_ids | logged))
        injections.after_logging(self.ctx)

    def _judges_for_briefing(self) -> Judges | None:
        """With what waits for them judged. A hook that has no server loads them only if the briefing depends on it."""
        embeddings, here = self.ctx.embeddings, self._in_project
        with self.ctx.read() as tx:
            has_unjudged = session_queries.has_unjudged(tx, replace(here, projects=(*here.projects, "")))
            has_talk = any(session_queries.ends_of_last_session(tx, here, 1))
            are_needed = has_unjudged or has_talk or coding_briefing.may_hold_tastes(tx, here)
        if embeddings.judges.loaded or (are_needed and embeddings.judges_are_downloaded):
            deadline = time.monotonic() + _MODEL_PATIENCE_SECONDS
            with suppress(ModelError):
                embeddings.judges.get(_MODEL_PATIENCE_SECONDS)
                if has_unjudged:
                    # Which memories a new one outdates is found by their vectors.
                    embeddings.embed_small_backlog(self.ctx.caller.user, deadline)
            self.ctx.catch_up(self.ctx, deadline)
        return embeddings.judges.loaded

    def _to_offer(self, prompt: str, event_id: str) -> Offer:
        prompt, seen = without_app_text(prompt), set(self._seen(event_id))
        hits = coding_offers.choose(self.ctx, prompt, self._in_project, seen, _MODEL_PATIENCE_SECONDS)
        return injections.offer(hits, self.ctx.zone())

    def _log_asides(self, tx: Transaction, asides: Sequence[Aside]) -> dict[str, str]:
        if not asides:
            return {}
        namespace, conversation_id = self._here["namespace"], self._here["conversation_id"]
        # Some versions of the client report them as prompts too.
        recent = log_queries.logged_lines(tx, namespace, conversation_id, _RECENT_LINES)
        prompts = {line.line_digest for line in recent if not line.said_at}
        said = [(injections.as_logged(typed(mask_secrets(aside.text))), aside.said_at) for aside in asides]
        lines = [Line("user", text, created_at=at).checked() for text, at in said if text]
        lines = [line for line in lines if line.digest not in prompts]
        messages = message_log.append(self.ctx, tx, lines, conversation_id, namespace, self._label)
        return {message.id: message.id for message in messages}

    @cached_property
    def _spellings(self) -> tuple[str, ...]:
        return projects.spellings(self.ctx, self._label) if self.project else ()

    @cached_property
    def _label(self) -> str:
        return checks.label("project", self.project)

    @cached_property
    def _here(self) -> dict[str, str]:
        conversation_id = checks.label("session_id", self.conversation_id)
        return {"namespace": self.ctx.caller.namespace(), "conversation_id": conversation_id}

    @property
    def _in_project(self) -> Filter:
        return Filter(namespaces=(self.ctx.caller.namespace(),), projects=self._spellings)

    def _seen(self, event_id: str) -> list[str]:
        with self.ctx.read() as tx:
            turns = session_queries.newest_turns(tx, injections.TURNS_IN_VIEW, **self._here)
        seen: list[str] = []
        this_turn = self._turn_id(event_id)
        for turn in turns:
            seen += filter(None, (turn.prompt_id, *turn.reply_ids.values()))
            if turn.is_briefing:
                # Of a memory that it cut short, another part may be needed.
                return seen + [each["id"] for each in turn.given if each["span"][1] < coding_briefing.CHARACTERS_EACH]
            if self.keeps_additions and turn.id != this_turn:
                seen += [each["id"] for each in turn.given]
        return seen

    def _turn_id(self, event_id: str) -> str:
        return f"turn_{digest(*self._here.values(), event_id)}" if event_id else new_id("turn")

    def _turn(self, surface: Surface, made: Offer, event_id: str = "") -> Turn:
        return Turn(
            id=self._turn_id(event_id),
            namespace=self._here["namespace"],
            conversation_id=self._here["conversation_id"],
            created_at=self.ctx.now(),
            surface=surface,
            project=self._label,
            outcome=made.outcome,
            given=made.given,
        )
