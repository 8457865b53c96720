"""What the form of a question or a line says, whatever its topic. Imports nothing heavy, for the hook's sake."""

import re

_PLEASANTRIES = """
ah aha ahead alright all and anyway awesome brb brilliant bye carry cheers continue cool do evening exactly excellent
fine for go good goodbye got great hello hey hi hm hmm i it just k kk later lol lot lovely makes morning much nah
never mind nice night no nope now oh ok okay on oops perfect please problem proceed right see sense so sorry sounds
sure thank thanks that that's the then there thx too ty very wait well worries wow yay yeah yep yes you yup a again
danke bitte hallo ja nein merci bonjour salut oui non gracias hola vale sí obrigado obrigada grazie ciao спасибо привет
да нет хорошо
"""
_PLEASANT_WORDS = frozenset(_PLEASANTRIES.split())
_ALSO_NAMES = frozenset({"Go", "IT", "Nice"})
_PLEASANT_RUN = re.compile(
    r"""(?:[哈呵嘿嗯哦噢啊呀吧啦了的好行对是嗨你您]|谢谢|多谢|感谢|继续|再见|拜拜|晚安|早安|早上|晚上|收到|明白|知道|可以|没问题|没事
          |ありがとう|ございます|こんにちは|おはよう|はい|감사합니다|고마워|안녕|네|a?(?:h[ae])++h?)++""",
    re.VERBOSE,
)
_WORD = re.compile(r"[^\W_]+(?:'\w+)?")
_LONGEST_SMALL_TALK = 60

_SELF = re.compile(
    r"""\b(?:i|my|me|mine|we|our|ich|mein\w*|mir|mis?|yo|je|mon|mes|я|мо[йяеию]|меня|мне|내가?|나는)\b|[我咱私僕]""",
    re.IGNORECASE,
)
_SOMEONE = re.compile(r"\b(?:user|she|her|he|his|him)\b|用户|她|他", re.IGNORECASE)
_WHEN = re.compile(
    r"""^\W*(?:when|since\ when|how\ long|wann|cuándo|quand|когда)\b | \b(?:what|which)\ (?:year|month|week|day|date)\b
      | 什么时候|何时|哪一?[天年]|几月|几号|多久|いつ|언제""",
    re.IGNORECASE | re.VERBOSE,
)
_REQUEST = re.compile(
    r"""^\W*(?:please\ )?(?:what|who|when|where|why|which|how|(?:can|could|would|do|does|did|is|are|should)\ \w+
          |write|tell|give|show|explain|make|create|help|find|list|draft|translate|fix|add|run|remind|summari[sz]e)\b
      | ^(?:请|帮我|给我) | [吗嗎呢]\W*$ | 什么|怎么""",
    re.IGNORECASE | re.VERBOSE,
)


def is_small_talk(text: str) -> bool:
    """Whether the text is nothing but greetings, thanks and assent. It misses much, and is seldom wrong."""
    if len(text) > _LONGEST_SMALL_TALK or text in _ALSO_NAMES:
        return False
    words = _WORD.findall(text.casefold().replace("’", "'"))
    return all(word in _PLEASANT_WORDS or _PLEASANT_RUN.fullmatch(word) for word in words)


def self_mentions(text: str) -> int:
    return len(_SELF.findall(text))


def is_personal(text: str) -> bool:
    """Whether the text speaks of the speaker or of someone known, as questions of general knowledge do not."""
    return bool(_SELF.search(text) or _SOMEONE.search(text))


def asks_when(text: str) -> bool:
    return _WHEN.search(text) is not None


def holds_question(text: str) -> bool:
    return "?" in text or "？" in text


def ends_in_question(text: str) -> bool:
    return text.rstrip().endswith(("?", "？"))


def is_statement(text: str) -> bool:
    """Neither a question nor an order."""
    return not ends_in_question(text) and not _REQUEST.search(text)
