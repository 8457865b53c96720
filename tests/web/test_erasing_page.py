"""The admin page's views of erasing, earlier texts and deleted pages, as plain HTML."""

import re

import pytest

from remembrancer.access import keys
from remembrancer.memory import moments, notebook
from remembrancer.records.caller import Caller
from remembrancer.records.items import Memory
from tests.support.exports import exported
from tests.support.nights import rows, save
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


def test_a_subject_is_forgotten_or_erased_by_ticks_and_what_is_left_is_shown(served):
    ctx = served.ctx.acting_as(Caller("subjects"))
    client = signed_in(served, keys.create(ctx).token)
    texts = ["Daniel is the user's ex", "Daniel owes the user <b>400</b>", "The user's ex is called Daniel", "Tea"]
    first, second, third, other = (save(ctx, text).id for text in texts)

    listed = client.get("/admin/forget", params={"about": "Daniel"}).text
    assert set(re.findall(r'value="(mem_\w+)" checked', listed)) == {first, second, third}
    assert "&lt;b&gt;400" in listed
    left = submit(client, f"/admin/items/{first}/archive").headers["location"]
    link = re.search(r'href="(/admin/still-mentioned[^"]+)"', client.get(left).text)[1]
    assert "is called Daniel" in client.get(link).text
    assert "/admin/runs/run_" in submit(client, "/admin/forget", ids=[second]).headers["location"]
    assert {each.id for each in rows(ctx, Memory, status="active")} == {third, other}
    assert "is called Daniel" in submit(client, "/admin/forget/erasure", ids=[second, third]).text
    submit(client, "/admin/forget/erase", ids=f"{second} {third}")
    assert {each.id for each in rows(ctx, Memory)} == {first, other}
