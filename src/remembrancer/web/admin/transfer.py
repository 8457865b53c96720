"""Moving data in and out, and erasing a namespace."""

from fastapi import APIRouter, UploadFile
from starlette.responses import Response

from remembrancer.errors import InvalidInput
from remembrancer.importing import importer
from remembrancer.importing.report import ERASED
from remembrancer.memory import lifecycle, runs
from remembrancer.upkeep import account
from remembrancer.web import downloads
from remembrancer.web.admin.fields import Text, Ticked
from remembrancer.web.admin.visit import ThisVisit

router = APIRouter()


@router.post("/import")
def import_file(
    visit: ThisVisit, file: UploadFile, dry_run: Ticked = False, include_erased: Ticked = False
) -> Response:
    # In the default namespace, an archive's items go back to those that they came from.
    namespace = None if visit.namespace == visit.ctx.caller.default_namespace else visit.namespace
    name = file.filename or "upload"
    report = importer.import_upload(
        visit.ctx, file.file, name, namespace=namespace, dry_run=dry_run, include_erased=include_erased
    )
    details = None
    # The same file again, as after a reload, leaves no run behind.
    if report.run_id and not runs.discard_if_empty(visit.ctx, report.run_id):
        runs.note_source(visit.ctx, report.run_id, name, report.formats)
        details = runs.details(visit.ctx, report.run_id)
    page = visit.page(
        "imported",
        report=report,
        file=name,
        details=details,
        index=account.index_state(visit.ctx),
        left_out_erased=ERASED in report.skipped,
        # The page words these two itself.
        notices=report.notices[bool(report.outdated) + bool(report.skipped[ERASED]) :],
    )
    # What reloading asks for, once `forms.js` has shown this.
    page.headers["Content-Location"] = visit.link(f"/runs/{details.run.id}" if details else "/settings")
    return page


@router.get("/export")
def export(visit: ThisVisit, format: downloads.Format = "archive") -> Response:
    return downloads.export(visit.ctx, format)


@router.post("/erase-namespace")
def erase_namespace(visit: ThisVisit, confirm: Text = "") -> Response:
    if confirm.strip() != visit.namespace:
        raise InvalidInput(f"Nothing was erased. To erase it all, type the namespace's name: {visit.namespace}")
    lifecycle.erase_namespace(visit.ctx, visit.namespace)
    return visit.go("/settings", "erased", namespace=None)
