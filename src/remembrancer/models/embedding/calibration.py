"""Fixed sentences that show how a model's cosines are to be read, since every model has a scale of its own."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray

from remembrancer.records.base import digest

Vectors = NDArray[np.float32]

# Changing any of these changes the signals, so fit the ranking's weights again.
_ANSWERED = {
    "Where did I leave the umbrella?": "The user left the umbrella at the museum.",
    "What does my uncle sell?": "My uncle has a stall of used tools.",
    "When is the next inspection?": "The lift is inspected every January.",
    "Why does she avoid the motorway?": "Maren had a bad scare in heavy traffic once.",
    "Which sport does he like best?": "The user is keen on badminton.",
    "Who takes care of the invoices?": "Billing is handled by Oskar.",
    "How do we restart the server?": "Run the reload script to bring the service back up.",
    "What did we decide about the logo?": "We agreed to keep the old emblem.",
    "Do I have a driving licence?": "I passed my driving test at thirty.",
    "I'm thinking of buying new curtains, any advice?": "The user's living room has very tall windows.",
    "Which branch is the demo built from?": "Demo builds come from the showcase branch.",
    "What is the user's skin condition?": "Tamsin gets eczema on her hands.",
    "我的手套放在哪里？": "用户把手套落在出租车上了。",
    "邻居是做什么的？": "我隔壁住着一位木匠。",
    "合同的事谁负责？": "法务文件由小周处理。",
    "¿Qué estudia mi prima?": "Mi prima cursa la carrera de química.",
}
_SMALL_TALK = (
    *("Thank you!", "Okay, got it.", "Hi, how is it going?", "Ha, funny.", "Please continue.", "No, that's wrong."),
    *(
        "Hold on.",
        "Sorry, my mistake.",
        "Goodbye.",
        "Can you repeat that?",
        "Yes, good idea.",
        "好，谢谢",
        "你好",
        "接着说",
    ),
)
_GENERAL = (
    *("What is the tallest mountain in Europe?", "Explain how magnets work.", "Who composed the Four Seasons?"),
    *("Write a short poem about snow.", "Write a function that merges two arrays.", "What is 45 times 18?"),
    *("What is the difference between a list and a tuple?", "What does 'ephemeral' mean?", "How do I parse JSON?"),
    *("Why did the Bronze Age end?", "How many legs does a lobster have?", "什么是相对论？", "写一段代码计算阶乘"),
    "世界上最深的湖是哪个？",
)
_SENTENCES = [*_ANSWERED, *_ANSWERED.values(), *_SMALL_TALK, *_GENERAL]
# In standard deviations. Real models reach 2.5 and more, and random vectors about 0.
_LEAST_SEPARATION = 1.2


class Scale:
    def __init__(self, vectors: Vectors) -> None:
        sizes = np.cumsum([len(_ANSWERED), len(_ANSWERED), len(_SMALL_TALK)])
        self.questions, statements, self.small_talk, self.general = np.split(vectors, sizes)
        self.typical_question: Vectors = self.questions.mean(axis=0)
        self.typical_small_talk: Vectors = self.small_talk.mean(axis=0)
        cosines, apart = self.questions @ statements.T, ~np.eye(len(_ANSWERED), dtype=bool)
        self._unrelated = float(np.median(cosines[apart]))
        self.span = float(np.median(cosines.diagonal())) - self._unrelated
        self.is_meaningful = self.span > _LEAST_SEPARATION * float(cosines[apart].std()) + 1e-3
        self._unlike = float(np.median((statements @ statements.T)[apart]))

    def closeness(self, cosines: Vectors) -> Vectors:
        """For a question and a statement: about 0 if they are unrelated, and about 1 if one answers the other."""
        return (cosines - self._unrelated) / self.span

    def likeness(self, cosines: Vectors) -> Vectors:
        """For two statements: about 0 if they are unrelated, and 1 if they are the same."""
        return (cosines - self._unlike) / (1 - self._unlike)


def load_scale(embed: Callable[[list[str]], Vectors], name: str, probe: Vectors, cache: Path) -> Scale:
    """The scale of the model that gave the vector `probe`. It is measured once, and then read from the cache."""
    file = cache / "scales" / f"{digest(name, *_SENTENCES)}.npy"
    with suppress(OSError, ValueError, EOFError):
        kept = np.load(file)
        if kept.shape == (len(_SENTENCES) + 1, len(probe)) and kept[0] @ probe > 0.999:
            return Scale(kept[1:])
    vectors = embed(_SENTENCES)
    with suppress(OSError, ValueError):
        file.parent.mkdir(parents=True, exist_ok=True)
        draft = file.with_name(f"{uuid4().hex}.npy")
        np.save(draft, np.vstack([probe, vectors]))
        draft.replace(file)
    return Scale(vectors)
