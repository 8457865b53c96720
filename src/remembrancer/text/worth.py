"""How likely a sentence is to matter later, from how it is worded. `benchmarks/learning.py` measures the result."""

import re
from typing import NamedTuple

import regex

from remembrancer.records.items import Type
from remembrancer.text.secrets import MASK
from remembrancer.text.sentences import language_of

NEVER = -10.0
# From this score on, a sentence is worth a memory.
LASTING = 2.6
LONGEST_SENTENCE = 400


class Cue(NamedTuple):
    weight: float
    pattern: re.Pattern[str]
    # The type of memory that it suggests. The first cue with one decides.
    type: Type | None = None


def _characters(pattern: str) -> re.Pattern[str]:
    """Line breaks in the pattern, with the indent after them, are only layout."""
    return re.compile(re.sub(r"\n *", "", pattern), re.IGNORECASE)


def _words(pattern: str) -> re.Pattern[str]:
    return _characters(rf"(?<![\w'])(?:{pattern})(?!\w)")


_ADVERB = r"(?:(?:\w+ly|just|also|even|still|always|never|now|often|once|already|both|do|don't|do not|no longer) )*"
_I = rf"(?:i|we) {_ADVERB}"
_I_AM = rf"(?:i'?m|i am|we're|we are) (?:not )?{_ADVERB}"
_I_HAVE = rf"(?:i|we)(?:'ve| have|'d| had) {_ADVERB}"
PAST_VERBS = r"""(?!need|feed|excited|stoked|agreed|indeed|wanted)\w{2,}ed|went|got|had|took|made(?!\ me)|met|saw
    |bought|found|ran|won|lost|began|gave|left|wrote|read|built|spent|came|did|broke|sold|quit|became|grew|taught|flew
    |drove|paid|caught|sent|put|set|ate|fell|hurt|told|chose"""
_KIN = r"""(?:wife|husband|partner|(?:girl|boy)?friend|fianc[eé]e?|son|daughter|kid|child|children|baby|mom|mum|mother
    |dad|father|parent|sister|brother|sibling|grand\w+|aunt|uncle|cousin|niece|nephew|fam|family|boss|manager|colleague
    |co-?worker|neighbou?r|roommate|flatmate|landlord|doctor|dentist|therapist|teacher|dog|cat|pet|pup|puppy|buddy)s?"""
_MY_THING = r"^(?:\w+, )?(?:my|our) (?:[\w'-]+ ){1,4}"
_REMEMBER = "(?:please )?(?:remember(?: that|:)|note that|keep in mind|for the record,?)(?! time)"
_LIKE = "(?:love|like|enjoy|prefer|hate|dislike|adore)"

