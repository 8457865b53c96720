"""A memory with something in every table."""

from datetime import UTC, datetime

from remembrancer.access import keys
from remembrancer.memory import editing, glossary, lifecycle, moments, notebook, projects, runs, saving
from remembrancer.memory.conversations import message_log
from remembrancer.memory.conversations.message_log import Line
from remembrancer.memory.drafts import Details, Draft
from remembrancer.memory.forgetting import hiding
from remembrancer.memory.repositories import Place
from remembrancer.records.diary import DiaryEntry
from remembrancer.records.forgetting import Citation
from remembrancer.records.graph import Link
from remembrancer.records.review import Proposal
from tests.support.exports import upload

MAY = datetime(2024, 5, 3, 9, tzinfo=UTC)


def remember(ctx, content, **details):
    return saving.save(ctx, Draft(content=content, **details)).memory


def fill(ctx):
    keys.create(ctx)
    with ctx.write() as tx:
        tx.set_timezone("Asia/Tokyo")
    lines = [
        Line("user", "My sister Imogen lives in Tromsø.", "Sam", MAY),
        Line("user", "I took up the cello.", None, MAY),
    ]
    _, cello = message_log.log(ctx, lines, "chat").messages
    old = remember(ctx, "The shed is green.", tags=["garden"], metadata={"coats": 2}, occurred_at=MAY)
    new = remember(ctx, "The shed is grey.", replaces=old.id, relations=[("Shed", "painted", "Grey")])
    editing.edit(ctx, new.id, Details(content="The shed is slate grey."))
    editing.pin(ctx, new.id, 0, "home")
    remember(ctx, "部署在周二进行。", namespace="work", project="shop")
    remember(ctx, "The scout found a cache.", namespace="agent:scout")
    projects.project_at(ctx, Place("/code/shop", "/code/shop", "example.com/acme/shop"))
    remember(ctx, "My uncle Bartek's birthday is 3 June.")
    moments.keep(ctx, "We danced in the kitchen.")
    glossary.learn(ctx, "团子", "The cat", ["Dumpling"], ["团子 is hungry, again"])
    notebook.write(ctx, "Plans", "- Row")
    notebook.write(ctx, "Plans", "- Sail\n- Sleep")
    upload(ctx, [{"id": "old-id", "memory": "Likes oolong"}])
    lifecycle.forget(ctx, remember(ctx, "My sister Imogen lives in Tromsø.").id)
    lifecycle.forget(ctx, remember(ctx, "The bike lock is at the station.").id, "trashed")
    lifecycle.erase(ctx, remember(ctx, "Quetzalcoatl is the name of the boat.").id)
    with ctx.write() as tx:
        run = tx.for_run(runs.begin(ctx, tx, "nightly", None).id)
        draft = Draft(content="Took up the cello.", derived=True, source_message_ids=(cello.id,))
        learned = saving.save_checked(ctx, run, draft).memory
        hiding.spare(tx, [(cello, learned.id)])
        run[Citation].put(Citation(id="c", memory_id=learned.id, message_id=cello.id))
        run[Link].put(Link(id="l", memory_id=new.id, other_id=learned.id, queries=("q",), strength=1))
        pair = {"memory_id": new.id, "other_id": learned.id, "namespace": "default"}
        run[Proposal].put(Proposal(id="p", kind="repeat", created_at=MAY, **pair))
        day = {"span": "day", "label": "2024-05-03", "namespace": "default", "source_message_ids": (cello.id,)}
        run[DiaryEntry].put(
            DiaryEntry(id="d", title="Strings", summary="You took up the cello.", updated_at=MAY, **day)
        )
        tx[type(cello)].mark([cello.id], digested=True)
    return new
