"""What a user may see and set of the service itself."""

from dataclasses import dataclass
from functools import cache
from pathlib import PurePath
from zoneinfo import available_timezones

from remembrancer.context import Context
from remembrancer.errors import InvalidInput
from remembrancer.memory import zones
from remembrancer.upkeep import health

_REGIONS = ("Africa", "America", "Asia", "Atlantic", "Australia", "Europe", "Indian", "Pacific")
# China's time is known by a city that has no zone of its name.
_BEIJING = dict.fromkeys(("beijing", "北京", "北京时间", "上海"), "Asia/Shanghai")


@dataclass(frozen=True)
class IndexState:
    engine: str
    model: str
    searches_by_meaning: bool
    # Passages that only keywords can find so far. None for a confined caller, since it counts every namespace.
    backlog: int | None
    # How many passages there are, those of the backlog included.
    passages: int | None


def index_state(ctx: Context) -> IndexState:
    """With nothing that tells where the server keeps its files."""
    found = health.health(ctx)
    is_ready = found.problem is None and ctx.embeddings.is_downloaded
    backlog = found.backlog if ctx.caller.namespaces is None else None
    model = PurePath(found.embedding_model).name.partition("@")[0]
    return IndexState(found.engine, model, is_ready, backlog, found.passages)


@cache
def timezones() -> dict[str, str]:
    """Their names, by the same in lower case."""
    return {name.lower(): name for name in sorted(available_timezones())}


@cache
def _by_city() -> dict[str, str]:
    zones_of_cities = [name for name in timezones().values() if name.partition("/")[0] in _REGIONS]
    return {name.rpartition("/")[2].lower(): name for name in zones_of_cities} | _BEIJING


def set_timezone(ctx: Context, name: str) -> None:
    """A zone's city alone will do. A blank name goes back to the server's setting."""
    ctx.caller.require_full_access()
    key = "_".join(name.lower().split())
    known = timezones().get(key) or _by_city().get(key)
    if name.strip() and known is None:
        raise InvalidInput(f"{name[:60]!r} is not a time zone. Use a name such as Europe/Paris.")
    with ctx.write() as tx:
        tx.set_timezone(known)
        zones.follow(ctx, tx)
    ctx.embeddings.work_waiting.set()
