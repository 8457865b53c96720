from dataclasses import dataclass

from remembrancer.errors import InvalidInput
from remembrancer.importing.job import Job
from remembrancer.importing.report import Report
from remembrancer.memory import saving
from remembrancer.memory.drafts import Draft
from remembrancer.records.items import Memory


@dataclass
class Saving:
    content: str
    fails: bool = False
    weight: int = 1

    def store(self, job, tx):
        saving.save_checked(job.ctx, tx, Draft(content=self.content))
        job.report.store("memories")
        if self.fails:
            raise InvalidInput("it failed half way.")


def test_a_record_that_fails_half_way_leaves_nothing_and_the_rest_load(ctx):
    job = Job(ctx, Report())
    for pending in (Saving("The gate sticks."), Saving("The tap drips.", fails=True), Saving("The fence leans.")):
        job.add("here", pending)
    job.finish()
    assert (job.report.stored["memories"], job.report.refused) == (2, 1)
    with ctx.read() as tx:
        assert sorted(each.content for each in tx[Memory].scan()) == ["The fence leans.", "The gate sticks."]
