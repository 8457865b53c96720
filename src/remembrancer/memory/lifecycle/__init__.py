"""Every change to the state or the text of an item, and all that follows from one.

`states` forgets and restores, `versions` replaces and revises, and `erasing` destroys. None of them needs to think of
the diary, hidden messages, proposals or the graph: every write ends in `following`, which sees what changed.
"""

from remembrancer.memory.lifecycle.erasing import Erased, Plan, erase, erase_items, plan_erase
from remembrancer.memory.lifecycle.erasures import has_forgotten_twin, was_erased
from remembrancer.memory.lifecycle.in_bulk import (
    count_hidden,
    erase_hidden,
    erase_namespace,
    hidden_messages,
    namespace_contents,
)
from remembrancer.memory.lifecycle.states import Forgotten, Restored, forget, in_sight, restore, restore_in_detail

__all__ = [
    "Erased",
    "Forgotten",
    "Plan",
    "Restored",
    "count_hidden",
    "erase",
    "erase_hidden",
    "erase_items",
    "erase_namespace",
    "forget",
    "has_forgotten_twin",
    "hidden_messages",
    "in_sight",
    "namespace_contents",
    "plan_erase",
    "restore",
    "restore_in_detail",
    "was_erased",
]
