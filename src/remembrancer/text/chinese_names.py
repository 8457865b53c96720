"""Chinese has no capitals or spaces, so a name is known by its surname and by the grammar on either side of it."""

from collections.abc import Iterator
from functools import cache

import regex

from remembrancer.text.roles import CHINESE_TERM

_SURNAME = (
    "(?:欧阳|司马|诸葛|上官|[王李张張刘劉陈陳杨楊赵趙吴吳徐孙孫朱郭罗羅郑鄭梁宋唐韩韓冯馮邓鄧曹彭肖董袁潘蒋蔣蔡杜"
    "苏蘇魏吕呂丁沈姚卢盧姜崔谭譚廖贾賈韦邹鄒孟秦邱尹薛闫侯郝龚邵覃莫阮聂贺])"
)
# These also begin everyday words (马上, 高兴, 小时候), as do the prefixes of nicknames.
_DOUBTFUL_SURNAME = (
    "(?:周(?![一二三四五六日末天])|[黄黃胡高林何马馬谢謝许許曾田于余叶葉程任钟陆汪范金石夏付方白熊江段雷龙史陶黎顾毛"
    "万钱严武戴孔向汤温简小老阿])"
)
_GRAMMAR = "的是在和跟与與也都就不没沒很有要会會说說把被给給从從对對了吧吗呢啊呀我你他她它们这那去来來住又还還已刚每最"
# What a predicate begins with.
_END = (
    rf"(?=\P{{Han}}|$|[{_GRAMMAR}爱愛想能吃喝买送做当养带请让怕生过]|[今明昨去后前][天年晚]|[上下本][周个月]"
    r"|周[一二三四五六日末]|喜欢|喜歡|讨厌|现在|目前|正在|打算|准备|计划|决定|已经|一起|一直|特别|非常|结婚|怀孕|推荐|搬|换|开|希望)"
)
_GIVEN = rf"[\p{{Han}}--[{_GRAMMAR}]]{{1,2}}?"
_HONORIFIC = "(?:医生|醫生|老师|老師|教授|先生|女士|阿姨|师傅|律师|经理)"
HONORIFIC = regex.compile(rf"{_HONORIFIC}$")

_CALLED = r"""(?:名字是|名为|名為|昵称是|(?<![喊尖呼大吼])叫[做作]?+)(?![我你他她它了着的过什啥醒车外来去个一])
              (?P<name>\p{Han}{2,4}?)(?=\P{Han}|$|[的是在和跟了吧吗呢啊呀也就今很])"""
# Each with whether a match is surely a name. Of two that overlap, the first in this list wins.
_FORMS = (
    (_CALLED, True),
    (rf"(?P<name>(?:{_SURNAME}|(?![小老阿任向于]){_DOUBTFUL_SURNAME}){_HONORIFIC})", True),
    (
        rf"(?<=^|\P{{Han}}|[和跟与與给給是找陪帮请]|{CHINESE_TERM})(?P<name>[小老]{_SURNAME}|{_SURNAME}{_GIVEN}){_END}",
        True,
    ),
    (rf"(?<={CHINESE_TERM})(?!{CHINESE_TERM}|[天年常偷刚好慢悄])(?P<name>(\p{{Han}})\2)", True),  # 儿子乐乐
    (rf"(?<={CHINESE_TERM}是?)(?P<name>{_DOUBTFUL_SURNAME}{_GIVEN}){_END}", False),
)


@cache
def _compiled_forms() -> list[tuple[regex.Pattern[str], bool]]:
    """On first need, since every command would otherwise wait for it."""
    return [(regex.compile(pattern, regex.VERBOSE | regex.V1), is_sure) for pattern, is_sure in _FORMS]


def find(text: str) -> Iterator[tuple[int, str, bool]]:
    """Where each name starts, the name, and whether it surely is one."""
    taken: set[int] = set()
    for pattern, is_sure in () if text.isascii() else _compiled_forms():
        for match in pattern.finditer(text):
            if taken.isdisjoint(places := range(*match.span("name"))):
                taken.update(places)
                yield places.start, match["name"], is_sure


def given_name(name: str) -> str:
    """A given name of one character is not used alone, so such a name stays whole."""
    is_full = len(name) == 3 and regex.match(f"{_SURNAME}|{_DOUBTFUL_SURNAME}", name) and not HONORIFIC.search(name)
    return name[1:] if is_full else name
