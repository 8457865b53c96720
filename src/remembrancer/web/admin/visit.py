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
from fastapi import Depends, Form, Request
from pydantic import AfterValidator
from starlette.responses import HTMLResponse, RedirectResponse, Response

from remembrancer.access.credentials import Holder
from remembrancer.context import Context
from remembrancer.errors import Forbidden
from remembrancer.memory import listing, review
from remembrancer.memory.forgetting import credentials
from remembrancer.recall import reasons
from remembrancer.records.base import digest
from remembrancer.records.filters import Filter
from remembrancer.records.items import Status
from remembrancer.text.clean import clean_text
from remembrancer.text.secrets import mask_secrets
from remembrancer.web.admin import assets
from remembrancer.web.admin.wording import LANGUAGES, Wording
from remembrancer.web.callers import SESSION_COOKIE, CallerHolder

THEME_COOKIE = "remembrancer_theme"
THEMES = ("auto", "light", "dark")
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
_templates.filters |= {"number": "{:,}".format, "reasons": reasons.summed, "masked": mask_secrets}


def unix_lines(text: str) -> str:
    """Browsers send every line break as CR LF."""
    return text.replace("\r\n", "\n")


Text = Annotated[str, Form(), AfterValidator(unix_lines)]
Ticked = Annotated[bool, Form()]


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


def split_list(text: str) -> list[str]:
    return [part.strip() for part in re.split(r"[,，、\n]", text) if part.strip()]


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

    def local(self, moment: datetime) -> datetime:
        return moment.astimezone(self.zone)

    def day(self, moment: datetime) -> str:
        day, wording = self.local(moment).date(), Wording.of(self.request)
        return wording({0: "Today", 1: "Yesterday"}.get((self.today - day).days, "")) or wording.day(day)

    def minute(self, moment: datetime) -> str:
        return f"{self.day(moment)} {self.local(moment):%H:%M}"

    def link(self, path: str = "", /, **query: object) -> str:
        """The namespace travels in the address, so that two tabs can show two of them."""
        query.setdefault("namespace", self.namespace)
        if query["namespace"] == self.ctx.caller.default_namespace:
            del query["namespace"]
        return f"/admin{path}?{urlencode({name: value for name, value in query.items() if value})}".removesuffix("?")

    def page(self, template: str, **values: Any) -> HTMLResponse:
        return render(self.request, template, visit=self, link=self.link, **values)

    def go(self, path: str, done: str, /, **query: object) -> Response:
        """After a change. `done` names one of the notices in `base.html`."""
        return RedirectResponse(self.link(path, done=done, **query), 303)

    def back(self, done: str, anchor: str = "", left: str = "") -> Response:
        """To the page that the form was on. `left` has the ids of what still mentions something just forgotten."""
        came_from = urlsplit(self.request.headers.get("referer", ""))
        fields = dict(parse_qsl(came_from.query)) | {"done": done, "left": left}
        query = urlencode({name: value for name, value in fields.items() if value})
        return RedirectResponse(f"{local_address(came_from.path)}?{query}#{anchor}".removesuffix("#"), 303)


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
