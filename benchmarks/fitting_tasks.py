"""The stores and questions that the ranker is fitted on. The encoder was trained on none of them."""

import random
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import groupby
from pathlib import Path

from benchmarks import tasks
from benchmarks.tasks import Entry, Question, Task
from training import corpus

_TINY_STORES = 100
_STRAY_QUESTIONS = 15
_FACTS_PER_STORE = 36
_ASKING_FOR_A_DAY = ("What happened on {}?", "what did I do on {}", "Anything from {}?", "remind me about {}", "{}")
_WITH_A_NUMBER = (
    ("PR {} moves the retry logic into the client.", "PR {}"),
    ("Ticket OPS-{} is about a slow export.", "what was OPS-{} about?"),
    ("Invoice {} is still unpaid.", "status of invoice {}"),
    ("The build fails with error E{}.", "E{}"),
)
# A memory, and a bare word in another language that should find it.
_TRANSLATED = {
    "I keep a hedgehog in the garden.": "刺猬",
    "The user plays the accordion.": "手风琴",
    "I can't stand celery.": "芹菜",
    "My umbrella is at the office.": "雨伞",
    "The user has asthma.": "哮喘",
    "We adopted a donkey.": "Esel",
    "I go skiing every winter.": "滑雪",
    "The user grows strawberries.": "fresas",
    "My glasses are broken.": "眼镜",
    "I collect stamps.": "邮票",
    "The fridge makes a noise.": "冰箱",
    "I am afraid of spiders.": "araignée",
    "我养了两只仓鼠。": "hamster",
    "用户喜欢吃芒果。": "mango",
    "我的护照快过期了。": "passport",
    "我在学围棋。": "board game",
    "用户每周去钓鱼。": "fishing",
    "我家的洗衣机坏了。": "washer",
    "我害怕蛇。": "snake",
    "我有一架望远镜。": "telescope",
    "Ich habe ein Kaninchen.": "rabbit",
    "Tengo una moto roja.": "motorbike",
    "Je fais de l'escalade.": "climbing",
}


def fitting_tasks(data: Path) -> list[Task]:
    chance = random.Random(0)
    sets = [tasks.everyday(tasks.HERE / f"{name}.json") for name in ("everyday", "everyday-extra")]
    silent = [question for each in sets for question in each.unrelated if question.kind in tasks.SILENT] + _idle_talk()
    made = [*tasks.conversations(data), *_chats(), *_invented_facts(chance), *_passages(), _days(sets[0], chance)]
    made += [_numbers(sets[1], chance), _words(sets[1]), *sets]
    made = [replace(each, unrelated=each.unrelated + chance.sample(silent, _STRAY_QUESTIONS)) for each in made]
    transcripts = [each for each in made if each.benchmark == "sittings"]
    for each, other in zip(sets, transcripts, strict=False):
        made.append(replace(each, name=f"mixed-{each.name}", entries=other.entries[:8] + each.entries))
    for number in range(_TINY_STORES):
        whole = chance.choice(sets)
        entries = chance.sample(whole.entries, chance.choice([1, 1, 2, 3, 5, 10]))
        held = frozenset().union(*(entry.evidence for entry in entries))
        answered = [question for question in whole.questions if question.evidence & held]
        others = [Question(each.text, "unknown") for each in chance.sample(whole.questions, 2) if each not in answered]
        made.append(Task("everyday", f"tiny-{number}", entries, answered, others + chance.sample(silent, 2)))
    return made


def _idle_talk() -> list[Question]:
    """Messages that neither tell nor ask anything about the person."""
    return [
        Question(" ".join(each.sentences), "smalltalk" if each.asks == "chat" else "general")
        for each in corpus.messages("dev")
        if each.asks in ("chat", "general") and set(each.labels) == {"none"}
    ]


