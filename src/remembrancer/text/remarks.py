"""The stretches of a message that are worth keeping, each able to stand alone."""

import re
from itertools import pairwise, takewhile
from typing import NamedTuple

from remembrancer.records.items import Type
from remembrancer.text.claims import claim_of
from remembrancer.text.secrets import MASK
from remembrancer.text.sentences import sentences
from remembrancer.text.spoken import own_words
from remembrancer.text.worth import LONGEST_SENTENCE, NEVER, is_question, worth

_MOST_PER_MESSAGE = 6
# How much more a sentence must say when what it points back to is out of reach.
_DANGLING = 0.6
_SAID_ALONE = 0.5
_AMID_CHATTER = -0.7
_OPENING = re.compile(
    r"""^(?:(?:yeah|yes|yep|yup|oh|wow|well|so|ok|okay|sure|anyways?|also|and|but|plus|btw|by\ the\ way|fyi|haha|lol|hmm
            |man|actually|thanks|hey|hi|hello|guess\ what|just\ so\ you\ know)
           (?:,?\ (?-i:[A-Z][a-z]+)(?=,|\ ?[-–—]))?(?:,|\ ?[-–—]|(?=\ (?:i|my|we)\b))\ ?
         | don['’]?t\ tell\ any(?:one|body),?\ but[ ]
         | (?:你好|您好|嗨|哈喽|嗯|恩|好的|是的|是啊|对了|对啊|哦|谢谢|当然|没错|没关系|哈哈|说起来
            |另外|AI)[^，。我]{0,8}[，,]
         | 但是|不过|而且|其实|比如|[\W_]+(?=\ ))+\ ?""",
    re.VERBOSE | re.IGNORECASE,
)
# A question tacked on to a statement.
_TRAILING_QUESTION = re.compile(
    r"""(?:,|;|\ ?[-–—])\ (?:so\ |and\ |but\ )?(?:can|could|would|do|does|is|are|any|what|how|where|which|should)\b.*\?$
      | [，,][^，,]*?(?:你|有什么|有没有|怎么|能不能|可以|不知道|请问|哪).*[？?]$""",
    re.VERBOSE | re.IGNORECASE,
)
# Chinese runs on with commas, so a remark often ends by turning to the listener.
_TURNS_TO_LISTENER = re.compile(r"[，,][^，,]*你.*")
# Everything after this belongs to the story.
_MAKE_BELIEVE = re.compile(
    r"^(?:imagine|suppose|let['’]s (?:say|pretend|imagine))\b|\b(?:pretend (?:that|I|you)|role-?play|hypothetically)\b"
    r"|假设|假装|想象一下|角色扮演",
    re.IGNORECASE,
)
_TAKES_BACK = re.compile(r"(?:not|jk|(?:just|only) (?:kidding|joking)|才怪|开玩笑的?|骗你的)\W*", re.IGNORECASE)
_POINTS_BACK = re.compile(
    r"^(?:it|he|she|they|his|her|their|that|this|these|those)\b(?! (?:morning|evening|week|month|year|summer|days))"
    r"|^(?:\w+\W+){1,5}(?:it|them|him|there)\b|^[他她它这那]",
    re.IGNORECASE,
)
_ADDRESSES = re.compile(r"\b(?:your?|thanks?|hey|hi)\b|你|谢谢", re.IGNORECASE)
_ACKNOWLEDGES = re.compile(
    r"\b(?:thanks?|sounds (?:good|great)|good (?:morning|night)|how are you|how's it going|see you)\b"
    r"|谢|^[好是恩嗯这那当]|再见|再聊|你好|你呢|其他",
    re.IGNORECASE,
)


class Remark(NamedTuple):
    text: str
    score: float
    type: Type


def remarks(message: str, least: float) -> list[Remark]:
    """In order. A sentence that points back brings the one before it along."""
    told = takewhile(lambda sentence: not _MAKE_BELIEVE.search(sentence), sentences(own_words(message)))
    plain = [_statement(each) for each, following in pairwise([*told, ""]) if not _TAKES_BACK.fullmatch(following)]
    worths = [worth(sentence) for sentence in plain]
    standing = _standing(len(plain), own=sum(each.score > 1 for each in worths))
    worths = [each._replace(score=each.score + standing) for each in worths]
    found: list[Remark] = []
    taken = -2
    for at, (sentence, (score, kind)) in enumerate(zip(plain, worths, strict=True)):
        before = plain[at - 1] if at else ""
        points_back = _POINTS_BACK.search(sentence) is not None
        continues = taken == at - 1 and points_back and len(found[-1].text + sentence) < LONGEST_SENTENCE
        if continues and (score >= least - 1 or _names_it(sentence)):
            last = found.pop()
            found.append(Remark(join([last.text, sentence]), max(last.score, score), last.type))
        elif score >= least and points_back and taken != at - 1 and _is_context(before):
            found.append(Remark(join([before, sentence]), score, kind))
        elif score >= least + (_DANGLING if points_back else 0):
            found.append(Remark(sentence, score, kind))
        else:
            continue
        taken = at
    best = sorted(found, key=lambda remark: -remark.score)[:_MOST_PER_MESSAGE]
    return [remark for remark in found if remark in best]


def topic(message: str) -> str:
    """The sentence that best shows what a message is about, or "" for a mere acknowledgement."""
    opening = [each for each in sentences(own_words(message))[:3] if not _ACKNOWLEDGES.search(each)]
    sizes = {each: claim_of(each[:LONGEST_SENTENCE]).size() for each in opening}
    best = max(sizes, key=sizes.__getitem__, default="")
    return best if best and sizes[best] >= 2 else ""


def join(parts: list[str]) -> str:
    return "".join(part if part[-1] in "。！？" else part + " " for part in parts).strip()


def _standing(sentence_count: int, own: int) -> float:
    """A message that keeps to the speaker's own affairs is news; one line amid pleasantries is mostly one of them."""
    if sentence_count <= 2:
        return 0.0 if sentence_count == 2 else _SAID_ALONE
    return _AMID_CHATTER if own <= 1 else 0.2 * min(own - 2, 1)


def _statement(sentence: str) -> str:
    if len(sentence) > LONGEST_SENTENCE:
        return sentence
    opened = _OPENING.sub("", sentence) or sentence
    if opened != sentence:
        opened = opened[0].upper() + opened[1:]
    if asked := _TURNS_TO_LISTENER.search(opened) or _TRAILING_QUESTION.search(opened):
        statement = opened[: asked.start()]
        if worth(statement).score > NEVER:
            return statement + ("." if asked[0].isascii() else "。")
    return opened


def _is_context(sentence: str) -> bool:
    usable = 15 < len(sentence.encode()) < LONGEST_SENTENCE / 2 and MASK not in sentence
    return usable and not is_question(sentence) and not _ADDRESSES.search(sentence)


def _names_it(sentence: str) -> bool:
    return _is_context(sentence) and re.search(r"\b(?:name is|called|named)\b|叫", sentence) is not None