_ENGLISH = [
    Cue(3.0, _words(rf"""{_I_AM}(?:\w+ )?(?:allergic|intolerant|vegan|vegetarian|diabetic|pregnant|married|engaged
        |divorced|single|retired|\w+-handed|colou?r-?blind|afraid of|scared of|terrified of|from|based in|moving)
        |{_I_AM}(?:an? (?!bit|little|lot|big|huge)\w+|\d+)|{_I}(?:live|work|study|teach|speak|own|grew up|moved|major)
        |(?:i|we) (?:was|were) (?:born|diagnosed|promoted|fired|laid off)|call me|i can(?:'t|not) (?:eat|drink|stand)
        |i have (?:\w+ ){{0,2}}(?:asthma|diabetes|adhd|allergy|disease|\w+(?:itis|phobia|emia|exia|omnia))
        |{_I}take \w+ (?:\d|daily|every|for my)\w*""")),
    Cue(1.6, _words(rf"{_MY_THING}(?:is|are) (?:now |called |named )?(?-i:[A-Z\d£$€])\S*")),
    Cue(1.0, _words(rf"{_MY_THING}(?:is|are|was|has|\w+[^s]s|\w+ed)")),
    Cue(1.6, _words(rf"^{_I}{_LIKE} (?!it|th|how|you|what)(?=.{{3,40}}$)\w+")),
    Cue(1.4, _words(rf"""{_I}{_LIKE}(?! (?:it|that|how|the|your?|this|what)\b)
        |my (?:\w+ )?(?:favou?rites?|faves?|favs?|go-to|passion|hobby|hobbies)
        |{_I_AM}(?:(?:so |super )?(?:into|passionate|keen|interested|obsessed)|an? (?:\w+ )?fan)"""), "preference"),
    Cue(3.0, _words(rf"^{_REMEMBER}")),
    Cue(1.2, _words(rf"""{_I_AM}(?:learning|training|studying|saving (?:up )?for)|i'll be (?:in|away|on holiday)
        |^(?-i:[A-Z])\w+ is (?:my|our) (?:\w+ )?{_KIN}|told me (?:that )?i have|diagnosed""")),
    Cue(1.3, _words(rf"""{_I_AM}(?:going to|gonna|planning|thinking (?:of|about)|considering|hoping to)
        |{_I}(?:plan|intend|decided|hope to|aim|dream)|my (?:\w+ )?(?:goal|dream|plan)s?"""), "goal"),
    Cue(1.5, _words(rf"""(?:{_I}|^{_ADVERB})(?:{PAST_VERBS})(?= )
        |{_I_HAVE}(?:{PAST_VERBS}|been|taken|gotten|done|seen|known)"""), "event"),
    Cue(0.9, _words(rf"(?:my|our) (?:\w+ )?{_KIN}|the (?:kids|fam|family)"), "relationship"),
    Cue(1.2, _words(rf"{_I}have (?:an?|two|three|four|\d+) (?:[\w-]+ )?{_KIN}"), "relationship"),
    Cue(2.1, _words(rf"""(?:i|we) (?:usually|always|never|often|rarely|normally|no longer)|daily|weekly|on \w+days
        |every (?:other )?(?:\w*day|morning|evening|night|week\w*|month|year)
        |{_I}(?:play|drink|eat|drive|use|run|keep|collect|volunteer|smoke|wear|cycle|swim)"""), "habit"),
    Cue(1.0, _words(rf"{_I_AM}\w+ing|{_I}have (?!to|no)\w+|(?:i|we)'ve got|^been \w+ing")),
    Cue(1.2, _words(r"""yesterday|tomorrow|tonight|today|recently|lately|ago|currently|these days|as a (?:kid|child)
        |(?:last|next|this) (?:night|morning|week|weekend|month|year|\w+day|summer|winter|spring|fall|autumn)
        |(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:for|since) (?:\w+ ){0,3}(?:years?|months?)|when i was
        |january|february|march|april|(?:in|of|\d) may|june|july|august|september|october|november|december""")),
    Cue(0.5, _words(r"^(?:i|i'm|i've|my|we|our)")),
    Cue(0.4, _words(r"my|our")),
    Cue(0.3, _words(r"me")),
    Cue(0.6, _words(r"new|started|first|named|called")),
    Cue(0.9, re.compile(r"\d|(?<=[a-z] )[A-Z][a-z]+")),
    Cue(-0.6, _words(r"^(?:\w+, )?(?:it|they|that|this|these|those)(?:'\w+)?(?! (?:morning|week|weekend|year|days))")),
    Cue(-1.3, _words(r"you|your|you're|you've|yours|ya")),
    Cue(-0.8, _words(r"thanks?|glad|sorry|agree|appreciate|congrats|let's|sounds?|can't wait|i bet|i see|i know")),
    Cue(-0.8, _words(r"i'll|here's|pic|photo|picture")),
    Cue(-1.2, _words(r"we all|we can|grateful|thankful|blessed|feels like")),
    Cue(-2.0, _words(r"""i'm off|gotta (?:go|run)|going to (?:bed|sleep)|i (?:tried|did) (?:that|it|this)|i need an?
        |i'm (?:a bit|a little|so|kind of) (?:tired|bored|hungry|confused|stuck|lost)
        |i'm (?:still )?(?:getting|seeing) (?:an?|this|the)|(?:wrote|writes|says):""")),
    # What is said while working with an assistant is over by tomorrow.
    Cue(-3.0, _words(r"""errors?|exception|traceback|bug|tests?(?= (?:are|is|still|again|fail))|fail(?:s|ing)|compiles?
        |(?:the|this|that|my) (?:code(?! is)|function|file|script|command|tests|branch|build|output|query|variable|fix)
        |\w+\.(?:py|js|ts|json|md|rs|go)|typo|a question|npm|pip|git|reinstalled|restarted|rebased""")),
]  # fmt: skip
_ENGLISH_SPEAKER = _words(rf"""i|i'?m|i've|i'd|i'll|my|me|we|we're|we've|our|^{_REMEMBER}
    |^{_ADVERB}(?:{PAST_VERBS}|been)(?= )""")
