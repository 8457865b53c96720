"""The named measurements that ranking weighs. `benchmarks/fit.py` finds their weights."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from remembrancer.recall.candidates import REACH, Candidates, Meaning
from remembrancer.storage.index.passages import ENDS_IN_QUESTION
from remembrancer.storage.rows import to_column

Values = NDArray[np.floating]
Signals = dict[str, Values]

_DAY = 86_400e6
_STEM_LETTERS = 4
_MANY = 15
_CURT_CHARACTERS = 16
_CURT_MEANING, _UNRELATED = 0.6, 0.15
# From here on, code points belong to scripts other than Latin.
_BEYOND_LATIN = "\u0370"


def measure(found: Candidates) -> Signals:
    """One value for each passage, under each signal that applies."""
    words = _Words(found)
    signals = words.signals() | _form(found)
    signals |= _dates(found, signals)
    if found.meaning:
        signals |= _meaning(found, found.meaning, signals)
    if any(passage.thread for passage in found.passages):
        signals |= _context(found, words, signals)
    return signals


class _Words:
    def __init__(self, found: Candidates) -> None:
        self._found = found
        self._texts = [f" {passage.terms} " for passage in found.passages]
        self.rarity = np.array(list(found.rarity.values()))
        self.shares = self.rarity / (self.rarity.sum() or 1)
        # A row for each term, and a column for each passage.
        self.held = np.zeros((len(found.rarity), len(self._texts)))
        self._begun = self.held.copy()
        for row, term in enumerate(found.rarity):
            whole, stem = f" {term} ", f" {term[:_STEM_LETTERS]}"
            if term in found.statistics.holders:
                self.held[row] = [whole in text for text in self._texts]
            if len(term) >= _STEM_LETTERS and term.isalpha():
                self._begun[row] = [stem in text for text in self._texts]

    def signals(self) -> Signals:
        found, asked = self._found, self._found.rarity
        telling = self.rarity > np.log(8)
        phrase = np.zeros(len(self._texts))
        pairs = [f" {first} {second} " for first, second in pairwise(asked)]
        for at in np.flatnonzero(self.held.sum(axis=0) > 1).tolist():
            phrase[at] = any(pair in self._texts[at] for pair in pairs)
        subjects = [each.terms.partition(" ")[0] if each.speaker is None else None for each in found.passages]
        about_it = np.array([subject in asked for subject in subjects], float)
        exact = np.array([term in found.query.identifiers for term in asked], float)
        return {
            "keywords": self.shares @ self.held,
            "all words": self.held.all(axis=0) * float(bool(asked)),
            "identifiers": exact @ self.held / max(exact.sum(), 1),
            "several keywords": np.log(np.maximum(telling @ self.held, 1)),
            "word forms": self.shares @ (self._begun > self.held),
            "phrase": phrase,
            "related name": self._closeness_of_names(),
            # A word that opens many memories is the name of whom they are about.
            "subject": about_it * min(about_it.sum() / _MANY, 1) ** 2,
        }

    def _closeness_of_names(self) -> Values:
        closeness = np.zeros(len(self._texts))
        for name, near in self._found.related.items():
            closeness = np.maximum(
                closeness, [near * all(f" {term} " in text for term in name) for text in self._texts]
            )
        return closeness


def _meaning(found: Candidates, meaning: Meaning, own: Signals) -> Signals:
    scale, vectors = meaning.scale, meaning.passages
    embedded = vectors.any(axis=1)
    # Until a passage is embedded, its keywords stand in.
    closeness = np.where(embedded, scale.closeness(vectors @ meaning.query), 0.3 + own["keywords"])
    behind = closeness - closeness.max()
    # In a tiny store, the answer's own lead would pass for spread.
    spread = (closeness.std() * len(closeness) + 1) / (len(closeness) + 8)
    # Some texts are close to everything, so their closeness to the query says that much less.
    typical = np.stack([vectors[embedded].mean(axis=0), scale.typical_question])
    resemblance = typical @ vectors.T / scale.span
    rest, question = (resemblance - resemblance[:, embedded].mean(axis=1, keepdims=True)) * embedded
    return {
        "meaning": closeness,
        "meaning margin": behind / (spread + 0.05),
        "meaning of keywords": closeness * own["keywords"],
        # A bare word is far from every sentence, so this discount would outweigh the little that tells them apart.
        "like the rest": rest * (not found.query.is_bare),
        "vague": question,
        "says when": scale.asks_when(meaning.query)
        * np.array([each.named_from is not None for each in found.passages]),
    }


def _form(found: Candidates) -> Signals:
    passages, asked = found.passages, found.rarity.keys()
    signals: Signals = {"length": np.log([each.terms.count(" ") + 4 for each in passages]) - 2.5}
    is_latin = _is_latin("".join(found.query.terms))
    # A bare word is as likely to be looked up in another language.
    signals["same script"] = (
        np.array([_is_latin(each.terms) == is_latin or found.query.is_bare for each in passages]) - 1.0
    )
    spoken = np.array([each.speaker is not None for each in passages], float)
    if spoken.any():
        signals |= {
            "spoken": spoken,
            "speaker": np.array([not asked.isdisjoint((each.speaker or "").split()) for each in passages], float),
            "ends in a question": spoken * [each.asks >= ENDS_IN_QUESTION for each in passages],
            "reply": np.array([each.is_reply for each in passages], float),
        }
    return signals


def _is_latin(terms: str) -> bool:
    return terms.isascii() or max(terms) < _BEYOND_LATIN


def _dates(found: Candidates, own: Signals) -> Signals:
    if not found.query.periods:
        return {}
    starts, ends = np.array([(to_column(each.start), to_column(each.end)) for each in found.query.periods]).T[..., None]
    times = np.array([(each.about_at, each.named_from, each.named_to) for each in found.passages], float)
    about_at, named_from, named_to = times.T
    days_off = np.maximum(np.maximum(starts - about_at, about_at - ends), 0).min(axis=0) / _DAY
    # "This year" does not name a day in it.
    names_it = (named_from < ends) & (named_to > starts) & (named_to - named_from <= 10 * (ends - starts))
    within = (days_off == 0) | names_it.any(axis=0)
    return {
        # "What happened on Friday?" has no topic for the passages of that day to match.
        "date alone": within / (1 + len(set(found.rarity) - found.query.date_terms)) * (1 - own["keywords"]),
        "date": np.exp(-days_off / 3),
        "near date": np.exp(-days_off / 30),
        "names date": names_it.any(axis=0) * 1.0,
    }


def _context(found: Candidates, words: _Words, own: Signals) -> Signals:
    """What the other candidates of its thread add to each passage."""
    passages = found.passages
    numbers: dict[str | int, int] = {}
    threads = np.array([numbers.setdefault(each.thread or each.number, len(numbers)) for each in passages])
    places = np.array([each.place for each in passages])
    together = threads[:, None] == threads
    # How far each column's passage comes after each row's, and 0 across threads.
    steps = (places - places[:, None]) * together
    before, after = steps == 1, steps == -1
    near = (steps != 0) & (np.abs(steps) <= REACH)
    asking = np.array([each.asks > 0 and each.speaker is not None for each in passages])
    is_short = np.array([each.speaker is not None and each.stop - each.start < _CURT_CHARACTERS for each in passages])
    # "I have asthma" is short too, but close in meaning to what asks for it.
    says_nothing = is_short * (own["keywords"] == 0) * (own.get("meaning", 0) < _CURT_MEANING)
    sizes = np.bincount(threads)[threads]
    lacking, in_thread = 1 - words.held, words.held @ together
    threads_holding = ((in_thread > 0) / sizes).sum(axis=1)
    telling = np.log((len(numbers) + 1) / (threads_holding + 0.5))
    signals = {
        "keywords before": words.shares @ (lacking * (words.held @ before > 0)),
        "keywords nearby": words.shares @ (lacking * (words.held @ near > 0)),
        "keywords in thread": telling @ (in_thread / (in_thread + 1.2)) * (sizes > 1),
        "thread size": np.log(sizes),
        "answers keywords": (own["keywords"] * asking) @ before,
        # "Noted." stands beside every good line, but "Lisbon!" may be the very answer to the line before.
        "curt": says_nothing * (asking @ before == 0) * 1.0,
    }
    if "meaning" in own:
        meaning = own["meaning"]
        # However long it is, a line with no evidence of its own is not carried by the best of its thread.
        is_unrelated = (meaning < _UNRELATED) * (own["keywords"] + signals["keywords nearby"] + asking @ before == 0)
        signals["curt"] = np.maximum(signals["curt"], is_unrelated * (sizes > 1) * (not found.query.periods) / 2)
        standing_out = np.maximum(meaning - np.median(meaning), 0)
        signals |= {
            "meaning in thread": np.where(together, meaning, -np.inf).max(axis=1) - meaning,
            "answers meaning": (standing_out * asking) @ before,
            "meaning after": standing_out @ after,
        }
    return signals
