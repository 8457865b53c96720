"""What a coding client may be told unasked: it would be harmless on a colleague's screen.

Whatever the judges have not read counts as private.
"""

from collections.abc import Sequence

from remembrancer.models.judging.judges import Judgement, Judges
from remembrancer.records.filters import Allowance
from remembrancer.records.items import Memory
from remembrancer.text.private import OMITTED
from remembrancer.text.quoting import unquote
from remembrancer.text.sentences import sentences

_DELICATE = 0.5
# Of memories with no project: how assistants should work, and technical tastes.
ANYWHERE: Sequence[Allowance] = (Allowance(("assistant", "tech"), private_below=0.3),)
# A taste in code is often judged to be about a project. `is_taste` tells the two apart.
PERHAPS_A_TASTE: Sequence[Allowance] = (Allowance(("project",), private_below=0.3),)
# A project's name on a memory is evidence that it is work, but no proof.
IN_THE_PROJECT: Sequence[Allowance] = (
    Allowance(("project", "tech", "assistant", "work", "plans", "events", "other"), private_below=0.5),
    Allowance(("project", "tech", "work"), sensitive_below=0.1),
)
_PLAINLY_CODE = (Allowance(("project", "tech"), private_below=0.5),)
_SURELY_PRIVATE = 0.9
_TASTE_SENTENCES = 4
# A longer reply says enough to be judged by its own sentences.
_TELLING_BYTES = 200


def admits(allowances: Sequence[Allowance], judged: Memory | Judgement) -> bool:
    if isinstance(judged, Memory) and not judged.judged:
        return False
    return any(each.admits(judged.topic, judged.private, judged.sensitive) for each in allowances)


def is_taste(judges: Judges | None, memory: Memory) -> bool:
    """A way of working that is told of the person. Some project's rule is one too, but reads as a decision."""
    if judges is None or memory.memory_type != "procedural" or not admits(PERHAPS_A_TASTE, memory):
        return False
    [roles] = judges.sentences([sentences(unquote(memory.content).words)[:_TASTE_SENTENCES]])
    return bool(roles) and all(each["fact"] >= 0.5 for each in roles)


def suits_any_project(judges: Judges | None, memory: Memory) -> bool:
    return admits(ANYWHERE, memory) or is_taste(judges, memory)


def is_work(judges: Judges, text: str) -> bool:
    """For words from a project that have no stored judgement of their own."""
    return admits(IN_THE_PROJECT, judges.memories([text])[0])


def is_private_life(judges: Judges, text: str) -> bool:
    [judged] = judges.memories([text])
    is_private = judged.private >= _SURELY_PRIVATE or judged.sensitive >= _DELICATE
    return is_private and not admits(IN_THE_PROJECT, judged)


def gives_away(judges: Judges, prompt: str, reply: str) -> bool:
    """Whether a reply may answer a private prompt, however harmless its words look."""
    if without_private_talk(judges, prompt):
        return False
    asked, answered = judges.memories([prompt, reply])
    # A prompt such as "Number two" could be about anything, and then the reply tells.
    is_delicate = asked.private >= _SURELY_PRIVATE and asked.sensitive >= _DELICATE
    return is_delicate or (len(reply.encode()) < _TELLING_BYTES and not admits(_PLAINLY_CODE, answered))


def holds_no_private_talk(judges: Judges, text: str) -> bool:
    return without_private_talk(judges, text) == text


def without_private_talk(judges: Judges, text: str) -> str:
    """A mark stands for the sentences that are left out. Empty if they all are."""
    said = sentences(text)
    whole, *parts = judges.memories([text, *said])
    # Alone, a short sentence such as "Moved the store." could be about anything.
    is_shop_talk = admits(IN_THE_PROJECT, whole)
    kept: list[str] = []
    for sentence, judged in zip(said, parts, strict=True):
        is_harmless = is_shop_talk and judged.private < _SURELY_PRIVATE and judged.sensitive < _DELICATE
        if is_harmless or admits(IN_THE_PROJECT, judged):
            kept.append(sentence)
        elif kept[-1:] != [OMITTED]:
            kept.append(OMITTED)
    return text if kept == said else "" if kept == [OMITTED] else " ".join(kept)
