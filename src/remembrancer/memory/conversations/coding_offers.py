"""Which items are added to a coding prompt. Most prompts get none."""

import math
import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Literal

from remembrancer.context import Context
from remembrancer.memory.conversations import discretion, reversals
from remembrancer.memory.conversations.coding_briefing import as_hit
from remembrancer.memory.conversations.injections import MOST_ITEMS
from remembrancer.models.judging.judges import Judges
from remembrancer.recall.at_work import Match, PromptSearch, open_search
from remembrancer.recall.retrieval import Hit, Retrieval
from remembrancer.recall.unasked import as_query
from remembrancer.records.filters import Filter
from remembrancer.records.items import Memory, Message, Searchable
from remembrancer.storage.conditions import NEVER, Condition, allowed, equal
from remembrancer.storage.queries import session_queries
from remembrancer.text.error_lines import error_line
from remembrancer.text.excerpts import best_stretch
from remembrancer.text.indexing.terms import terms
from remembrancer.text.private import OMITTED
from remembrancer.text.secrets import mask_secrets
from remembrancer.text.sentences import ends_in_question, sentence_spans, sentences
from remembrancer.text.spoken import own_words

# Chosen on the tuning cases of `benchmarks/coding.py`.
_CLOSE_BEHIND, _DECISION_CLOSE_BEHIND = 0.2, 0.3
# What a commit, a document or a reply needs to count as an answer. A closer fit makes up for fewer shared words.
_ANSWER_FIT, _LEAST_KEYWORDS, _FIT_AND_KEYWORDS = 0.15, 0.25, 0.65
# For a line that may have been only an instruction, or only a report of work done.
_DOUBTFUL_FIT = 0.3
# A prompt that is plainly about private life needs less.
_ASKS_FOR_THE_PAST, _ASKS_ABOUT_LIFE = 0.8, 0.6
# The judges read about this much of a memory.
_JUDGED_CHARACTERS = 500
_EXCERPT_CHARACTERS = 500
_SENTENCES_READ = 12
# Each sentence is one more chance of a false find, so it needs more.
_SENTENCES_SEARCHED, _SENTENCE_FIT = 5, 0.15

_Part = Literal["error", "words", "sentence"]


def choose(ctx: Context, prompt: str, here: Filter, seen: Collection[str], patience: float) -> list[Hit[Searchable]]:
    """But for the ids in `seen`. `here` names the project, or none outside any."""
    deadline = time.monotonic() + patience
    chosen: dict[str, Hit[Searchable]] = {}
    for text, part in _parts(prompt):
        if any(map(str.isalnum, text)):
            with open_search(ctx, text, replace(here, projects=(*here.projects, "")), deadline) as search:
                found = _Choice(ctx, search, here.projects, seen, part).hits()
            chosen |= {each.item.id: each for each in found if each.item.id not in chosen and each.item.id not in seen}
        if len(chosen) >= MOST_ITEMS:
            break
    return list(chosen.values())[:MOST_ITEMS]


def _parts(prompt: str) -> Iterator[tuple[str, _Part]]:
    """Pasted code would drown the request, and so would the other requests of a longer prompt."""
    yield error_line(whole := as_query(prompt)), "error"
    # Masked first, since a credential that has lost its label is no longer recognised.
    words = as_query(own_words(mask_secrets(prompt)).replace(OMITTED, "")) or whole
    yield words, "words"
    if len(said := sentences(words)) > 1:
        yield from ((each, "sentence") for each in said[:_SENTENCES_SEARCHED])


