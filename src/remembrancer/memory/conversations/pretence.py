"""Whether a line is spoken inside a role-play. Alone, "My name is Vex" looks like any other fact."""

from datetime import timedelta

from remembrancer.records.items import Message
from remembrancer.storage.queries import night_queries
from remembrancer.storage.transaction import Transaction

# To take real talk for a game loses facts, so an opening must be surer than an ending.
_OPENS, _ENDS = 0.4, 0.15
# People seldom say that a game is over, and some chat in one conversation for years.
_MOST_LINES, _LONGEST = 200, timedelta(hours=6)


def is_in_character(tx: Transaction, message: Message) -> bool:
    if _chance(message, "pretence_ends") >= _ENDS:
        return False
    for line in night_queries.turns_of_pretence(tx, message, _MOST_LINES, message.created_at - _LONGEST):
        if _chance(line, "pretence") >= _OPENS:
            return True
        if _chance(line, "pretence_ends") >= _ENDS:
            return False
    return False


def _chance(line: Message, role: str) -> float:
    return max((each["roles"].get(role, 0) for each in line.notable), default=0)
