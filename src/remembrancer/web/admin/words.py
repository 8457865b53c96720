"""Private words."""

from fastapi import APIRouter
from starlette.responses import Response

from remembrancer.memory import glossary
from remembrancer.web.admin.fields import BasedOn, Text
from remembrancer.web.admin.visit import ThisVisit, shown_statuses

router = APIRouter()


@router.get("/words")
def words_page(visit: ThisVisit, archived: bool = False) -> Response:
    return visit.page(
        "words", words=glossary.words(visit.ctx, visit.namespace, shown_statuses(archived)), archived=archived
    )


@router.post("/words")
def save_word(
    visit: ThisVisit,
    id: Text = "",
    term: Text = "",
    definition: Text = "",
    aliases: Text = "",
    examples: Text = "",
    version: BasedOn = None,
) -> Response:
    lists = aliases.split("\n"), examples.split("\n")
    glossary.learn(visit.ctx, term, definition, *lists, visit.namespace, editing=id, based_on=version)
    return visit.go("/words", "saved")
