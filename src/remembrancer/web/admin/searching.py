"""One search over everything."""

from fastapi import APIRouter
from starlette.responses import Response

from remembrancer.memory import finding
from remembrancer.web.admin.visit import ThisVisit

_AT_FIRST, _ON_REQUEST = 8, 50

router = APIRouter()


@router.get("/search")
def search_page(visit: ThisVisit, q: str = "", more: bool = False) -> Response:
    limit = _ON_REQUEST if more else _AT_FIRST
    found = finding.everything(visit.ctx, q, visit.namespace, limit) if q.strip() else None
    return visit.page("search", q=q, found=found, more=more, limit=limit)
