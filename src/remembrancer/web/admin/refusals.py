"""Why something was refused, in the person's language and beside what they typed.

The core words its errors for assistants and scripts, with ids, parameters and commands. Here they become plain.
"""

import re
from dataclasses import dataclass

from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import Response

from remembrancer.errors import Conflict, RemembrancerError
from remembrancer.web import problems
from remembrancer.web.admin.visit import is_scripted, referring_page, render
from remembrancer.web.admin.wording import Wording

# The first pattern that is found in the message. Its named groups fill the phrase.
PHRASES = {
    r"holds text that you have not seen": "This was changed elsewhere after you opened it, so nothing was saved.",
    r"has (?P<size>[\d,]+) characters; the limit is (?P<limit>[\d,]+)": (
        "That is too long: it has {size} characters, and the limit is {limit}."
    ),
    r"entries; the limit is (?P<limit>[\d,]+)": "That is too many: the limit is {limit}.",
    r"holds a credential": "This seems to hold a password or key, so it was not saved. Note only where to find it.",
    r"is inside <private>": "All of this is marked as private, so there is nothing to save.",
    r"^tags is required": "Type at least one tag.",
    r"^project or namespace is required": "Choose where to move them.",
    r"^\w+ is required": "A field that is needed is empty.",
    r"^importance ": "Importance must be a number from 0 to 1.",
    r"is not a date or time|is out of range|^date cannot be": "That is not a date. Write it like 2026-03-09.",
    r"^month cannot be": "That is not a month. Write it like 2026-03.",
    r"is not a time zone": "That is not a time zone. Type a large city, such as Paris or Tokyo.",
    r"^namespaces is empty": "Tick at least one namespace, or type a new one.",
    r"^namespace .* is not usable": "That name cannot be used for a namespace.",
    r"^Tick at least one": "Tick at least one.",
    r"at least two": "Tick at least two memories to merge.",
    r"in different namespaces": "These memories are in different namespaces. Move them into one first.",
    r"over (?P<limit>[\d,]+) memories at once": "That is over {limit} memories at once. Narrow the filter first.",
    r"^There is already a word": "There is already such a word, perhaps an archived one. Edit or erase that one.",
    r"has another page named": "The notebook has another page of that name.",
    r"notebook is full at (?P<limit>\d+)": "The notebook is full at {limit} pages. Merge or delete some first.",
    r"^\w+ (?:was already replaced|is superseded)": "A newer memory has replaced this one. Reload the page to see it.",
    r"^\w+ (?:was forgotten|was deleted|is archived|is trashed)": "This was archived or deleted. Restore it first.",
    r"^\w+ was already (?:undone|approved|rejected)|^Nothing was merged": "That was done already. Reload the page.",
    r"edited since\. Reject": "One of these memories has been edited since. Reject the proposal.",
    r"^about must name": "Name a person, a pet, an illness or the like.",
    r"matches most of what is stored": "That matches most of what is stored. Name a narrower subject.",
    r"^Nothing was erased": "Nothing was erased, since that is not the namespace's name.",
    r"^The namespace .* holds nothing": "This namespace is empty already.",
    r"^This key is read-only": "You are signed in with a read-only key.",
    r"^This key may not use|key is confined": "The key that you signed in with does not reach that far.",
    r"^This form is out of date": "This page is out of date. Reload it, and try again.",
    r"^This request is not one": "No registered app made this request. Connect again from the app.",
    r"Try again in (?P<seconds>\d+) seconds": "Too many failed sign-ins. Try again in {seconds} seconds.",
    r"larger than the limit of (?P<limit>[\d,]+ \w+)": "That is larger than the limit of {limit}.",
    r"its format is unknown": "This file is in no format that can be imported.",
    r"takes no namespace": "An archive keeps its own namespaces. Import it from the default one.",
    r"^The database connection broke": "The connection to the database broke. Check whether the change was stored.",
}
# For any other message. All but the first are followed by the message itself.
BY_STATUS = {
    404: "That is not there. It may have been erased or moved.",
    400: "That could not be done.",
    403: "That is not allowed.",
    413: "That is too large.",
    500: "Something failed on the server. Try again, and look in its log if it goes on.",
}
_ID = re.compile(r"'?\b[a-z]+_[0-9a-f]{32}\b'?")
_TEXTS = ("content", "definition", "aliases", "examples")


@dataclass(frozen=True)
class Refusal:
    text: str
    # In English, for a cause that has no phrase.
    detail: str = ""


def of(wording: Wording, error: RemembrancerError) -> Refusal:
    return worded(wording, problems.status_of(error), problems.explain(error))


def worded(wording: Wording, status: int, message: str) -> Refusal:
    for pattern, phrase in PHRASES.items():
        if found := re.search(pattern, message):
            return Refusal(wording(phrase, **found.groupdict()))
    phrase = BY_STATUS.get(min(status, 500), BY_STATUS[400])
    return Refusal(wording(phrase), "" if status == 404 else _ID.sub("it", message))


def answer(
    request: Request, status: int, message: str, form: FormData | None = None, conflict: Conflict | None = None
) -> Response:
    """A note for the script to put into the form or, with no script, a page that holds what was typed."""
    sent = [(name, value) for name, value in (form.multi_items() if form else ()) if isinstance(value, str)]
    return render(
        request,
        "refused" if is_scripted(request) else "problem",
        status,
        code=status,
        refusal=worded(Wording.of(request), status, message),
        conflict=conflict,
        origin=referring_page(request),
        sent=sent,
        unsaved="\n".join(value for name, value in sent if name in _TEXTS and value),
    )
