"""Named pages of running notes, which are never recalled and never changed automatically."""

from collections.abc import Sequence
from dataclasses import replace

from remembrancer import limits
from remembrancer.context import Context
from remembrancer.errors import InvalidInput, NotFound, TooLarge
from remembrancer.memory import checks, lookup
from remembrancer.memory.lifecycle import states, versions
from remembrancer.records.base import new_id
from remembrancer.records.items import Page, Status


def pages(ctx: Context, namespace: str | None = None, statuses: Sequence[Status] = ("active",)) -> list[Page]:
    """The latest edit first."""
    with ctx.read() as tx:
        found = tx[Page].find(namespace=ctx.caller.namespace(namespace), status=list(statuses))
    return sorted(found, key=lambda page: page.updated_at, reverse=True)


def read(ctx: Context, name: str, namespace: str | None = None) -> Page | None:
    with ctx.read() as tx:
        return tx[Page].first(namespace=ctx.caller.namespace(namespace), name=_page_name(name), status="active")


def write(
    ctx: Context,
    name: str,
    content: str,
    namespace: str | None = None,
    *,
    append: bool = False,
    based_on: str | None = None,
) -> tuple[Page, bool]:
    """The page as it now stands, and whether it is new.

    With `based_on`, the version that the writer read, nothing that another wrote meanwhile is overwritten.
    """
    name, namespace = _page_name(name), ctx.caller.namespace(namespace)
    content = checks.text("content", content, limits.PAGE_CHARACTERS)
    with ctx.write() as tx:
        now, old = ctx.now(), tx[Page].first(namespace=namespace, name=name, status="active")
        if old:
            versions.require_seen(old, based_on)
        if old is None and tx[Page].count(namespace=namespace, status="active") >= limits.PAGES_PER_NAMESPACE:
            raise TooLarge(f"The notebook is full at {limits.PAGES_PER_NAMESPACE} pages. Merge or delete some first.")
        if old and append:
            content = f"{old.content}\n{content}"
            limits.check_size("The page with this added", content, limits.PAGE_CHARACTERS)
        page = Page(
            id=old.id if old else new_id("nb"),
            namespace=namespace,
            name=name,
            content=content,
            created_at=old.created_at if old else now,
            updated_at=now,
        )
        if old and not append:
            versions.revise(tx, old, page, now)
        else:
            tx[Page].put(page)
    return page, old is None


def edit(
    ctx: Context, page_id: str, *, name: str | None = None, content: str | None = None, based_on: str | None = None
) -> Page:
    """Rename a page, rewrite it, or both. Its earlier name and text are kept."""
    name = None if name is None else _page_name(name)
    content = None if content is None else checks.text("content", content, limits.PAGE_CHARACTERS)
    with ctx.write() as tx:
        old = lookup.find_item(ctx, tx, page_id, [Page])
        if old.status != "active":
            raise NotFound(f"{old.id} was deleted. Restore it first.")
        versions.require_seen(old, based_on)
        page = replace(old, name=name or old.name, content=content or old.content)
        if page.name != old.name and tx[Page].count(namespace=old.namespace, name=page.name, status="active"):
            raise InvalidInput(f"The notebook has another page named {page.name!r}. Choose another name.")
        if page != old:
            versions.revise(tx, old, page := replace(page, updated_at=ctx.now()), ctx.now())
    return page


def delete(ctx: Context, name: str, namespace: str | None = None) -> Page:
    """Into the trash, where it can be restored or erased by its id."""
    name = _page_name(name)
    with ctx.write() as tx:
        page = tx[Page].first(namespace=ctx.caller.namespace(namespace), name=name, status="active")
        if page is None:
            raise NotFound(f"The notebook has no page named {name!r}. List the pages to see their names.")
        return states.put_away(tx, page, "trashed", ctx.now())


def _page_name(name: str) -> str:
    limits.check_size("name", name.strip(), 10 * limits.PAGE_NAME_CHARACTERS)
    if checked := checks.label("name", " ".join(name.split()), limits.PAGE_NAME_CHARACTERS):
        return checked
    raise InvalidInput("name is required: say which page.")
