"""What every view starts from: who is looking, at which namespace, and how to answer them."""

import hmac
import re
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import parse_qsl, urlencode, urlsplit
from zoneinfo import ZoneInfo

import jinja2
from fastapi import Depends, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from remembrancer.access.credentials import Holder
from remembrancer.context import Context
from remembrancer.errors import Forbidden
from remembrancer.memory import listing, review, runs
from remembrancer.memory.diary import diary_reading
from remembrancer.memory.forgetting import credentials
from remembrancer.recall import reasons
from remembrancer.records.base import digest
from remembrancer.records.filters import Filter
from remembrancer.records.items import Status
from remembrancer.text.clean import clean_text
from remembrancer.text.secrets import mask_secrets
from remembrancer.web.admin import assets, markdown, memory_form
from remembrancer.web.admin.wording import LANGUAGES, Wording
from remembrancer.web.callers import SESSION_COOKIE, CallerHolder

THEME_COOKIE = "remembrancer_theme"
THEMES = ("auto", "light", "dark")
# What an address says of the change that led to it.
_NOTICE = ("done", "n", "undo", "left")
_ID = re.compile(r"[\w-]+")
_LOCAL_ADDRESS = re.compile(r"/admin(?:[/?][!-~]*)?")

_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
)
_templates.globals |= {"asset": assets.address, "languages": LANGUAGES}
_templates.globals |= {"as_typed": memory_form.as_typed, "as_shown": memory_form.as_shown, "places": runs.namespaces_of}
_templates.globals |= {"typed_by_the_person": diary_reading.TYPED_BY_THE_PERSON, "days_of": diary_reading.days_of}
_templates.filters |= {"number": "{:,}".format, "points": reasons.points, "masked": mask_secrets}
_templates.filters |= {"markdown": markdown.rendered, "plain": markdown.plain}


def render(request: Request, template: str, status: int = 200, **values: Any) -> HTMLResponse:
    theme, wording = request.cookies.get(THEME_COOKIE), Wording.of(request)
    common = {"_": wording, "theme": theme if theme in THEMES else "auto", "request": request}
    return HTMLResponse(clean_text(_templates.get_template(f"{template}.html").render(common | values)), status)


def local_address(address: str) -> str:
    """For a redirect, which must never lead away from the admin page."""
    return address if _LOCAL_ADDRESS.fullmatch(address) else "/admin"


def set_cookie(request: Request, response: Response, name: str, value: str, lifetime: timedelta) -> None:
    public = request.app.state.addresses.public
    is_secure = request.url.scheme == "https" or public == f"https://{request.url.netloc}"
    seconds = int(lifetime.total_seconds())
    response.set_cookie(name, value, seconds, path="/admin", secure=is_secure, httponly=True, samesite="lax")


def referring_page(request: Request) -> str:
    return _with_notice(request.headers.get("referer", ""))


def is_scripted(request: Request) -> bool:
    """Whether `forms.js` sent the form, and so the page that it is on is still there."""
    return "x-scripted" in request.headers


def redirect(request: Request, address: str) -> Response:
    """A script cannot read where a real redirect leads."""
    return (
        Response(status_code=204, headers={"Location": address})
        if is_scripted(request)
        else RedirectResponse(address, 303)
    )


def _with_notice(address: str, **notice: object) -> str:
    """In place of the one that it had."""
    parts = urlsplit(address)
    fields = {name: value for name, value in parse_qsl(parts.query) if name not in _NOTICE} | notice
    query = urlencode({name: value for name, value in fields.items() if value})
    return f"{local_address(parts.path)}?{query}".removesuffix("?")


@dataclass(frozen=True)
class Pager:
    """The addresses of a list's neighbouring pages. Blank at its ends."""

    previous: str
    following: str