def _chats() -> list[Task]:
    made = []
    for person, sittings in groupby(
        sorted(tasks.lines(tasks.HERE / "chats.jsonl"), key=lambda each: each["person"]), lambda each: each["person"]
    ):
        entries, questions, unanswered = [], [], []
        for number, sitting in enumerate(sittings):
            date = tasks.moment(sitting["date"]) + timedelta(minutes=number)
            for at, text in enumerate(sitting["turns"]):
                entries.append(Entry(text, frozenset([f"{number}:{at}"]), date, role="assistant" if at % 2 else "user"))
            for each in sitting.get("questions", ()):
                questions.append(Question(each["text"], "chat", frozenset(f"{number}:{at}" for at in each["answers"])))
            unanswered += [Question(text, "unknown") for text in sitting.get("unanswered", ())]
        made.append(Task("turns", f"chats-{person}", entries, questions, unanswered))
    return made


def _invented_facts(chance: random.Random) -> list[Task]:
    """A few dozen facts a store, a third of them with a look-alike. Questions and requests must find the fact."""
    facts, made = corpus.facts("dev"), []
    for start in range(0, len(facts) - _FACTS_PER_STORE // 2, _FACTS_PER_STORE):
        entries, questions, unanswered = [], [], []
        for number, fact in enumerate(facts[start : start + _FACTS_PER_STORE]):
            evidence = frozenset([str(number)])
            entries.append(Entry(fact.wordings[0], evidence))
            entries += [Entry(text, frozenset()) for text in fact.look_alikes[: number % 3 == 0]]
            questions += [Question(fact.question, "question", evidence), Question(fact.request, "request", evidence)]
            unanswered += [Question(fact.near_miss, "near miss")] * (number % 2)
        others = facts[:start] + facts[start + _FACTS_PER_STORE :]
        unanswered += [Question(each.near_miss, "unknown") for each in chance.sample(others, _FACTS_PER_STORE // 2)]
        made.append(Task("everyday", f"facts-{start}", entries, questions, unanswered))
    return made


def _passages() -> list[Task]:
    made = []
    for batch, lines in groupby(corpus.passages("dev"), lambda each: each.batch):
        passages = [(each, frozenset([str(number)])) for number, each in enumerate(lines)]
        entries = [Entry(each.text, evidence) for each, evidence in passages]
        questions = [Question(text, "passage", evidence) for each, evidence in passages for text in each.queries]
        made.append(Task("everyday", f"passages-{batch}", entries, questions))
    return made


def _days(everyday: Task, chance: random.Random) -> Task:
    days = [datetime(2025, 1, 6, 12, tzinfo=UTC) + timedelta(days=4 * number) for number in range(45)]
    entries = [
        replace(each, date=(day := chance.choice(days)), evidence=frozenset([str(day)])) for each in everyday.entries
    ]
    questions = [
        Question(chance.choice(_ASKING_FOR_A_DAY).format(f"{day.day} {day:%B %Y}"), "day", frozenset([str(day)]))
        for day in days
        if any(each.date == day for each in entries)
    ]
    return Task("everyday", "days", entries, questions)


def _words(everyday: Task) -> Task:
    entries = [Entry(text, frozenset([word])) for text, word in _TRANSLATED.items()]
    questions = [Question(word, "word", frozenset([word])) for word in _TRANSLATED.values()]
    return Task("everyday", "words", everyday.entries + entries, questions)


def _numbers(everyday: Task, chance: random.Random) -> Task:
    entries, questions, unanswered = list(everyday.entries), [], []
    for text, query in _WITH_A_NUMBER:
        base = chance.randrange(1000, 9000)
        for at, number in enumerate(chance.sample(range(base, base + 20), 13)):
            if at < 10:
                entries.append(Entry(text.format(number), frozenset([query.format(number)])))
                questions.append(Question(query.format(number), "number", entries[-1].evidence))
            else:
                unanswered.append(Question(query.format(number), "unknown"))
    return Task("everyday", "numbers", entries, questions, unanswered)
