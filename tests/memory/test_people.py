from datetime import timedelta

import pytest

from remembrancer.errors import NotFound
from remembrancer.memory import editing, lifecycle
from remembrancer.memory.drafts import Details
from remembrancer.memory.graph import entity_graph, entity_map, names, people
from remembrancer.records.filters import Filter
from tests.support.filling import MAY, remember
from tests.support.home import NO_MODEL


@pytest.fixture
def local(sqlite_home):
    return sqlite_home.context(**NO_MODEL)


def save(ctx, *texts, **details):
    return [remember(ctx, text, **details).id for text in texts]


def under(ctx, name):
    return {each.id for each in entity_map.memories_naming(ctx, Filter(), name, 50)}


def test_every_way_to_speak_of_someone_leads_to_all_their_memories(home):
    ctx = home.context(**NO_MODEL)
    ids = save(
        ctx, "Priya is a vegetarian.", "My sister is pregnant.", "My sister Priya sings.", "Priya Nair got a job."
    )
    save(ctx, "Tom's sister is a pilot.", "My brother is tall.", "Dinner with Ana.")

    for name in ("priya", "Priya Nair", "my sister"):
        assert under(ctx, name) == set(ids), name
    entity_graph.consolidate(ctx)
    drawn = {node.name: node.memories for node in entity_map.draw(ctx, Filter()).nodes}
    assert drawn["Priya Nair"] == 3
    assert drawn.keys().isdisjoint({"Priya", "Dinner"})


def test_a_chinese_name_is_found_in_earlier_and_later_memories(local):
    ids = save(local, "昨天看见王丽骑车。", "我表妹王丽住在杭州。", "下雨天王丽总迟到。", "我表妹怀孕了。")
    entity_graph.consolidate(local)

    assert under(local, "王丽") == under(local, "我表妹") == set(ids)
    assert "王丽" in [node.name for node in entity_map.draw(local, Filter()).nodes]


@pytest.mark.parametrize(
    ("news", "role"),
    [
        ("Callum and I broke up yesterday.", "ex"),
        ("I broke up with Callum.", "ex"),
        ("我和Callum分手了。", "ex"),
        ("Callum and I split up the chores.", "partner"),
        ("Ana broke up with Callum.", "partner"),
    ],
)
def test_a_break_up_ends_the_role_of_partner(sqlite_home, local, news, role):
    save(local, "My boyfriend Callum and I are going to Whitby.")
    sqlite_home.clock.advance(days=5)
    save(local, news)
    assert [each.roles for each in people.everyone(local) if each.name == "Callum"] == [[role]]


def test_a_title_is_part_of_a_name(local):
    doctor, _ = save(local, "Dr. Okoro works in Leeds.", "Mrs Okoro bakes in York.")
    entity_graph.consolidate(local)

    assert under(local, "Dr Okoro") == {doctor}
    assert [edge.object for edge in entity_graph.neighbours(local, "Dr Okoro", Filter())] == ["Leeds"]
    assert len(under(local, "Okoro")) == 2


def test_two_people_with_one_first_name_stay_two(local):
    brother, colleague, _ = save(local, "My brother Tom rows.", "My colleague Tom knits.", "Tom is away.")
    nair, shah, _ = save(local, "My sister Priya Nair sings.", "My boss Priya Shah swims.", "Priya is ill.")

    found = [under(local, name) for name in ("my brother", "my colleague", "my sister", "Priya Shah")]

    assert found == [{brother}, {colleague}, {nair}, {shah}]


def test_with_two_sisters_neither_gets_what_is_said_of_one(local):
    ana, bea, _ = save(local, "My sister Ana rows.", "My sister Bea knits.", "My sister is pregnant.")
    assert (under(local, "Ana"), under(local, "my sister")) == ({ana}, {ana, bea})


def test_someone_who_is_spoken_of_often_has_all_their_memories_and_the_latest_first(home):
    ctx = home.context(**NO_MODEL)
    [tie] = save(ctx, "My sister Priya sings.", occurred_at=MAY)
    often = [save(ctx, f"My sister ran lap {lap}.", occurred_at=MAY + timedelta(lap))[0] for lap in range(1, 45)]
    editing.edit(ctx, often[0], Details(occurred_at=MAY + timedelta(100)))
    lifecycle.forget(ctx, often.pop())

    pages = [names.about(ctx, "Priya", limit=15, offset=offset).memories for offset in (0, 15, 30)]

    assert [each.id for page in pages for each in page] == [often[0], *reversed(often[1:]), tie]
    assert under(ctx, "Priya") == {tie, *often}


def test_the_users_own_name_stands_for_my(local):
    _, sister, _ = save(local, "The user's name is Maya.", "Maya's sister Priya sings.", "Priya's husband Tom cooks.")

    assert sister in under(local, "my sister")
    assert {each.name: each.roles for each in people.everyone(local)} == {
        "Priya": ["sister"],
        "Tom": ["Priya's partner"],
    }


def test_a_link_can_be_undone_and_stays_undone(home):
    ctx = home.context(**NO_MODEL)
    short, full = save(ctx, "My sister Priya sings.", "My sister Priya Nair rows.")
    assert people.everyone(ctx)[0].links == ["Priya", "sister"]

    people.set_link(ctx, "Priya", "Priya Nair", linked=False)
    assert under(ctx, "Priya Nair") == {full}
    [later] = save(ctx, "My sister Priya Nair moved.")
    lifecycle.erase(ctx, full)
    assert under(ctx, "Priya Nair") == {later}

    people.set_link(ctx, "Priya", "Priya Nair", linked=True)
    assert under(ctx, "Priya Nair") == {short, later}
    people.set_link(ctx, "my sister", "Priya Nair", linked=False)
    assert under(ctx, "my sister") == set()
    with pytest.raises(NotFound, match="not linked"):
        people.set_link(ctx, "my boss", "Priya Nair", linked=False)


def test_a_link_goes_with_its_memory_and_stays_in_its_namespace(sqlite_home, local):
    tie, _ = save(local, "My sister Ottoline sings.", "My sister is pregnant.")
    [apart] = save(local, "My sister is a judge.", namespace="novel")
    assert apart not in under(local, "Ottoline")

    editing.edit(local, tie, Details(content="My aunt Ottoline sings."))
    assert under(local, "Ottoline") == {tie}
    lifecycle.forget(local, tie)
    assert people.everyone(local) == []
    lifecycle.erase(local, tie)
    assert b"ottoline" not in sqlite_home.bytes_on_disk().lower()
