"""Which facts a close friend would know, in the order in which they are needed."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import get_args

from remembrancer.memory.graph.statements import is_statement
from remembrancer.memory.profile.facts import Fact, fact_of, stand_ins
from remembrancer.models.judging.labels import Topic
from remembrancer.records.filters import Filter
from remembrancer.records.items import Memory, Type
from remembrancer.records.occasions import ANY_YEAR, Occasion
from remembrancer.storage.queries import memory_queries, people_queries, profile_queries
from remembrancer.storage.queries.profile_queries import Candidate
from remembrancer.storage.rows import to_time
from remembrancer.storage.transaction import Transaction
from remembrancer.text.roles import PETS
from remembrancer.text.secrets import find_secret

PINNED, BOUNDARIES, UNSORTED = "pinned", "boundaries", "unsorted"
TOPICS: tuple[str, ...] = tuple(each for each in get_args(Topic) if each != "project")

# All of these are on the judges' scale of need, from 0 to 1.
_SAFETY, _LEADING, _TRIVIA, _WORTH_TELLING = 0.8, 0.5, 0.35, 0.27
_JUST_BELOW = 0.001
# What is said of these holds until something else is.
_CIRCUMSTANCES = ("identity", "home", "work")
# The first fact of these topics says who someone is, where they live, what they do and how to treat them.
_FIRST_OF_TOPIC = {"identity": 0.25, "home": 0.15, "work": 0.15, "assistant": 0.15, "pets": 0.1, "study": 0.05}
# What each fact that a topic already has takes from its next. A life holds several close people.
_CROWDING, _CROWDING_OF_PEOPLE = 0.09, 0.045
_LEARNED = 0.03
_IMPORTANCE = 0.5
# News loses half of this in `_NEWS_DAYS`.
_NEWS, _NEWS_DAYS = 0.3, 45
# Until the judges have read a memory, its type is all there is to go by.
_NEED_BY_TYPE: dict[Type, float] = {"relationship": 0.6, "preference": 0.5, "habit": 0.5, "goal": 0.5, "fact": 0.45}
_MOST_SAFETY, _TRIVIA_PER_TOPIC, _FEW = 8, 2, 12
_PER_TOPIC, _LATEST = 12, 30


@dataclass(frozen=True)
class Chosen:
    fact: Fact
    # A judged topic, or `PINNED`, `BOUNDARIES` or `UNSORTED`.
    topic: str
    # Whether it must be told, however little room there is.
    essential: bool
    # Only what is pinned or vital is shown although a later memory seems to have taken its place.
    outdated_by: str | None = None


def choose(tx: Transaction, namespace: str, now: datetime, limit: int | None, but_for: Collection[str]) -> list[Chosen]:
    """What is essential, and then up to `limit` more by need. `now` is in the user's time zone."""
    pins = memory_queries.pins(tx, Filter(namespaces=(namespace,)))
    found = list(filter(_is_personal, profile_queries.candidates(tx, namespace, TOPICS, _PER_TOPIC, _LATEST)))
    later = stand_ins(tx, [each.id for each in pins] + [each.id for each in found])
    places = _places(tx, namespace, found, later, now)
    for memory_id in (*but_for, *(each.id for each in pins)):
        places.pop(memory_id, None)

    order = _in_order(places, limit)
    memories, zone = tx[Memory].get_many(memory_id for memory_id, _ in order), now.tzinfo
    chosen = [Chosen(fact_of(each, zone), PINNED, True, later.get(each.id)) for each in pins]
    chosen += [Chosen(fact_of(memories[key], zone), places[key][1], must, later.get(key)) for key, must in order]
    distinct = {each.fact.content: each for each in reversed(chosen)}
    return [each for each in chosen if distinct[each.fact.content] is each and not find_secret(each.fact.content)]


def _places(
    tx: Transaction, namespace: str, found: list[Candidate], later: dict[str, str], now: datetime
) -> dict[str, tuple[float, str]]:
    """The worth and the topic of each memory that may be shown."""
    over, successors = _plans_that_are_over(tx, found, now), tx[Memory].get_many(later.values())
    # "Priya was promoted" is about work, but it does not say what the user does.
    subjects = people_queries.subject_roles(tx, namespace, [each.id for each in found])
    places: dict[str, tuple[float, str]] = {}
    for each in (each for each in found if each.id not in over):
        topic = ("pets" if subjects[each.id] in PETS else "people") if each.id in subjects else each.topic
        place = (2.0, BOUNDARIES) if each.type == "boundary" else (_worth(each, now), topic or UNSORTED)
        successor, shown = successors.get(later.get(each.id, "")), each.id
        # A successor takes its place: "moved to Porto" is needed as much as "lives in Ghent" was. But a guess that
        # even crosses topics is too weak to hide an allergy, a boundary or the user's name.
        is_vital = place[0] >= _SAFETY or topic == "identity"
        if successor and (successor.topic == each.topic or not is_vital):
            shown = successor.id
            # A name in a chat may be a role or a joke, so what was only learned stands beside who the person is.
            if topic == "identity" and successor.derived:
                places[each.id] = max(place, places.get(each.id, place))
        places[shown] = max(place, places.get(shown, place))
    return places | _rivals(places, found, later, now)


