"""The stretches of a message that are worth keeping, each able to stand alone. Only stored judgements are read."""

from dataclasses import dataclass, replace

from remembrancer.memory.judging.sentences import Notable, notable
from remembrancer.models.judging.labels import FORGETTING, LASTING
from remembrancer.records.items import Message
from remembrancer.storage.queries import night_queries
from remembrancer.storage.transaction import Transaction
from remembrancer.text.diary_entries import join
from remembrancer.text.secrets import MASK
from remembrancer.text.sentences import ends_in_question, sentence_spans, sentences
from remembrancer.text.spoken import OMITTED, own_words

Span = tuple[int, int]

# `benchmarks/learning.py` measures the result of these.
WORTH_KEEPING = 0.4
# The judge does not know where a line was said. Decisions are common in a project's conversations, and rare elsewhere.
_DECISION_IN_PROJECT, _DECISION_ELSEWHERE = 1.5, 0.3
_LEANS = 0.15
_ASKS_TO_FORGET = 0.5
_LONGEST = 500
_LONGEST_CONTEXT = 200
# A shorter opening, such as "Yes!", does not say what the next sentence is about.
_TELLING_BYTES = 20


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
    def text(self) -> str:
        return join([_words(self.message, span) for span in self.spans])


def asks_to_forget(message: Message) -> bool:
    return any(each.chance(*FORGETTING) >= _ASKS_TO_FORGET for each in notable(message))


def lasting_chance(sentence: Notable, message: Message) -> float:
    weight = _DECISION_IN_PROJECT if message.project else _DECISION_ELSEWHERE
    return min(sentence.chance("fact", "leaning") + weight * sentence.chance("decision"), 1)


def remarks(tx: Transaction, message: Message) -> list[Remark]:
    """In order. There are none while the message is not yet judged."""
    if asks_to_forget(message):
        return []
    found: list[Remark] = []
    noted = [each for each in notable(message) if _is_quotable(_words(message, (each.start, each.stop)), _LONGEST)]
    for before, sentence in zip([None, *noted], noted, strict=False):
        span, chance = _trimmed(message, (sentence.start, sentence.stop)), lasting_chance(sentence, message)
        if found and _goes_on(found[-1], sentence):
            found[-1] = replace(found[-1], spans=(*found[-1].spans, span))
        elif chance >= WORTH_KEEPING:
            remark = Remark(message, (span,), chance, sentence.chance("decision") > sentence.chance(*LASTING) / 2)
            # A sentence that says too little to be kept by itself often introduces the next.
            is_introduced = before and before.stop == sentence.start and lasting_chance(before, message) < WORTH_KEEPING
            leans = _leans(sentence)
            if standing := _with_context(tx, remark, leans=leans) if leans or is_introduced else remark:
                found.append(standing)
    return found


def _leans(sentence: Notable) -> bool:
    # Context that was not needed costs a few words, while context that is missing spoils the memory.
    return sentence.chance("leaning") >= _LEANS * sentence.chance(*LASTING) > 0


def _goes_on(remark: Remark, sentence: Notable) -> bool:
    """Whether it directly follows the remark, and either leans on it or may be its reason."""
    message, start, stop = remark.message, remark.spans[0][0], remark.spans[-1][1]
    if message.content[stop : sentence.start].strip() or sentence.stop - start > _LONGEST:
        return False
    return _leans(sentence) or (remark.is_decision and lasting_chance(sentence, message) < WORTH_KEEPING)


def _with_context(tx: Transaction, remark: Remark, *, leans: bool) -> Remark | None:
    """With the sentence or line before it. None if that line is out of sight, since the answer would give it away."""
    message, start = remark.message, remark.spans[0][0]
    if earlier := sentence_spans(message.content[:start]):
        before = _words(message, span := _trimmed(message, earlier[-1]))
        if _is_quotable(before, _LONGEST_CONTEXT) and before in sentences(own_words(message.content)):
            remark = replace(remark, spans=(span, *remark.spans))
    is_answer = leans and len(message.content[:start].encode()) < _TELLING_BYTES
    if not is_answer or not (line := night_queries.line_before(tx, message)):
        return remark
    if not line.is_current or asks_to_forget(line):
        return None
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
