"""Whether a sentence says a forgotten thing in other words. Hiding can be undone, so doubt counts as yes."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from remembrancer.memory.forgetting import statements
from remembrancer.memory.forgetting.statements import Said, Statement
from remembrancer.models.encoder.encoder import Encoded
from remembrancer.models.judging import readings
from remembrancer.models.judging.judges import Relation
from remembrancer.models.judging.readings import Reader
from remembrancer.records.items import Message, Searchable
from remembrancer.text.indexing.stopwords import STOP_WORDS
from remembrancer.text.indexing.terms import terms
from remembrancer.text.pronouns import in_third_person

# Chosen on the `dev` batches; `benchmarks/same_fact.py` measures the result.
_SAME, _CORRECTS = 0.1, 0.5
# The judge tends to take a long retelling for news. Lengths are in bytes.
_SAME_IF_LONG, _CORRECTS_IF_LONG, _LONG = 0.05, 0.85, 50
# The judge gives a weak verdict to many a line that only has the same mood, so that counts only between close texts.
_WEAK, _CLOSE_IF_WEAK = 0.25, 0.86
# Closeness is the cosine, at about 0.7 for unrelated texts, and this much more for holding all of a statement's terms.
FOR_TERMS = 0.2
# The judge was taught on texts that are close, and errs on those that are not.
_WORTH_JUDGING = 0.79
TOUCHES = 0.75
# Saves are worded more alike than talk is.
SAVE_TOUCHES = 0.79
_ECHOES = 0.78
_JUDGED_AGAINST = 4
# Of a document, only so many sentences are known in other words.
MOST_READ = 12
# Each sentence of an item costs a pass of the model. An assistant's replies are long, and mostly advice.
_MOST_SENTENCES, _MOST_OF_A_REPLY = 24, 4
_OPENING = 400
_DISTINCT = Relation(same=0, outdates=0, distinct=1)

# By their texts.
Vectors = Mapping[str, NDArray[np.float32]]


class Likeness(NamedTuple):
    cause_id: str
    said: Said
    closeness: float
    relation: Relation

    @property
    def repeats(self) -> bool:
        # A line such as "Who are you?" states nothing, and the judge finds it like any other fragment.
        is_weak = self.relation.same < _WEAK or STOP_WORDS.issuperset(terms(self.said.text))
        if is_weak and self.closeness < _CLOSE_IF_WEAK:
            return False
        is_long = len(self.said.text.encode(errors="replace")) >= _LONG
        same, corrects = (_SAME_IF_LONG, _CORRECTS_IF_LONG) if is_long else (_SAME, _CORRECTS)
        return self.relation.same >= same and self.relation.outdates < corrects


def with_vectors(reader: Reader, forgotten: Sequence[Statement], *, whole: bool = False) -> list[Statement]:
    """With `whole`, they can be compared after their text has gone."""
    read = [
        replace(each, vector=readings.pack_numbers(reading.vector), reading=readings.pack(reading) if whole else None)
        for each, reading in zip(forgotten, reader.read(each.text for each in forgotten[:MOST_READ]), strict=False)
    ]
    return [*read, *forgotten[MOST_READ:]]


def worth_reading(item: Searchable, said: Sequence[Said], forgotten: Sequence[Statement]) -> list[Said]:
    """Of a long item's sentences, those that share the most terms with what was forgotten, or else the first."""
    most = _MOST_OF_A_REPLY if isinstance(item, Message) and item.role != "user" else _MOST_SENTENCES
    return list(said) if len(said) <= most else sharing_most_terms(said, forgotten)[:most]


def sharing_most_terms(said: Sequence[Said], forgotten: Sequence[Statement]) -> list[Said]:
    wanted = {term for each in forgotten for term in each.terms}
    return sorted(said, key=lambda each: -len(wanted & statements.marks(each.text)))