def _rivals(
    places: dict[str, tuple[float, str]], found: list[Candidate], later: dict[str, str], now: datetime
) -> dict[str, tuple[float, str]]:
    """Better places, beside a topic's first fact, for its newest and for those that a doubtful guess outdates.

    The judges can miss that a move outdates an address. A reader who sees both, with their dates, does not.
    """
    lifted = {}
    for topic in _CIRCUMSTANCES:
        own = [each for each in found if each.id in places and places[each.id][1] == topic]
        if leading := [each for each in own if each.need >= _LEADING]:
            newest = max(leading, key=lambda each: (to_time(each.about_at).astimezone(now.tzinfo).date(), each.need))
            first = min(max(places[each.id][0] for each in own), _SAFETY)
            lifted[newest.id] = max(places[newest.id], (first - 2 * _JUST_BELOW, topic))
            lifted |= {e.id: max(places[e.id], (first - _JUST_BELOW, topic)) for e in leading if e.id in later}
    return lifted


def _is_personal(each: Candidate) -> bool:
    is_of_life = each.topic != "project" and is_statement(each.characters, each.source)
    return bool(each.is_personal) and (is_of_life or each.type == "boundary")


def _is_plan(each: Candidate) -> bool:
    return each.memory_type == "prospective" or each.topic == "plans"


def _plans_that_are_over(tx: Transaction, found: list[Candidate], now: datetime) -> set[str]:
    # A dose that "goes up on 2 December" matters most once that day has passed. A visit to the dentist does not.
    found = [each for each in found if each.need < (_LEADING if each.topic == "health" else _SAFETY)]
    found = [each for each in found if each.type != "boundary"]
    plans = {each.id for each in found if _is_plan(each)}
    # What began on that day may still hold: "starts at the clinic tomorrow".
    lasting = {each.id for each in found if each.topic in _CIRCUMSTANCES}
    last_days: dict[str, str] = {}
    for each in tx[Occasion].find(memory_id=[each.id for each in found]):
        is_meant = each.memory_id in plans or (each.is_sure and each.memory_id not in lasting)
        if is_meant and not each.last_day.startswith(f"{ANY_YEAR:04}"):
            last_days[each.memory_id] = max(each.last_day, last_days.get(each.memory_id, ""))
    return {memory_id for memory_id, day in last_days.items() if day < now.date().isoformat()}


def _worth(each: Candidate, now: datetime) -> float:
    worth = each.need if each.judged else _NEED_BY_TYPE.get(each.type, 0.3)
    is_condition = each.topic == "health" and each.type != "event"
    if each.judged and worth < _SAFETY and not is_condition and (_is_plan(each) or each.memory_type == "episodic"):
        days = max((now - to_time(each.about_at)).days, 0)
        worth -= _NEWS * (1 - 0.5 ** (days / _NEWS_DAYS))
    # An importance that an assistant set too low must not hide an allergy.
    importance = max(each.importance - 0.6, 0 if worth >= _SAFETY else -0.1)
    return worth + _IMPORTANCE * importance - _LEARNED * (each.derived and worth < _SAFETY)


def _in_order(places: dict[str, tuple[float, str]], limit: int | None) -> list[tuple[str, bool]]:
    """Ids, each with whether it is essential."""
    boundaries, others = [], []
    essential: list[str] = []
    taken: Counter[str] = Counter()
    for memory_id, (worth, topic) in sorted(places.items(), key=lambda pair: -pair[1][0]):
        if topic == BOUNDARIES:
            boundaries.append(memory_id)
        elif worth >= _SAFETY and len(essential) < _MOST_SAFETY:
            essential.append(memory_id)
        elif worth >= _TRIVIA or taken[topic] < _TRIVIA_PER_TOPIC or topic == UNSORTED:
            crowding = {"people": _CROWDING_OF_PEOPLE, UNSORTED: 0}.get(topic, _CROWDING) * taken[topic]
            opening = 0 if taken[topic] or worth < _TRIVIA else _FIRST_OF_TOPIC.get(topic, 0)
            others.append((worth + opening - crowding, memory_id))
            taken[topic] += 1
    others.sort(key=lambda pair: -pair[0])
    # What is little needed is told only while there is little else.
    told = [each for at, (worth, each) in enumerate(others) if worth >= _WORTH_TELLING or at < _FEW]
    return [(each, True) for each in (*boundaries, *essential)] + [(each, False) for each in told[:limit]]