@dataclass(frozen=True)
class _Choice:
    ctx: Context
    search: PromptSearch
    projects: tuple[str, ...]
    seen: Collection[str]
    part: _Part

    def hits(self) -> list[Hit[Searchable]]:
        if self._retrieval.intent and self._retrieval.intent.small_talk >= 0.5:
            return []
        memories = self._memories()
        statements = self._statements(memories)
        # What was given before still competes, so that its absence promotes nothing worse.
        decisions = [each for each in (*memories, *statements) if self._is_enough(each)]
        answers = [] if self.part == "sentence" else self._answering(decisions, [*memories, *statements])
        # The two kinds are measured differently, so neither pushes out the other.
        leading = _leading(decisions, _DECISION_CLOSE_BEHIND) + _leading(answers, _CLOSE_BEHIND)
        hits = [each.hit for each in sorted(leading, key=lambda each: -each.fit)]
        hits = [current for hit in hits if (current := self._current(hit)) and self._is_discreet(current)]
        if not (self.judges and hits):
            return hits
        later = [each.hit for each in statements if self._is_discreet(each.hit)]
        later += [current for each in memories if (current := self._current(each.hit))]
        later += reversals.spelled_out(self._retrieval.tx, self.judges, later)
        return reversals.as_they_stand(self.ctx, hits, later)

    def _answering(self, decisions: list[Match], candidates: list[Match]) -> list[Match]:
        answers = [*filter(self._is_enough, self._asked_for()), *self._references()]
        # A prompt that was typed before fits perfectly, which must not let its reply push out a real answer.
        ceiling = max((each.fit for each in (*decisions, *answers) if _answers(each)), default=math.inf)
        return answers + [each._replace(fit=min(each.fit, ceiling)) for each in self._explanations(candidates)]

    def _memories(self) -> list[Match]:
        suitable = self._in_project & allowed(discretion.IN_THE_PROJECT)
        suitable |= equal(project="") & allowed(discretion.ANYWHERE)
        suitable |= equal(project="", memory_type="procedural") & allowed(discretion.PERHAPS_A_TASTE)
        found = self.search.touched(["memory"], suitable & session_queries.NO_REFERENCE, 2 * MOST_ITEMS)
        return list(islice(filter(self._competes, found), MOST_ITEMS))

    def _competes(self, match: Match) -> bool:
        """Telling a taste from another project's rule takes the model, so only those that fit are looked into."""
        memory = match.hit.item
        assert isinstance(memory, Memory)
        return bool(memory.project or match.fit >= 0) and self._belongs_here(memory)

    def _belongs_here(self, memory: Searchable) -> bool:
        assert isinstance(memory, Memory)
        if memory.project:
            return discretion.admits(discretion.IN_THE_PROJECT, memory)
        return discretion.suits_any_project(self.judges, memory)

    def _statements(self, memories: list[Match]) -> list[Match]:
        """What the person said in the project, and the nightly pass has not made a memory of."""
        sure, doubtful = [], []
        for match in self.search.touched(["message"], self._in_project & session_queries.NOTABLE, 2 * MOST_ITEMS):
            line = match.hit.item
            assert isinstance(line, Message)
            if stated := reversals.stated_in(self._retrieval.tx, line):
                sure += [] if line.digested else self._news(match, stated)
            elif match.fit >= _DOUBTFUL_FIT:
                doubtful += self._news(match, reversals.perhaps_stated_in(line))
        # What may have been only an instruction yields to anything later on the matter.
        times = [each.hit.item.about_at for each in (*memories, *sure, *doubtful) if each.fit >= _ANSWER_FIT]
        return sure + [each for each in doubtful if each.hit.item.about_at == max(times)]

    def _news(self, match: Match, stated: list[Hit[Searchable]]) -> list[Match]:
        """The statement that is closest to the prompt. The same words typed again are no news."""
        asked = set(terms(self._retrieval.query.text))
        news = [each for each in stated if not set(terms(each.passage)) <= asked]
        news.sort(key=lambda each: -len(asked.intersection(terms(each.passage))))
        return [match._replace(hit=replace(match.hit, span=each.span)) for each in news[:1]]

    def _references(self) -> list[Match]:
        """Commits and documents, which only a question or an error calls for."""
        if not self._wants_answer:
            return []
        suitable = self._in_project & (session_queries.COMMIT | allowed(discretion.IN_THE_PROJECT))
        found = self.search.best(["memory"], suitable & ~session_queries.NO_REFERENCE, MOST_ITEMS)
        return [each._replace(hit=self._excerpt(each.hit)) for each in found if _answers(each)][:2]

    def _explanations(self, decisions: list[Match]) -> list[Match]:
        """An earlier reply that answers the prompt, or that settled the cause of what it is about."""
        for match in self.search.best(["message"], self._in_project & session_queries.but_for(self.seen), MOST_ITEMS):
            if _answers(match) and (reply := self._reply(match)) and not self._is_overtaken(reply, decisions):
                return [reply]
        return []

    def _reply(self, match: Match) -> Match | None:
        line = match.hit.item
        assert isinstance(line, Message)
        if line.role == "assistant" and self._wants_answer:
            return match._replace(hit=self._excerpt(match.hit))
        # A reply seldom repeats what it was asked, so it is also found by its prompt.
        reply = line if line.role == "assistant" else session_queries.reply_to(self._retrieval.tx, line)
        if not (reply and self.judges and (self._looks_back or match.fit >= _DOUBTFUL_FIT)):
            return None
        if reply is not line and discretion.gives_away(self.judges, line.content, reply.content):
            return None
        hit = replace(match.hit, item=reply, span=(0, len(reply.content)))
        if span := self._conclusion(reply.content):
            return match._replace(hit=replace(hit, span=span))
        return match._replace(hit=self._excerpt(hit)) if self._looks_back else None

    def _is_overtaken(self, reply: Match, decisions: list[Match]) -> bool:
        """A reply tells how things stood then, so it yields to anything later on the matter, even if given before."""
        rivals = [*decisions, *(each for each in self._replies if each.fit >= reply.fit - _CLOSE_BEHIND)]
        return any(_answers(each) and each.hit.item.about_at > reply.hit.item.about_at for each in rivals)

    @cached_property
    def _replies(self) -> list[Match]:
        return self.search.best(["message"], self._in_project & equal(role="assistant"), 2 * MOST_ITEMS)

    def _conclusion(self, reply: str) -> tuple[int, int] | None:
        """Where it settles something, such as the cause of a bug, with the sentence after that."""
        if self.judges is None:
            return None
        spans = sentence_spans(reply)[:_SENTENCES_READ]
        [roles] = self.judges.sentences([[reply[slice(*span)].strip() for span in spans]])
        settled = [at for at, each in enumerate(roles) if each["decision"] >= 0.5]
        if not settled:
            return None
        start, stop = spans[settled[0]][0], spans[: settled[0] + 2][-1][1]
        return start, min(stop, start + _EXCERPT_CHARACTERS)

    def _asked_for(self) -> list[Match]:
        """From outside the project: work, if the prompt asks about the past, and anything if it asks about life."""
        if self._asks_about_life:
            found = self.search.best(["memory", "moment"], Condition(), MOST_ITEMS)
            found = [each for each in sorted(found, key=lambda each: -each.hit.score)[:1] if each.hit.score >= 0.5]
        elif self._asks_for_the_past or not self.projects:
            found = self.search.best(["memory"], equal(project="") & allowed(discretion.IN_THE_PROJECT), 1)
        else:
            return []
        return [each for each in found if each.keywords > 0 or self._shares_topic(each)]

    def _shares_topic(self, match: Match) -> bool:
        """A second sign, since a question about the machine, such as "Am I root?", can sound like one about life."""
        texts = [self._retrieval.query.text, match.hit.passage]
        return self.judges is not None and len({each.topic for each in self.judges.memories(texts)}) == 1

    def _current(self, hit: Hit[Searchable]) -> Hit[Searchable] | None:
        if not isinstance(hit.item, Memory):
            return None if hit.outdated_by else hit
        if (newest := reversals.newest_version(self._retrieval.tx, hit.item)) is hit.item:
            return hit
        return as_hit(newest) if self._asks_about_life or self._belongs_here(newest) else None

    def _is_discreet(self, hit: Hit[Searchable]) -> bool:
        """Lines, and the later parts of long memories, have no stored judgement of their privacy."""
        if hit.item.kind != "message" and (hit.span[1] <= _JUDGED_CHARACTERS or self._asks_about_life):
            return True
        if self.judges is None:
            return False
        if hit.item.kind == "message":
            return discretion.holds_no_private_talk(self.judges, hit.passage)
        return discretion.is_work(self.judges, hit.passage)

    def _is_enough(self, match: Match) -> bool:
        return _answers(match) if self._is_error else match.fit >= (_SENTENCE_FIT if self.part == "sentence" else 0)

    def _excerpt(self, hit: Hit[Searchable]) -> Hit[Searchable]:
        start, stop = hit.span
        first, last = best_stretch(hit.item.content[start:stop], self._retrieval.query.terms, _EXCERPT_CHARACTERS)
        return replace(hit, span=(start + first, start + last))

    @property
    def judges(self) -> Judges | None:
        return self.search.judges

    @property
    def _is_error(self) -> bool:
        return self.part == "error"

    @property
    def _retrieval(self) -> Retrieval:
        return self.search.retrieval

    @property
    def _in_project(self) -> Condition:
        return equal(project=list(self.projects)) if self.projects else NEVER

    @property
    def _asks_for_the_past(self) -> bool:
        return self._retrieval.intent is not None and self._retrieval.intent.recall >= _ASKS_FOR_THE_PAST

    @property
    def _looks_back(self) -> bool:
        """Whether what was answered to a like prompt is wanted, whatever it holds."""
        intent = self._retrieval.intent
        return self._is_error or (self._wants_answer and intent is not None and intent.recall >= 0.5)

    @property
    def _wants_answer(self) -> bool:
        intent = self._retrieval.intent
        # "Can you make this faster?" is a request.
        is_question = ends_in_question(self._retrieval.query.text) and (
            not intent or intent.recall + intent.general >= 0.7
        )
        return self._is_error or self._asks_for_the_past or is_question

    @cached_property
    def _asks_about_life(self) -> bool:
        query, intent = self._retrieval.query, self._retrieval.intent
        if self.part != "words" or not (intent and self.judges):
            return False
        if query.glossed != query.text:
            # With a private word's definition after it, a question no longer reads like one.
            intent, _ = self.judges.query(query.text)
        return intent.recall >= _ASKS_ABOUT_LIFE and discretion.is_private_life(self.judges, query.text)


def _leading(matches: list[Match], behind: float) -> list[Match]:
    best = max((each.fit for each in matches), default=0)
    return [each for each in matches if each.fit >= best - behind]


def _answers(match: Match) -> bool:
    has_enough_of_each = match.fit >= _ANSWER_FIT and match.keywords >= _LEAST_KEYWORDS
    return has_enough_of_each and match.fit + match.keywords >= _FIT_AND_KEYWORDS