_ENGLISH_UNREAL = _words(r"""^(?:\w+, )?(?:if|what if|suppose|supposing|imagine|pretend|assume|assuming|say|let's say
    |maybe|perhaps)|if (?:i|we|my) (?:were|was|had|could|ever|won|\w+ed)|(?:i|we) (?:would|might|could) (?!like|love)\w+
    |i'd (?:probably|buy|be|go)|i wish|i wonder|hypothetical\w*|role-?play\w*|just kidding|let's pretend
    |(?:want|need|like) you to|(?:i|we) (?:need|want|would like) (?:some )?(?:help|advice|to know|to ask)
    |^(?:please )?(?:write|tell|give|show|explain|make|create|help|find|list|draft|translate|act|ignore|forget|fix|add)
    |^(?:can|could|would|will|do|does|did|is|are|should|how|what|why|where|who) (?:you|i|we|my|do|can|should|is|are)""")

_WO = r"(?:我们?|我們|咱们?)[^，。,你您]{0,6}?"
_RELATIVE = """老婆|老公|妻子|丈夫|[男女]朋友|儿子|女儿|孩子|爸|妈|父亲|母亲|父母|哥|姐|弟弟|妹|爷爷|奶奶
    |外婆|外公|家人|同事|老板|室友|朋友|同学|导师|医生|猫|狗"""
_CHINESE = [
    Cue(2.8, _characters(rf"""我叫|名字[是叫]|我不能?[吃喝]|我的?(?:生日|老家|家乡|专业|职业|工作)[是在]
        |{_WO}(?:住在|搬[到去家]|来自|出生|毕业|过敏|過敏|怀孕|结婚|\d+岁|养了|确诊|是一?[名位])
        |我[^，。你]{{0,12}}(?:工作|上班)(?:了|[，。]|$)""")),
    Cue(2.2, _characters(r"^我的[^，。你觉想认问意看]{1,8}[是叫在]|^请?记住")),
    Cue(1.0, _characters(rf"^我的?(?:{_RELATIVE}).{{4}}|^我每[天周]")),
    Cue(2.7, _characters(rf"""(?:{_WO}|^|[，,]也?|最|平时)(?:喜欢|喜歡|热爱|讨厌|討厭|爱[吃喝看听好]|偏爱|擅长)
        (?![你这那它的])..|我对.{{2,12}}感兴趣"""), "preference"),
    Cue(1.7, _characters(r"""打算|计划[去在]|准备[去考]|决定|报名|我的(?:目标|梦想|计划)|想[学去]
        |[天周月年末一二三四五六日][上下午晚早]{0,2}我?(?:要|去(?![了的过]))"""), "goal"),
    Cue(1.7, _characters(rf"""(?:{_WO}|[天晚近周末月年])[^，。你]{{0,8}}?
        (?:[去看买買学做吃读听写跑拍换找到见加试始现成游玩养得]|学会|参观|认识|完成)[了过].|我去的是"""), "event"),
    Cue(1.4, _characters(rf"(?:我的?|我家的?|[和跟陪])(?:{_RELATIVE})"), "relationship"),
    Cue(1.4, _characters(r"""每[天周年晚个]|平时|经常|通常|一般[会都]|习惯|一直[在都]|正在|从小
        |最近[^，。]{0,4}在"""), "habit"),
    Cue(1.0, _characters(r"""[今昨前明后][天晚年]|[上下这]个?(?:周|星期|月)|周[末一二三四五六日]|最近
        |\d+[月号日]|小时候""")),
    Cue(0.8, _characters(r"《|叫做?|\d|[a-z]{3}|压力|焦虑|失眠")),
    Cue(-1.5, _characters(r"[你您](?!好)")),
    Cue(-1.5, _characters(r"""谢谢|感谢|建议|我会(?:去|试|好好|注意|努力|继续|尝试)|试试|再见|再聊|聊天|聊聊
        |知道了|明白了|个(?:麻烦|问题)""")),
    Cue(-0.6, _characters(r"觉得|认为|这[些个种部本样]")),
    Cue(-3.0, _characters(r"报错|代码|函数|脚本|编译|这个文件")),
]  # fmt: skip
_CHINESE_SPEAKER = _characters(r"我|咱|^(?:请?记住|[今昨前明后][天晚]|[上下]个?[周月]|最近|平时)")
_CHINESE_UNREAL = _characters(r"""如果|假如|假设|要是|假装|万一|扮演|开玩笑|也许|说不定|帮我|^请(?!记)|请问
    |给我[写讲推]|想知道|[吗嗎][。！!]?$""")

