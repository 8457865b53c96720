"""Whether a message asks for something to be forgotten. Only stored judgements are read."""

from remembrancer.models.judging.labels import FORGETTING, Role
from remembrancer.records.items import Message

# Chosen on the `dev` batches. In a project, "forget it" and "delete that" are nearly always about the work.
_ASKED, _ASKED_IN_A_PROJECT = 0.3, 0.8
# Of that chance, the share at which a way of pointing counts.
_POINTS = 0.3


def asks_to_forget(message: Message) -> dict[Role, str]:
    """The ways in which a judged message asks for something to be forgotten, each with the sentence that does."""
    found: dict[Role, str] = {}
    tells_something = any(each["roles"].get("fact", 0) >= 0.5 for each in message.notable)
    for each in message.notable:
        chances = {role: each["roles"].get(role, 0) for role in FORGETTING}
        if (total := sum(chances.values())) >= (_ASKED_IN_A_PROJECT if message.project else _ASKED):
            # "Don't keep that" could point either way, and beside a fact it means that fact.
            if tells_something and chances["forget_this"] > chances["forget_last"]:
                del chances["forget_last"]
            sentence = message.content[each["start"] : each["stop"]]
            found |= {role: sentence for role, chance in chances.items() if chance >= _POINTS * total}
    return found
