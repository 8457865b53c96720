"""The terms for what someone is to a person. Terms that share a role can mean the same one."""

import regex

# The role, and then its other terms. A hyphen in a term may also be written as a space.
_KIN = """
mother mum mom mummy mommy mama 妈妈 媽媽 母亲 母親 老妈 妈 媽
father dad daddy papa 爸爸 父亲 父親 老爸 爸
sister sis
elder_sister 姐姐 姐
younger_sister 妹妹 妹
brother
elder_brother 哥哥 哥
younger_brother 弟弟 弟
daughter 女儿 女兒 闺女
son 儿子 兒子
grandmother grandma granny gran
paternal_grandmother 奶奶 祖母
maternal_grandmother 外婆 姥姥
grandfather grandpa grandad
paternal_grandfather 爷爷 爺爺 祖父
maternal_grandfather 外公 姥爷
granddaughter 孙女 外孙女
grandson 孙子 外孙
aunt auntie
paternal_aunt 姑姑 姑妈
maternal_aunt 姨妈 小姨
uncle
paternal_uncle 叔叔 伯伯
maternal_uncle 舅舅
cousin
elder_female_cousin 表姐 堂姐
younger_female_cousin 表妹 堂妹
elder_male_cousin 表哥 堂哥
younger_male_cousin 表弟 堂弟
niece 侄女 外甥女
nephew 侄子 外甥
stepmother stepmum stepmom 继母
stepfather stepdad 继父
mother-in-law 婆婆 岳母
father-in-law 公公 岳父
sister-in-law 嫂子 弟妹
brother-in-law 姐夫 妹夫
"""
_OTHERS = """
partner wife husband spouse girlfriend boyfriend fiancé fiancée fiance fiancee
partner 妻子 老婆 太太 丈夫 老公 爱人 女朋友 男朋友 女友 男友 未婚妻 未婚夫 伴侣
ex ex-wife ex-husband ex-girlfriend ex-boyfriend ex-partner 前任 前妻 前夫 前女友 前男友
friend 朋友 好友 好朋友 闺蜜 閨蜜
flatmate roommate housemate 室友
neighbour neighbor 邻居 鄰居
boss manager supervisor 老板 老闆 上司 领导 经理 主管
colleague coworker co-worker teammate 同事
classmate 同学 同學
teacher tutor 老师 老師 导师
doctor gp 医生 醫生
dentist 牙医
therapist counsellor counselor 咨询师
landlord landlady 房东 房東
dog puppy 狗狗 小狗 狗
cat kitten 猫咪 小猫 猫 貓
"""
ROLES = {term: line.split()[0].replace("_", " ") for line in (_KIN + _OTHERS).splitlines() for term in line.split()}
# The role of the user's own name.
SELF = "self"
PETS = ("dog", "cat")
# No later news ends these, as it may end a job or a romance.
LASTING = frozenset({SELF, *PETS, *(ROLES[term] for term in _KIN.split())})


def _any_of(terms: list[str]) -> str:
    return "|".join(term.replace("-", "[- ]") for term in sorted(terms, key=len, reverse=True))


_ALPHABETIC = _any_of([term for term in ROLES if term[0].isascii()])
_LONG, _SHORT = (_any_of([each for each in ROLES if not each[0].isascii() and (len(each) > 1) == n]) for n in (1, 0))
# One character is a term only straight after its owner, or before a name that is being given.
CHINESE_TERM = rf"(?:{_LONG}|(?<=[我户戶的])(?:{_SHORT})(?![粮糧砂们])|(?:{_SHORT})(?=[，,]?(?:名字?)?叫))"
TERM = regex.compile(rf"(?<![A-Za-z-])(?P<term>{_ALPHABETIC})s?(?![A-Za-z-])|(?P<term>{CHINESE_TERM})", regex.I)


def role_of(term: str) -> str:
    return ROLES.get(term.lower().replace(" ", "-"), "")


def kinds_of(role: str) -> set[str]:
    """With the narrower roles that Chinese tells apart: a sister is an elder or a younger one."""
    return {each for each in ROLES.values() if each == role or each.endswith(f" {role}")}