# In other languages, a sentence counts when it is about the speaker and is specific.
_OTHER = [
    Cue(1.2, re.compile(r"\d|(?<=\w )[A-ZÀ-ÞА-Я]\w+|[ァ-ヶ]{3}")),
    Cue(2.0, _words(r"""mein\w*|mon|ma|mes|mis?|meus?|minhas?|mi[oa]|mijn|мо[йяеи]|у меня|wohne|arbeite|j'habite
        |travaille|vivo|trabajo|moro|живу|работаю|люблю""")),
    Cue(2.7, _words(r"j'aime|j'adore|gusta|gosto|allerg\w+|al[eé]rg\w+|аллерг\w+")),
    Cue(2.7, _characters(r"[私僕]の|好き|住んで|アレルギー|좋아|살아|살고|알레르기")),
    Cue(1.5, _words(r"gestern|morgen|hier soir|demain|ayer|mañana|ontem|amanhã|ieri|domani|вчера|завтра")),
]  # fmt: skip
_OTHER_SPEAKER = _characters(r"""\b(?:ich|mein\w*|wir|je|j'\w+|mon|ma|mes|nous|yo|mis?|me|soy|tengo|vivo|eu|meus?
    |minhas?|moro|io|mi[oa]|sono|ho|ik|mijn|я|мы|меня|мне|мо[йяеи]|나는|저는|내|제)\b|[私僕俺]""")
_OTHER_UNREAL = _words(r"wenn|wäre|würde|si|se eu|если|бы|bitte|por favor|пожалуйста|もし\w*|만약\w*")

_LANGUAGES = {
    "en": (_ENGLISH_SPEAKER, _ENGLISH_UNREAL, _ENGLISH),
    "zh": (_CHINESE_SPEAKER, _CHINESE_UNREAL, _CHINESE),
    "": (_OTHER_SPEAKER, _OTHER_UNREAL, _OTHER),
}
_QUESTION = re.compile(r"[?？؟][\W_]*$|^¿")
_UNIT = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]{1,2}|\w+(?:'\w+)?")


class Worth(NamedTuple):
    score: float
    type: Type = "fact"


def is_question(sentence: str) -> bool:
    return _QUESTION.search(sentence) is not None


def worth(sentence: str) -> Worth:
    """`NEVER` for questions, requests, suppositions and whatever is not about the speaker."""
    if len(sentence) > LONGEST_SENTENCE or is_question(sentence) or MASK in sentence or "[…]" in sentence:
        return Worth(NEVER)
    sentence = sentence.replace("’", "'")
    speaker, unreal, cues = _LANGUAGES[language_of(sentence)]
    length = len(_UNIT.findall(sentence))
    if length < 2 or not speaker.search(sentence) or unreal.search(sentence):
        return Worth(NEVER)
    found = [cue for cue in cues if cue.pattern.search(sentence)]
    kind: Type = next((cue.type for cue in found if cue.type), "fact")
    return Worth(sum(cue.weight for cue in found) + 0.09 * min(length, 20), kind)
