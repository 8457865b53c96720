from remembrancer.memory.drafts import Draft
from remembrancer.memory.saving import save
from remembrancer.records.caller import Caller
from remembrancer.records.items import Memory
from remembrancer.storage.conditions import equal, where
from tests.support.home import NO_MODEL


def test_an_or_escapes_neither_the_user_nor_another_condition(home):
    ctx = home.context(**NO_MODEL)
    save(ctx.acting_as(Caller("other")), Draft(content="The gate sticks.", type="note"))
    save(ctx, Draft(content="The fence leans.", type="note", namespace="garden"))
    mine = save(ctx, Draft(content="The tap drips.", type="note")).memory
    with ctx.read() as tx:
        assert tx[Memory].ids(equal(namespace="default") & where("type = 'goal' OR type = 'note'")) == [mine.id]
