"""The admin page's views of erasing, earlier texts and deleted pages, as plain HTML."""

import pytest

from remembrancer.access import keys
from remembrancer.memory import moments, notebook
from remembrancer.records.caller import Caller
from tests.support.exports import exported
from tests.web.visiting import signed_in, submit


@pytest.fixture
def served(sqlite_server):
    return sqlite_server


def test_the_page_lists_what_an_erase_takes_and_offers_the_way_back(served):
    ctx = served.ctx.acting_as(Caller("eraser"))
    client = signed_in(served, keys.create(ctx).token)
    moment = moments.keep(ctx, "We saw a quokka")
    moments.edit(ctx, moment.id, "We saw a <wombat>")
    notebook.write(ctx, "Shopping", "bread")
    page, archive = notebook.delete(ctx, "Shopping"), exported(ctx)

    assert f"/items/{page.id}/restore" in client.get("/admin/notebook").text
    assert f"/moments/{moment.id}/unkeep" in client.get("/admin/moments").text
    for view in ("versions", "erase"):
        shown = client.get(f"/admin/items/{moment.id}/{view}").text
        assert "We saw a quokka" in shown and "We saw a &lt;wombat&gt;" in shown
    assert submit(client, f"/admin/items/{moment.id}/erase").status_code == 303

    def bring(**fields):
        fields["form_token"] = client.form_token
        return client.post("/admin/import", data=fields, files={"file": ("a.jsonl", archive)}).text

    assert "Also bring back what I erased" in bring()
    assert "Also bring back what I erased" not in bring(include_erased="true")
    assert "wombat" in client.get("/admin/moments").text
