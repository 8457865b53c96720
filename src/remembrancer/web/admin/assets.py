"""The style sheets, scripts and icon. Their addresses change with their content, so browsers keep them."""

from pathlib import Path

from fastapi import APIRouter, HTTPException, Response

from remembrancer.records.base import digest

_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_FILES = {file.name: file.read_bytes() for file in Path(__file__).with_name("static").iterdir()}
_VERSION = digest(*sorted(_FILES.items()))[:10]

router = APIRouter()


def address(name: str) -> str:
    return f"/admin/static/{name}?v={_VERSION}"


@router.get("/admin/static/{name}")
async def static_file(name: str) -> Response:
    if name not in _FILES:
        raise HTTPException(404)
    headers = {"Cache-Control": "max-age=31536000, immutable"}
    return Response(_FILES[name], headers=headers, media_type=_TYPES.get(Path(name).suffix))
