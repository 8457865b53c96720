"""WHERE clauses. Values always travel as parameters."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from remembrancer.records.filters import AGENT_PREFIX, Allowance, Filter
from remembrancer.records.items import Kind, label_key
from remembrancer.storage.rows import to_column
from remembrancer.text.clean import clean_text


@dataclass(frozen=True)
class Condition:
    """Clauses that must all hold. With none, it matches everything."""

    clauses: tuple[str, ...] = ()
    parameters: tuple[Any, ...] = ()

    @property
    def sql(self) -> str:
        # In parentheses, an OR in one clause cannot escape the others, nor the user's filter before them.
        return " AND ".join(f"({clause})" for clause in self.clauses) or "1 = 1"

    def __and__(self, other: "Condition") -> "Condition":
        return Condition(self.clauses + other.clauses, self.parameters + other.parameters)

    def __or__(self, other: "Condition") -> "Condition":
        return Condition((f"({self.sql}) OR ({other.sql})",), self.parameters + other.parameters)

    def __invert__(self) -> "Condition":
        return Condition((f"NOT ({self.sql})",), self.parameters)


NEVER = Condition(("1 = 0",))
# Without these very words SQLite would not use the partial index of messages.
IN_A_PROJECT = Condition(("project <> ''",))


def where(sql: str, *parameters: Any) -> Condition:
    return Condition((sql,), tuple(map(_parameter, parameters)))


def _parameter(value: Any) -> Any:
    # What is looked for is cleaned as what was stored, so that both engines accept it and agree.
    if isinstance(value, list):
        return [clean_text(each) for each in value] if value and isinstance(value[0], str) else value
    return clean_text(value) if isinstance(value, str) else to_column(value)


def equal(**columns: Any) -> Condition:
    """Each column equals its value, is in its list, or is NULL for None."""
    condition = Condition()
    for column, value in columns.items():
        if value is None:
            condition &= where(f"{column} IS NULL")
        elif not isinstance(value, list):
            condition &= where(f"{column} = ?", value)
        elif len(value) == 1:
            # Plain equality lets an index supply the order too.
            condition &= where(f"{column} = ?", value[0])
        else:
            condition &= where(f"{column} = ANY(?)", value) if value else NEVER
    return condition


def in_namespaces(wanted: Filter) -> Condition:
    if wanted.namespaces is not None:
        return equal(namespace=list(wanted.namespaces))
    if wanted.with_agents:
        return Condition()
    return where(f"substr(namespace, 1, {len(AGENT_PREFIX)}) <> ?", AGENT_PREFIX)


def matching(wanted: Filter, kind: Kind = "memory") -> Condition:
    """The one definition of which items a filter lets through."""
    condition = in_namespaces(wanted) & where("hidden = 0") & _status(wanted, kind)
    for bound, comparison in ((wanted.about_from, ">="), (wanted.about_to, "<="), (wanted.as_of, "<=")):
        if bound is not None:
            condition &= where(f"about_at {comparison} ?", bound)
    if wanted.projects and kind != "moment":
        condition &= equal(project=list(wanted.projects))
        if kind == "message" and "" not in wanted.projects:
            condition &= IN_A_PROJECT
    elif wanted.projects and "" not in wanted.projects:
        return NEVER
    memory_only = _memory_conditions(wanted)
    if memory_only and kind != "memory":
        return NEVER
    for each in memory_only:
        condition &= each
    return condition


def allowed(allowances: Sequence[Allowance]) -> Condition:
    """The judged memories that any of these lets through."""
    condition = NEVER
    for each in allowances:
        below = where("private < ? AND sensitive < ?", each.private_below, each.sensitive_below)
        condition |= equal(topic=list(each.topics)) & below
    return where("judged = 1") & condition


def _status(wanted: Filter, kind: Kind) -> Condition:
    condition = equal(status=list(wanted.statuses))
    if wanted.as_of is not None and kind == "memory":
        return condition | where("status = 'superseded' AND valid_until > ?", wanted.as_of)
    return condition


def _memory_conditions(wanted: Filter) -> list[Condition]:
    columns = {
        "type": list(wanted.types) or None,
        "memory_type": wanted.memory_type,
        "scope": wanted.scope,
        "language": wanted.language,
        "derived": wanted.derived,
    }
    conditions = [equal(**{column: value}) for column, value in columns.items() if value is not None]
    if wanted.pinned is not None:
        conditions.append(where("pin_priority IS NOT NULL" if wanted.pinned else "pin_priority IS NULL"))
    for field_name, values in (("tag", wanted.tags), ("entity", wanted.entities)):
        if values:
            tests = " OR ".join(["labels LIKE ? ESCAPE '!'"] * len(values))
            conditions.append(where(tests, *(_containing(label_key(field_name, value)) for value in values)))
    return conditions


def _containing(text: str) -> str:
    return "%" + text.replace("!", "!!").replace("%", "!%").replace("_", "!_") + "%"
