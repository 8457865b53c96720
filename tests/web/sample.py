"""An invented person's memory, for the pages to show."""

from datetime import timedelta

from remembrancer.memory import editing, glossary, moments, notebook, saving
from remembrancer.memory.conversations import message_log
from remembrancer.memory.conversations.message_log import Line
from remembrancer.memory.drafts import Draft
from remembrancer.memory.graph import entity_graph
from remembrancer.nightly import night

# Days ago, type, project, text
MEMORIES = [
    (400, "relationship", "", "My sister Ines lives in Porto with Tomas and their dog Biscuit."),
    (380, "boundary", "", "Never suggest recipes with peanuts: Tomas is allergic."),
    (300, "fact", "", "My dentist is Dr Okoro."),
    (240, "habit", "", "I swim at Harbour Lido with Priya on Tuesday mornings."),
    (200, "goal", "Allotment", "Grow enough tomatoes at Fernhill to bottle some for Ines."),
    (150, "decision", "Lantern", "Priya and I chose PostgreSQL for Lantern, because Marek already runs it."),
    (120, "fact", "Lantern", "Marek deploys Lantern from the Lisbon office on Thursdays."),
    (85, "event", "", "Went to Kyoto with Mei and walked up Fushimi Inari at dawn."),
    (80, "preference", "", "我喜欢在杭州的西湖边喝龙井茶。"),
    (60, "insight", "Allotment", "The beans at Fernhill do better where Marek dug in seaweed."),
    (40, "fact", "", "Tomas plays cello in a quartet in Porto."),
    (25, "relationship", "", "Mei teaches me Mandarin, and grew up in Hangzhou."),
    (12, "preference", "", "Ines drinks oolong."),
    (9, "fact", "", "The spare key is under the fern."),
    (5, "preference", "", "Oolong is what Ines drinks."),
    (0, "event", "", "Visiting Ines in Porto for her birthday, by the night train."),
    (0, "preference", "", "Prefers a lower berth on sleeper trains."),
]
CONVERSATIONS = {
    8: [
        "I started a pottery class at the old mill, and my first bowl came out lopsided.",
        "Lopsided bowls hold soup too.",
    ],
    3: ["我昨天和小梅去爬山了，山顶的风景特别美。", "听起来是很棒的一天！"],
    1: [
        "I planted the garlic at Fernhill this morning, three rows of it. Priya lent me her dibber.",
        "Three rows should see you through next winter.",
        "I have decided to learn the cello, since Tomas offered me his old one.",
    ],
    0: [
        "I've booked the night train to Porto for Ines's birthday. What should I bring her?",
        "She drinks oolong, and you meant to bottle some Fernhill tomatoes for her. A jar and a tin of tea?",
        "Perfect. She taught me to ride a bicycle, and I still hear her shouting “keep pedalling” on hard days.",
        "That might be just the line for her card.",
    ],
}


def fill(home, ctx):
    for days, kind, project, text in MEMORIES:
        home.clock.offset = -timedelta(days=days)
        saved = saving.save(ctx, Draft(content=text, type=kind, project=project))
        if "Okoro" in text:
            dentist = saved.memory
        if kind == "boundary":
            editing.pin(ctx, saved.memory.id)
    home.clock.offset = -timedelta(days=30)
    saving.save(ctx, Draft(content="My dentist is now Dr Lind.", replaces=dentist.id, tags=["health"]))
    relations = [("Priya", "leads", "Lantern"), ("Priya", "lives_in", "Lisbon")]
    saving.save(ctx, Draft(content="Priya leads Lantern from Lisbon.", project="Lantern", relations=relations))
    saving.save(ctx, Draft(content="The tender closes in March.", namespace="work"))
    moments.keep(ctx, "The sea was so still this morning that I forgot to count the lengths.")
    glossary.learn(ctx, "the jungle", "The overgrown end of the allotment.", ["丛林"], ["Lost a trowel in the jungle."])
    glossary.learn(ctx, "Biscuit time", "Leaving a party early, as if the dog needed a walk.")
    notebook.write(ctx, "Porto trip", "Bring: tomatoes, tea, the blue bowl.\nAsk Tomas about the cello case.")
    for days, texts in CONVERSATIONS.items():
        home.clock.offset = -timedelta(days=days)
        message_log.log(ctx, [Line("assistant" if at % 2 else "user", text) for at, text in enumerate(texts)])
    message_log.log(ctx, [Line("user", "生日快乐用葡萄牙语怎么说？"), Line("assistant", "可以说 Parabéns。")])
    entity_graph.consolidate(ctx)
    night.run(ctx)
