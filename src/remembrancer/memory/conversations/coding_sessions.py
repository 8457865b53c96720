"""Memory for a coding assistant that reports each start, prompt and reply once, as Claude Code's hooks do."""

from dataclasses import dataclass, replace

from remembrancer.context import Context
from remembrancer.memory import checks, listing
from remembrancer.memory.conversations import injections
from remembrancer.memory.conversations.injections import Offer
from remembrancer.recall.search import Hit
from remembrancer.records.base import new_id
from remembrancer.records.filters import Filter
from remembrancer.records.items import Memory, Message, Searchable
from remembrancer.records.turns import Surface, Turn
from remembrancer.storage.queries import turn_queries
from remembrancer.text.secrets import mask_secrets
from remembrancer.text.spoken import typed, without_code

BRIEFED_EACH = 6
_BRIEFED_CHARACTERS = 400
_MOST_PINS = 30
_MODEL_PATIENCE_SECONDS = 4.0


@dataclass(frozen=True)
class CodingSession:
    ctx: Context
    conversation_id: str
    # Empty outside any project.
    project: str = ""

    def brief(self) -> str:
        """Pins, then what matters most in the project and in general. From here on, nothing counts as given before."""
        memories = self._leading(_MOST_PINS, self._wanted.projects, pinned=True)
        memories += self._leading(BRIEFED_EACH, self._spellings) + self._leading(BRIEFED_EACH, ("",))
        hits: list[Hit[Searchable]] = [
            Hit(memory, memory.content[:_BRIEFED_CHARACTERS], memory.importance, {}) for memory in memories
        ]
        remark = f'Memories of this project are saved under the project "{self.project}".' if self.project else ""
        made = injections.offer(hits, self.ctx.zone(), remark)
        with self.ctx.write() as tx:
            injections.keep(tx, self._turn("briefing", made))
        return made.block

    def prompted(self, prompt: str) -> str:
        """Log the prompt, and give what bears on it and is not yet in the model's view."""
        made = Offer("unavailable")
        try:
            made = injections.for_prompt(self.ctx, prompt, self._wanted, self._seen(), _MODEL_PATIENCE_SECONDS)
        finally:
            turn = self._turn("hook", made)
            with self.ctx.write() as tx:
                prompt_id = injections.log_line(self.ctx, tx, turn, "user", typed(mask_secrets(prompt)))
                injections.keep(tx, replace(turn, prompt_id=prompt_id))
        injections.after_logging(self.ctx, [prompt_id])
        return made.block

    def replied(self, reply: str) -> None:
        text = without_code(mask_secrets(reply))
        fresh = self._turn("hook", Offer("skipped"))
        with self.ctx.write() as tx:
            turn = turn_queries.last(tx, namespace=fresh.namespace, conversation_id=fresh.conversation_id) or fresh
            # Another hook can make the assistant go on, and then it stops a second time.
            earlier = tx[Message].get_many(turn.reply_ids.values()).values()
            if any(message.content == injections.as_logged(text) for message in earlier):
                return
            if reply_id := injections.log_line(self.ctx, tx, turn, "assistant", text):
                injections.keep(tx, replace(turn, reply_ids=turn.reply_ids | {str(len(turn.reply_ids)): reply_id}))
        injections.after_logging(self.ctx, [reply_id])

    @property
    def _spellings(self) -> tuple[str, ...]:
        return tuple({self.project, self.project.lower()} - {""})

    @property
    def _wanted(self) -> Filter:
        return Filter(namespaces=(self.ctx.caller.namespace(),), projects=(*self._spellings, ""))

    def _leading(self, limit: int, projects: tuple[str, ...], *, pinned: bool = False) -> list[Memory]:
        wanted = replace(self._wanted, projects=projects, pinned=pinned)
        return listing.by_standing(self.ctx, wanted, limit).memories if projects else []

    def _seen(self) -> list[str]:
        here = {"namespace": self.ctx.caller.namespace(), "conversation_id": self.conversation_id}
        with self.ctx.read() as tx:
            turns = turn_queries.newest(tx, injections.TURNS_IN_VIEW, **here)
        seen = []
        for turn in turns:
            seen += turn.message_ids
            if turn.surface == "briefing":
                # Of a memory that it cut short, another part may be needed.
                return seen + [each["id"] for each in turn.given if each["span"][1] < _BRIEFED_CHARACTERS]
            seen += turn.given_ids
        return seen

    def _turn(self, surface: Surface, made: Offer) -> Turn:
        return Turn(
            id=new_id("turn"),
            namespace=self.ctx.caller.namespace(),
            conversation_id=checks.label("session_id", self.conversation_id),
            created_at=self.ctx.now(),
            surface=surface,
            project=checks.label("project", self.project),
            outcome=made.outcome,
            given=made.given,
        )
