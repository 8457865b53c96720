"""Tables, JSON and progress bars. Users' text is always printed as text, never as markup or terminal codes."""

from __future__ import annotations

import dataclasses
import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from remembrancer.cli.visit import current_visit

if TYPE_CHECKING:
    from zoneinfo import ZoneInfo

    from rich.console import Console

    from remembrancer.context import Progress
    from remembrancer.records.items import Memory

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_PARAGRAPH_BREAK = re.compile(r"\n\s*\n")
_PREVIEW = 300
_LONGEST_ID = 40
_INTERNAL_FIELDS = frozenset(
    {"words_digest", "line_digest", "origin", "digested", "dated", "quotes", "basis", "outlived", "highlight"}
)


def print_json(value: Any) -> None:
    _print(json.dumps(value, ensure_ascii=False, indent=2, default=_plain))


def report(as_json: bool, value: Any, text: str) -> None:
    if as_json:
        print_json(value)
    else:
        say(text)


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        names = (field.name for field in dataclasses.fields(value))
        return {name: getattr(value, name) for name in names if name not in _INTERNAL_FIELDS}
    if isinstance(value, datetime):
        from remembrancer.text.dates.times import format_time

        return format_time(value)
    if isinstance(value, date | Path):
        return str(value)
    raise TypeError(type(value))


def say(text: str = "") -> None:
    _print(_CONTROL.sub("", text))


def warn(text: str) -> None:
    visit = current_visit()
    print(_CONTROL.sub("", text), file=visit.warned if visit else sys.stderr)


def _print(text: str) -> None:
    visit = current_visit()
    print(text, file=visit.printed if visit else sys.stdout)


def preview(text: str, length: int = _PREVIEW) -> str:
    # Without a mark, a note's title would run into its first sentence.
    line = " / ".join(" ".join(each.split()) for each in _PARAGRAPH_BREAK.split(text[: length * 2].strip()))
    return line if len(line) <= length and len(text) <= length * 2 else line[: length - 1] + "…"


def day(moment: datetime, zone: ZoneInfo) -> str:
    return moment.astimezone(zone).date().isoformat()


def minute(moment: datetime, zone: ZoneInfo) -> str:
    return moment.astimezone(zone).strftime("%Y-%m-%d %H:%M")


def count(number: int, one: str, many: str | None = None) -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def table(headers: Sequence[str], rows: Iterable[Sequence[object]], *, empty: str = "Nothing to show.") -> None:
    """A cell's lines after the first are dimmed. Columns of single words do not wrap, so ids stay whole."""
    cells = [[_CONTROL.sub("", str(cell)) for cell in row] for row in rows]
    if not cells:
        say(empty)
        return
    from rich import box
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, show_header=any(headers))
    for at, header in enumerate(headers):
        grid.add_column(header, overflow="fold", no_wrap=all(_is_one_word(row[at]) for row in cells))
    for row in cells:
        parts = [cell.partition("\n") for cell in row]
        grid.add_row(*(Text.assemble(first, (gap + rest, "dim")) for first, gap, rest in parts))
    _console().print(grid)


def _is_one_word(cell: str) -> bool:
    """A long path must wrap all the same, or every column would be cut short to make room."""
    return " " not in cell and cell.isascii() and len(cell) <= _LONGEST_ID


def _console() -> Console:
    from rich.console import Console

    if not (visit := current_visit()):
        return Console()
    # All is stated, or Rich would go by the server's surroundings. A table has no use for the height.
    styles: Literal["standard"] | None = "standard" if visit.is_styled else None
    return Console(file=visit.printed, width=visit.columns, height=25, color_system=styles, legacy_windows=False)


def memory_table(memories: Iterable[Memory], zone: ZoneInfo, *, empty: str = "No memories.") -> None:
    def describe(memory: Memory) -> str:
        status = memory.status if memory.status != "active" else ""
        namespace = memory.namespace if memory.namespace != "default" else ""
        marks = (memory.id, "pinned" if memory.pinned else "", status, namespace, memory.project, *memory.entities[:3])
        return f"{preview(memory.content)}\n{' · '.join(filter(None, marks))}"

    rows = ((day(memory.about_at, zone), memory.type, describe(memory)) for memory in memories)
    table(("Date", "Type", "Memory"), rows, empty=empty)


@contextmanager
def progress_bar(label: str) -> Iterator[Progress]:
    """On standard error, and only on a terminal."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    columns = (progress.TextColumn(label), progress.BarColumn(), progress.MofNCompleteColumn())
    bar = progress.Progress(*columns, progress.TimeRemainingColumn(), console=console, transient=True)
    task = bar.add_task(label, total=None)

    def report(done: int, total: int | None) -> None:
        # Started late, so that it does not draw over a download's own bar.
        if console.is_terminal:
            bar.start()
        bar.update(task, completed=done, total=total)

    try:
        yield report
    finally:
        if console.is_terminal:
            bar.stop()