def close_pairs(
    reader: Reader, forgotten: Sequence[Statement], said: Sequence[Said], stored: Vectors | None = None
) -> list[tuple[Statement, Said, float]]:
    """For each sentence, the few statements that it may touch. A `stored` vector saves a pass of the model."""
    if not (forgotten := [each for each in forgotten if each.vector]):
        return []
    vectors = np.stack([readings.unpack_numbers(each.vector) for each in forgotten])
    known, pairs = dict(stored or {}), []
    unknown = [each.text for each in said if each.text not in known]
    known |= {text: reading.vector for text, reading in zip(unknown, reader.read(unknown), strict=True)}
    for each in said:
        held = statements.marks(f"{each.speaker} {each.text}")
        shares = [len(held.intersection(one.terms)) / max(len(one.terms), 1) for one in forgotten]
        closeness = vectors @ known[each.text] + FOR_TERMS * np.array(shares)
        nearest = np.argsort(-closeness)[:_JUDGED_AGAINST]
        pairs += [(forgotten[at], each, float(closeness[at])) for at in nearest if closeness[at] >= TOUCHES]
    return pairs


def judge(reader: Reader, pairs: Sequence[tuple[Statement, Said, float]]) -> list[Likeness]:
    """Each statement has its text or its reading."""
    close = [at for at, (_, _, closeness) in enumerate(pairs) if closeness >= _WORTH_JUDGING]
    asked = {at: sides for at in close if (sides := _sides(*pairs[at][:2]))}
    # Together, they take the model less time than one by one.
    reader.read(side for sides in asked.values() for side in sides if isinstance(side, str))
    read = [(_reading(reader, first), _reading(reader, second)) for first, second in asked.values()]
    relations = dict(zip(asked, reader.judges.relate(read), strict=True))
    return [
        Likeness(statement.cause_id, said, closeness, relations.get(at, _DISTINCT))
        for at, (statement, said, closeness) in enumerate(pairs)
    ]


def without_names(
    reader: Reader, forgotten: Sequence[Statement], near: Sequence[Likeness], names: Collection[str]
) -> list[Likeness]:
    """Measure again those that hold one of the person's own names, which makes any two facts about them close."""
    if not names:
        return list(near)
    # Scripts without spaces run on from a name, so only a Latin letter next to it makes it part of another word.
    either = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    named = re.compile(rf"(?<![A-Za-z])(?:{either})(?![A-Za-z])(?:['’]s)?")
    texts = [each.text for each in forgotten if each.vector]
    again = [each for each in near if named.search(each.said.text)] if any(map(named.search, texts)) else []
    if not again:
        return list(near)
    bare = [named.sub("", text).strip() for text in texts]
    stated = [Statement("", text, "", (), sorted(statements.marks(text))) for text in bare]
    said = {each.said: each.said._replace(speaker="", text=named.sub("", each.said.text).strip()) for each in again}
    closeness: dict[Said, float] = {}
    for _, one, value in close_pairs(reader, with_vectors(reader, stated), list(said.values())):
        closeness[one] = max(value, closeness.get(one, 0))
    return [each._replace(closeness=closeness.get(said[each.said], 0)) if each.said in said else each for each in near]


def echoes(reader: Reader, prompt: Message, reply: Message) -> bool:
    """Whether a reply takes up the matter of the message that it answers."""
    asked, answered = reader.read(each.content[:_OPENING] for each in (prompt, reply))
    return float(asked.vector @ answered.vector) >= _ECHOES


def _sides(statement: Statement, said: Said) -> tuple[Encoded | str, str] | None:
    """To the judge, "I" is the owner of the memory. So a speaker whom the statement names stands in for the owner."""
    is_named = bool(said.speaker) and statements.marks(said.speaker) <= set(statement.terms)
    if statements.are_apart(statement, said.speaker) and not is_named:
        return None
    if statement.reading and not statement.text:
        spoken = in_third_person(said.text, said.speaker) if is_named else said.text
        return readings.unpack(statement.reading), spoken
    text = statement.text
    if is_named and said.speaker not in said.text:
        text = re.sub(re.escape(said.speaker), "The user", text, flags=re.IGNORECASE)
    return text, said.text


def _reading(reader: Reader, side: Encoded | str) -> Encoded:
    return reader.read([side])[0] if isinstance(side, str) else side
