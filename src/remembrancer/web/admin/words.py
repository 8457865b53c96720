"""Private words."""

from fastapi import APIRouter
from starlette.responses import Response

from remembrancer.memory import glossary
from remembrancer.web.admin.visit import Text, ThisVisit, shown_statuses

router = APIRouter()


@router.get("/words")
def words_page(visit: ThisVisit, archived: bool = False) -> Response:
    return visit.page(
        "words", words=glossary.words(visit.ctx, visit.namespace, shown_statuses(archived)), archived=archived
    )


@router.post("/words")
def save_word(
    visit: ThisVisit, id: Text = "", term: Text = "", definition: Text = "", aliases: Text = "", examples: Text = ""
) -> Response:
    glossary.learn(visit.ctx, term, definition, aliases.split("\n"), examples.split("\n"), visit.namespace, editing=id)
    return visit.go("/words", "saved")