@dataclass(frozen=True)
class Visit:
    request: Request
    holder: Holder
    namespace: str

    @property
    def ctx(self) -> Context:
        return self.holder.ctx

    @property
    def wanted(self) -> Filter:
        return Filter(namespaces=(self.namespace,))

    @property
    def may_write(self) -> bool:
        return not self.ctx.caller.read_only

    @cached_property
    def zone(self) -> ZoneInfo:
        return self.ctx.zone()

    @cached_property
    def today(self) -> date:
        return self.local(self.ctx.now()).date()

    @cached_property
    def namespaces(self) -> list[str]:
        return list(dict.fromkeys([*listing.namespace_names(self.ctx), self.namespace]))

    @cached_property
    def waiting(self) -> int:
        """Proposals and stored credentials. Counting proposals stops at 100, which the page shows as 99+."""
        return review.count_pending(self.ctx, self.namespace, at_most=100) + credentials.count(self.ctx, self.namespace)

    @property
    def form_token(self) -> str:
        return _form_token(self.request)

    @cached_property
    def here(self) -> str:
        """This page with its filter and its place in the list, to come back to."""
        return _with_notice(f"{self.request.url.path}?{self.request.url.query}")

    @cached_property
    def came_from(self) -> str:
        """The list that led here, if the address names one."""
        address = self.request.query_params.get("back", "")
        return address if _LOCAL_ADDRESS.fullmatch(address) else ""

    @property
    def way_back(self) -> str:
        """The path of the action that reverses the change that led here, if there is one."""
        name = self.request.query_params.get("undo", "")
        if not _ID.fullmatch(name):
            return ""
        return f"/runs/{name}/undo" if name.startswith("run_") else f"/items/{name}/restore"

    @cached_property
    def wording(self) -> Wording:
        return Wording.of(self.request)

    def local(self, moment: datetime) -> datetime:
        return moment.astimezone(self.zone)

    def day(self, moment: datetime) -> str:
        return self.named_day(self.local(moment).date())

    def named_day(self, day: date) -> str:
        near = {-1: "Tomorrow", 0: "Today", 1: "Yesterday"}.get((self.today - day).days)
        return self.wording(near) if near else self.wording.day(day)

    def minute(self, moment: datetime) -> str:
        return f"{self.day(moment)} {self.local(moment):%H:%M}"

    def link(self, path: str = "", /, **query: object) -> str:
        """The namespace travels in the address, so that two tabs can show two of them."""
        query.setdefault("namespace", self.namespace)
        if query["namespace"] == self.ctx.caller.default_namespace:
            del query["namespace"]
        return f"/admin{path}?{urlencode({name: value for name, value in query.items() if value})}".removesuffix("?")

    def page(self, template: str, status: int = 200, **values: Any) -> HTMLResponse:
        return render(self.request, template, status, visit=self, link=self.link, **values)

    def go(self, path: str, done: str, /, **query: object) -> Response:
        """After a change. `done` names one of the notices in `notices.html`."""
        return redirect(self.request, self.link(path, done=done, **query))

    def back(self, done: str, anchor: str = "", **notice: object) -> Response:
        """To the list that led here, or else to the page that the form was on.

        `n` is how many were changed, `undo` the id of the run or item that can be brought back, and `left` the ids of
        what still mentions something just forgotten.
        """
        address = _with_notice(self.came_from or self.request.headers.get("referer", ""), done=done, **notice)
        return redirect(self.request, f"{address}#{anchor}".removesuffix("#"))

    def pager(self, path: str, offset: int, size: int, has_more: bool, name: str = "offset", **query: object) -> Pager:
        """`name` is the parameter that holds the offset."""
        previous, following = (self.link(path, **query, **{name: at}) for at in (max(offset - size, 0), offset + size))
        return Pager(previous if offset else "", following if has_more else "")


async def check_form(request: Request) -> None:
    """Every change must carry a token that only a page of this session knows."""
    if request.method not in ("GET", "HEAD"):
        sent = str((await request.form()).get("form_token"))
        if not hmac.compare_digest(digest(sent), digest(_form_token(request))):
            raise Forbidden("This form is out of date, or came from another site. Reload the page and try again.")


def _form_token(request: Request) -> str:
    return digest("form", request.cookies[SESSION_COOKIE])


async def _visit(request: Request, holder: CallerHolder) -> Visit:
    return Visit(request, holder, holder.ctx.caller.namespace(request.query_params.get("namespace") or None))


ThisVisit = Annotated[Visit, Depends(_visit)]


def shown_statuses(archived: bool) -> tuple[Status, ...]:
    return ("archived", "trashed") if archived else ("active",)
