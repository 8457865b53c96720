"""Guess a memory's type and domain from cue words, in English and Chinese."""

import re

from remembrancer.text.indexing.terms import terms

_OPENING = 3000

_DAY = "(?:mon|tues|wednes|thurs|fri|satur|sun)day"

# Each cue is a type, a weight, English phrases and Chinese ones. Ties go to the earlier row.
_TYPE_CUES = [
    (  # decisions
        "semantic",
        3,
        r"decided|decision|chose|chosen|agreed|concluded|settled on|opted|went with|going with|picked \w+ over"
        r"|turns out|the reason",
        "决定|选择了|选用|选定|敲定|商定|同意|结论|采用|原因是",
    ),
    (  # preferences and conventions
        "procedural",
        3,
        r"prefer(?:s|red|ence)?|always|never(?! been)|(?:i|we) (?:really |don't |do not )?(?:like|love|hate|enjoy)"
        r"|likes|loves|hates|dislikes?|enjoys|favou?rite|can't stand|convention|rule|policy|avoids?|usually",
        "喜欢|偏好|讨厌|最爱|爱[吃喝看听]|习惯|总是|从不|一律|永远|规范|惯例|不要|禁止|务必",
    ),
    (  # procedures
        "procedural",
        3,
        r"how to|steps?|workflow|procedure|recipe|make sure|first\b.{1,200}\bthen|^to \w+(?=[^.,]{0,60}[,:])"
        r"|^(?:run|use|install|press|open|set|add|don't|do not)|then (?:run|click|press|add|restart)",
        "步骤|流程|做法|第一步|先.{1,60}(?:再|然后)|运行命令|如何",
    ),
    (  # plans
        "prospective",
        3,
        r"plan(?:s|ning)? (?:to|on)|going to|intends? to|needs? to|ha(?:ve|s) to|wants? to|hop(?:es?|ing) to|to-?do"
        rf"|deadline|due|remind|remember to|don't forget|scheduled|upcoming|tomorrow|by {_DAY}"
        rf"|next (?:week|weekend|month|year|quarter|sprint|spring|summer|autumn|fall|winter|{_DAY})",
        "打算|计划|准备[去在要]|将[要于在]|待办|截止|提醒|别忘|记得|明天|明早|明晚|后天|明年|下个?(?:周|月|星期|季度)|想去|之前要",
    ),
    ("prospective", 2, r"will|\w+'ll|soon|later|tonight|appointment", "要去|需要|得去|预约|稍后|今晚"),
    (  # events
        "episodic",
        3,
        rf"yesterday|ago|this morning|earlier|last (?:night|week|weekend|month|year|summer|winter|{_DAY})"
        r"|fixed|happened|incident|outage|crashed|broke",
        "昨天|昨晚|前天|刚才|刚刚|今早|去年|上个?(?:周|月|星期)|[天周月年]前|修复了|发生|故障|事故",
    ),
    (
        "episodic",
        2,
        r"today|went|met|saw|had|got|took|bought|ran|won|lost|came|gave|made|told|(?:i|we|he|she|they) (?:just )?\w+ed",
        "今天|了",
    ),
    (  # facts
        "semantic",
        1,
        r"is|are|am|has|have|lives?|works?|uses|runs on|means|owns|speaks|stores|depends on|supports|contains",
        "是|叫|住在|位于|有|使用|过敏|负责|属于",
    ),
    ("procedural", 2, r"must|should|every (?:day|morning|time)|whenever", "必须|应该|每次|每天"),
]
_TYPE_PATTERNS = [
    (kind, weight, re.compile(rf"\b(?:{english})\b|{chinese}", re.ASCII))
    for kind, weight, english, chinese in _TYPE_CUES
]

# For each domain, English words (matched by stem) and Chinese ones. Ties go to the earlier row.
_DOMAIN_CUES = {
    "security": (
        """password passphrase credential authentication auth oauth jwt token encryption vulnerability cve exploit
        firewall phishing malware ransomware breach 2fa mfa tls ssl certificate vpn security xss csrf ssh permission""",
        "密码 密钥 加密 漏洞 防火墙 钓鱼 认证 鉴权 权限 证书 攻击 安全 泄露 令牌",
    ),
    "health": (
        """doctor dr dentist hospital clinic medication medicine prescription allergy allergic symptom diagnosis
        diagnosed therapy therapist physio surgery vaccine blood pain headache migraine asthma diabetes diet sleep
        insomnia exercise workout gym yoga mg pill dose injury fever flu anxiety vitamin health disease knee""",
        "医生 医院 药 过敏 症状 体检 手术 疫苗 血压 血糖 疼 痛 失眠 睡眠 锻炼 健身 感冒 发烧 牙 健康 病",
    ),
    "finance": (
        """money budget salary tax invoice bank loan mortgage rent savings invest stock fund pension insurance payment
        pay paid debt credit expense revenue price cost dollar euro dividend refund bill finance financial""",
        "钱 预算 工资 税 发票 银行 贷 房租 存款 投资 股票 基金 保险 理财 信用卡 报销 收入 账单 利率",
    ),
    "technology": (
        """code api database server deploy bug python javascript typescript rust java docker kubernetes git repo
        postgres postgresql sql sqlite redis cache frontend backend compiler library framework linux laptop software
        endpoint config ci pipeline migration query script npm react aws cluster port latency commit branch merge
        lint app http json schema refactor""",
        "代码 接口 数据库 服务器 部署 程序 软件 前端 后端 缓存 编程 算法 框架 日志 电脑 测试 版本 配置 分支 集群",
    ),
    "work": (
        """meeting manager boss colleague coworker client customer project deadline team office job interview promotion
        hire presentation report sprint standup roadmap stakeholder career work contract quarterly company""",
        "会议 开会 周会 经理 老板 同事 客户 项目 团队 公司 工作 面试 升职 加班 汇报 出差 上班 领导 招聘",
    ),
    "personal": (
        """family mother mum mom father dad sister brother wife husband partner son daughter kid child children friend
        grandmother grandma grandfather aunt uncle cousin birthday wedding anniversary holiday vacation hobby pet dog
        cat garden cook dinner movie film music guitar piano novel hike trip home favourite favorite neighbour""",
        """家人 妈 爸 姐 妹 哥 弟 老婆 老公 妻子 丈夫 儿子 女儿 孩子 朋友 奶奶 爷爷
        生日 婚 旅行 旅游 爱好 猫 狗 电影 音乐 做饭 喜欢""",
    ),
}
_DOMAINS = {name: (frozenset(terms(english)), chinese.split()) for name, (english, chinese) in _DOMAIN_CUES.items()}


def memory_type(text: str) -> str:
    """`episodic`, `semantic`, `procedural` or `prospective`. Text with no cue is episodic."""
    opening = text[:_OPENING].strip().lower().replace("’", "'")
    scores: dict[str, int] = {}
    for kind, weight, pattern in _TYPE_PATTERNS:
        if pattern.search(opening):
            scores[kind] = scores.get(kind, 0) + weight
    return max(scores, key=scores.__getitem__, default="episodic")


def domain(text: str) -> str | None:
    """`technology`, `security`, `health`, `finance`, `personal` or `work`. Text with no cue has none."""
    opening = text[:_OPENING]
    stems = set(terms(opening))
    scores = {
        name: len(stems & english) + sum(word in opening for word in chinese)
        for name, (english, chinese) in _DOMAINS.items()
    }
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] else None
