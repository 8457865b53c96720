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
# The same matters, asked with and without "when".
_WHEN = {
    "When did she sell the boat?": "Why did she sell the boat?",
    "What year was the roof repaired?": "What was repaired on the roof?",
    "How long ago did I start rowing?": "How did I start rowing?",
    "他是什么时候搬家的？": "他搬家搬到哪里了？",
}
_SENTENCES = [*_ANSWERED, *_ANSWERED.values(), *_WHEN, *_WHEN.values()]
# In standard deviations. Real models reach 2.5 and more, and random vectors about 0.
_LEAST_SEPARATION = 1.2


class Scale:
    def __init__(self, vectors: Vectors) -> None:
        questions, statements, when, not_when = np.split(
            vectors, np.cumsum([len(_ANSWERED), len(_ANSWERED), len(_WHEN)])
        )
        self.typical_question: Vectors = questions.mean(axis=0)
        self._timeless, self._towards_when = not_when.mean(axis=0), (when - not_when).mean(axis=0)
        cosines, apart = questions @ statements.T, ~np.eye(len(_ANSWERED), dtype=bool)
        self._unrelated = float(np.median(cosines[apart]))
        self.span = float(np.median(cosines.diagonal())) - self._unrelated
        self.is_meaningful = self.span > _LEAST_SEPARATION * float(cosines[apart].std()) + 1e-3
        self._unlike = float(np.median((statements @ statements.T)[apart]))

    def closeness(self, cosines: Vectors) -> Vectors:
        """For a question and a statement: about 0 if they are unrelated, and about 1 if one answers the other."""
        return (cosines - self._unrelated) / self.span

    def asks_when(self, query: Vectors) -> float:
        """About 1 for a question that wants a time, and 0 for any other."""
        along = (query - self._timeless) @ self._towards_when / (self._towards_when @ self._towards_when + 1e-9)
        return float(np.clip(along, 0, 1))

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
