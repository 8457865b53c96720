"""Options and the way to the store, as every command uses them."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, Annotated

import typer

from remembrancer.cli.visit import current_visit
from remembrancer.errors import InvalidInput

if TYPE_CHECKING:
    from datetime import datetime

    from remembrancer.context import Context

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Namespace = Annotated[str | None, typer.Option("--namespace", "-n", help="The namespace.", show_default="default")]
AnyNamespace = Annotated[str | None, typer.Option("--namespace", "-n", help="Only this namespace.")]
Project = Annotated[str | None, typer.Option(help="The project.")]
Limit = Annotated[int, typer.Option("--limit", min=1, max=100_000, help="Show at most this many.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would change, and change nothing.")]
Id = Annotated[str, typer.Argument(metavar="ID")]


def open_local(namespace: str | None = None, *, download: bool = True) -> Context:
    from remembrancer.records.caller import Caller
    from remembrancer.settings import load_settings
    from remembrancer.upkeep.opening import open_context

    return open_context(load_settings(), Caller(preferred_namespace=namespace), download=download)


@contextmanager
def opened(namespace: str | None = None, project: str | None = None, *, download: bool = True) -> Iterator[Context]:
    """The store, as the user `local`. A command passes the namespace and project that it was given, to be checked."""
    from remembrancer.cli import output
    from remembrancer.memory.listing import unknown_place

    visit = current_visit()
    with nullcontext(visit.ctx) if visit else _own_store(download) as ctx:
        notice = unknown_place(ctx, namespace, project)
        yield ctx
        if notice:
            output.warn(notice)


@contextmanager
def _own_store(download: bool) -> Iterator[Context]:
    ctx = open_local(download=download)
    try:
        yield ctx
        if ctx.store.engine.needs_scrub():
            from remembrancer.upkeep import settling

            settling.finish(ctx)
    finally:
        ctx.store.close()


def only(namespace: str | None) -> tuple[str, ...] | None:
    return None if namespace is None else (namespace,)


def read_time(ctx: Context, value: str | None, *, until: bool = False) -> datetime | None:
    from remembrancer.text.dates.times import parse_time, parse_until

    return (parse_until if until else parse_time)(value, ctx.zone()) if value else None


def read_text(value: str) -> str:
    """The argument, or standard input for "-"."""
    from remembrancer import limits

    if value != "-":
        return value
    try:
        with open(sys.stdin.fileno(), encoding="utf-8-sig", closefd=False) as stdin:
            return stdin.read(limits.CONTENT_CHARACTERS + 1)
    except UnicodeDecodeError:
        raise InvalidInput("Standard input is not UTF-8 text.") from None


def confirm(question: str, yes: bool) -> None:
    if not yes:
        typer.confirm(question, abort=True, err=True)
