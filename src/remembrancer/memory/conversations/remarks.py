"""The stretches of a message that are worth keeping, each able to stand alone. Only stored judgements are read."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import regex

from remembrancer.memory.conversations.pretence import is_in_character
from remembrancer.memory.forgetting.asking import asks_to_forget
from remembrancer.records.items import Message
from remembrancer.storage.queries import night_queries
from remembrancer.storage.transaction import Transaction
from remembrancer.text.diary_entries import join
from remembrancer.text.indexing.scripts import UNSEGMENTED
from remembrancer.text.private import OMITTED
from remembrancer.text.secrets import MASK
from remembrancer.text.sentences import ends_in_question, sentence_spans, sentences
from remembrancer.text.spoken import own_words

Span = tuple[int, int]

# `benchmarks/learning.py` measures the result of these.
_WORTH_KEEPING, _WORTH_KEEPING_DECISION = 0.6, 0.35
# For a sentence that is the whole point of its message, and no pleasantry beside it.
_WORTH_KEEPING_ALONE = 0.5
# Among tasks, which draw long replies, what is less sure than this is mostly a task's details.
_SURE, _LONG_REPLY, _LINES_AROUND = 0.85, 500, 30
# When someone tells of their life at length, the judge is unsure of each sentence, so the likeliest needs less.
_WORTH_KEEPING_IN_STORY, _STORY_BYTES = 0.15, 250
# The judge does not know where a line was said. Decisions are common in a project's conversations, and rare elsewhere.
_DECISION_IN_PROJECT, _DECISION_ELSEWHERE = 1.5, 0.2
# Context that was not needed costs a few words, while context that is missing spoils the memory.
_LEANS = 0.15
# Of questions, and in messages this long, the judge is often half sure and wrong. Their chances are raised to a power.
_OFTEN_PASTED, _DOUBT = 1_000, 3
_LONGEST = 500
_LONGEST_CONTEXT = 200
# A shorter opening, such as "Yes!", does not say what the next sentence is about.
_TELLING_BYTES = 20
# A decision this short, such as "No, go with Valkey instead", seldom names what it is about.
_TERSE_BYTES = 40
# One word alone states nothing. In a script without spaces, each pair of characters counts as one.
_WORD = regex.compile(rf"[{UNSEGMENTED}]{{1,2}}|\p{{L}}+")


@dataclass(frozen=True)
class Remark:
    message: Message
    spans: tuple[Span, ...]
    # That it is true of the speaker or their project, and worth knowing weeks later.
    chance: float
    is_decision: bool
    # The line before the message, and its sentence that this cannot be understood without.
    answers: Message | None = None
    prompt: str = ""

    @property
    def is_terse_decision(self) -> bool:
        return self.is_decision and bool(self.message.project) and len(self.message.content.encode()) < _TERSE_BYTES

    @property
    def text(self) -> str:
        return join([_words(self.message, span) for span in self.spans])


class Sentence(NamedTuple):
    """One that the judges found to be more than talk."""

    span: Span
    chance: float
    leans: bool
    is_decision: bool


def noted(message: Message) -> list[Sentence]:
    found = []
    for each in message.notable:
        fact, leaning, decision = (each["roles"].get(role, 0) for role in ("fact", "leaning", "decision"))
        decision *= _DECISION_IN_PROJECT if message.project else _DECISION_ELSEWHERE
        chance, span = fact + leaning + decision, _trimmed(message, (each["start"], each["stop"]))
        share_leaning, share_decision = (part / (chance or 1) for part in (leaning, decision))
        if len(message.content) > _OFTEN_PASTED or ends_in_question(message.content[slice(*span)]):
            chance **= _DOUBT
        found.append(Sentence(span, min(chance, 1), share_leaning > _LEANS, share_decision > 0.5))
    return found


def remarks(tx: Transaction, message: Message) -> list[Remark]:
    """In order. There are none while the message is not yet judged."""
    if asks_to_forget(message):
        return []
    found: list[Remark] = []
    usable = [each for each in noted(message) if _is_quotable(_words(message, each.span), _LONGEST)]
    enough = _enough_for_a_fact(tx, message, usable)

    def is_kept(sentence: Sentence) -> bool:
        return sentence.chance >= (_WORTH_KEEPING_DECISION if sentence.is_decision else enough)

    for before, sentence in zip([None, *usable], usable, strict=False):
        if found and _goes_on(found[-1], sentence):
            found[-1] = replace(found[-1], spans=(*found[-1].spans, sentence.span))
        elif is_kept(sentence):
            remark = Remark(message, (sentence.span,), sentence.chance, sentence.is_decision)
            # A sentence that says too little to be kept by itself often introduces the next.
            is_introduced = before and not is_kept(before) and _follows(message, before.span, sentence.span)
            if sentence.leans or is_introduced:
                remark = _with_sentence_before(remark)
            is_brief = len(remark.text.encode()) < _TELLING_BYTES or remark.is_terse_decision
            standing = _with_line_before(tx, remark, leans=sentence.leans) if sentence.leans or is_brief else remark
            if standing and len(_WORD.findall(f"{standing.prompt} {standing.text}")) > 1:
                found.append(standing)
    return [] if found and is_in_character(tx, message) else found


def _enough_for_a_fact(tx: Transaction, message: Message, usable: list[Sentence]) -> float:
    """The judge sees one message, but its conversation tells how likely the person is to speak of themselves."""
    if not any(_WORTH_KEEPING_IN_STORY <= each.chance < _SURE for each in usable):
        return _WORTH_KEEPING
    near = [message, *night_queries.notable_near(tx, message, _LINES_AROUND)]
    is_telling = any(each.chance >= _SURE and not each.is_decision for line in near for each in noted(line))
    if night_queries.has_long_reply_near(tx, message, _LINES_AROUND, _LONG_REPLY):
        return _WORTH_KEEPING if is_telling else _SURE
    if is_telling and not message.project and _is_story(tx, message):
        return min(max(each.chance for each in usable), _WORTH_KEEPING)
    return _WORTH_KEEPING_ALONE if len(sentence_spans(message.content)) == 1 else _WORTH_KEEPING


def _is_story(tx: Transaction, message: Message) -> bool:
    """An answer comes to the point at once, so half the length will do."""
    size, line = len(message.content.encode()), night_queries.line_before(tx, message)
    return size >= (_STORY_BYTES / 2 if line and ends_in_question(line.content) else _STORY_BYTES)


def _follows(message: Message, first: Span, second: Span) -> bool:
    return not message.content[first[1] : second[0]].strip()


def _goes_on(remark: Remark, sentence: Sentence) -> bool:
    """Whether it directly follows the remark, and either leans on it or may be its reason."""
    fits = sentence.span[1] - remark.spans[0][0] <= _LONGEST
    may_be_reason = remark.is_decision and sentence.chance < _WORTH_KEEPING_DECISION
    return fits and _follows(remark.message, remark.spans[-1], sentence.span) and (sentence.leans or may_be_reason)


def _with_sentence_before(remark: Remark) -> Remark:
    message = remark.message
    if earlier := sentence_spans(message.content[: remark.spans[0][0]]):
        before = _words(message, span := _trimmed(message, earlier[-1]))
        if _is_quotable(before, _LONGEST_CONTEXT) and before in sentences(own_words(message.content)):
            return replace(remark, spans=(span, *remark.spans))
    return remark


def _with_line_before(tx: Transaction, remark: Remark, *, leans: bool) -> Remark | None:
    """For one that opens its message. None if that line is out of sight, since the answer would give it away."""
    message = remark.message
    opens = len(message.content[: remark.spans[-1][0]].encode()) < _TELLING_BYTES
    if not opens or not (line := night_queries.line_before(tx, message)):
        return remark
    # Whatever the judge makes of them, a few words after a question are its answer.
    is_answer = leans or ends_in_question(line.content)
    if not line.is_current or asks_to_forget(line):
        return None if is_answer else remark
    if not (is_answer or remark.is_terse_decision):
        return remark
    ending = [each for each in sentences(own_words(line.content))[-3:] if _is_quotable(each, _LONGEST_CONTEXT)]
    prompts = [each for each in ending if ends_in_question(each)] or ending
    return replace(remark, answers=line, prompt=prompts[-1]) if prompts else remark


def _is_quotable(words: str, longest: int) -> bool:
    return len(words) <= longest and MASK not in words and OMITTED not in words


def _words(message: Message, span: Span) -> str:
    return " ".join(message.content[slice(*span)].split())


def _trimmed(message: Message, span: Span) -> Span:
    text = message.content[slice(*span)]
    return span[1] - len(text.lstrip()), span[0] + len(text.rstrip())
