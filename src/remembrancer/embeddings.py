"""Gets vectors into the store without ever making a save depend on the model."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from remembrancer.errors import ModelError, RemembrancerError
from remembrancer.models.embedding.calibration import Scale, load_scale
from remembrancer.models.embedding.embedder import (
    Embedder,
    is_default,
    is_downloaded,
    load_embedder,
    load_encoder,
    model_name,
)
from remembrancer.models.encoder import files
from remembrancer.models.encoder.encoder import Encoded
from remembrancer.models.judging.judges import Intent, Judges
from remembrancer.models.loading import RETRY_SECONDS, Loader, in_thread
from remembrancer.settings import Settings
from remembrancer.storage.engine import Code, Mode
from remembrancer.storage.index.indexer import ModelRecord, decode_vectors, encode_vectors
from remembrancer.storage.store import Store
from remembrancer.storage.transaction import Transaction

T = TypeVar("T")

RECALL_PATIENCE_SECONDS = 10.0
SAVE_PATIENCE_SECONDS = 2.0
SMALL_BACKLOG = 1_000
_BATCH = 96
_PASSAGES_EMBEDDED_ON_SAVE = 8
# An endpoint can change its model and keep its name. This sentence's vector gives that away.
_PROBE = "The key is under the fern."


@dataclass(frozen=True)
class Model:
    embedder: Embedder
    record: ModelRecord
    scale: Scale

    def encode(self, texts: list[str]) -> Code:
        codes = encode_vectors(self.embedder.embed(texts))
        if codes.shape[1] != len(self.record.probe):
            raise ModelError("The embedding endpoint changed its model. Restart, then run `remembrancer reindex`.")
        return codes

    def made(self, stored: ModelRecord) -> bool:
        ours = self.record
        if (ours.name, len(ours.probe)) != (stored.name, len(stored.probe)):
            return False
        if ours.probe.tobytes() == stored.probe.tobytes():
            return True
        return float(decode_vectors(ours.probe) @ decode_vectors(stored.probe)) > 0.98

    def succeeds(self, stored: ModelRecord) -> bool:
        return is_upgrade(stored.name, self.record.name)

    def check(self, stored: ModelRecord | None) -> None:
        if stored is not None and not self.made(stored):
            raise mismatch(stored.name, self.record.name)


class Embedded(NamedTuple):
    model: Model
    code: Code
    # What a query wants, if the judges could say.
    intent: Intent | None = None
    # The pass that gave the code, if the judges can read it.
    reading: Encoded | None = None


def is_upgrade(stored: str, configured: str) -> bool:
    """Whether the vectors are from an earlier release's default model, and the default is still wanted."""
    return stored in files.EARLIER_DEFAULTS and configured.startswith(f"{files.DEFAULT_MODEL}+")


def mismatch(stored: str, configured: str) -> ModelError:
    now = f"{configured} is configured" if configured != stored else "that name now gives different vectors"
    return ModelError(f"The store's vectors are from {stored}, but {now}. Run `remembrancer reindex` to switch.")


class Embeddings:
    def __init__(self, store: Store, settings: Settings, *, download: bool = True) -> None:
        self._store = store
        self._settings = settings
        self._download = download
        self._batch_lock = threading.Lock()
        self._model = Loader(self._load)
        # The judges run on the default model, whichever embedder is configured.
        self.judges = Loader(lambda: Judges(load_encoder(settings, download=download)))
        self._failed_at = -RETRY_SECONDS
        self._failure: str | None = None
        # Set when passages are left for the background worker.
        self.work_waiting = threading.Event()
        # Likewise for the judges, which one thread at a time sets to work.
        self.judging_waiting = threading.Event()
        self.judging = threading.Lock()

    @property
    def name(self) -> str:
        return model_name(self._settings)

    @property
    def is_downloaded(self) -> bool:
        return is_downloaded(self._settings)

    @property
    def judges_are_downloaded(self) -> bool:
        return self.judges.loaded is not None or files.is_cached(self._settings.cache, files.DEFAULT_MODEL)

    @property
    def failure(self) -> str | None:
        """Why the model's last use failed, if it did."""
        return self._failure

    @property
    def loaded(self) -> Model | None:
        """The model, if it is ready."""
        return self._model.loaded

    def start(self) -> Future[Model]:
        return self._model.start()

    def model(self, patience: float | None = None) -> Model:
        return self._model.get(patience)

    def are_the_judges_own(self, tx: Transaction) -> bool:
        """Whether the user's stored vectors are those that the judges' encoder gives."""
        model, stored = self.loaded, tx.index.model()
        return bool(is_default(self._settings) and model and stored and model.made(stored))

    def embed_query(self, user: str, text: str, patience: float = RECALL_PATIENCE_SECONDS) -> Embedded:
        """The text's vector, once any small backlog is embedded. Raises `ModelError` when time runs out first."""
        deadline = time.monotonic() + patience
        model = self.model(patience)
        embedded = self._briefly(deadline, lambda: self._read_query(model, text, deadline))
        self.embed_small_backlog(user, deadline)
        return embedded

    def embed_small_backlog(self, user: str, deadline: float | None = None) -> None:
        deadline = deadline or time.monotonic() + RECALL_PATIENCE_SECONDS
        self.adopt(self.model(max(deadline - time.monotonic(), 0)), user)
        with self._store.transaction(user, "read") as tx:
            backlog = tx.index.backlog(at_most=SMALL_BACKLOG + 1)
        if 0 < backlog <= SMALL_BACKLOG:

            def catch_up() -> None:
                while time.monotonic() < deadline and self.embed_batch(user):
                    pass

            with suppress(RemembrancerError):
                self._within(deadline, catch_up)

    def adopt(self, model: Model, user: str) -> None:
        """Raises `ModelError` if another model made the user's vectors. An earlier default's are simply made again."""
        with self._store.transaction(user, "read") as tx:
            stored = tx.index.model()
        if stored and model.succeeds(stored):
            self.switch_model(user)
            self.work_waiting.set()
        else:
            model.check(stored)

    def embed_texts(self, texts: list[str], patience: float, *, load: bool = True) -> Code:
        """Vectors to use, not store. Raises `ModelError` past `patience` or, with `load` off, if it is not loaded."""
        if not load and (not self._model.has_started or self._failed_lately()):
            raise ModelError("The embedding model is not loaded.")
        deadline = time.monotonic() + patience
        model = self.model(patience if load else 0)
        return self._within(deadline, lambda: model.encode(texts))

    def embed_saved(self, user: str, item_id: str) -> None:
        """Embed a short item at once if the model is ready. Anything else joins the backlog."""
        self.judging_waiting.set()
        with suppress(RemembrancerError):
            if self._model.has_started and not self._failed_lately():
                model = self.model(patience=0)
                deadline = time.monotonic() + SAVE_PATIENCE_SECONDS
                limit = _PASSAGES_EMBEDDED_ON_SAVE
                if self._briefly(deadline, lambda: self._embed(model, user, limit, "note", item_id)) < limit:
                    return
        self.work_waiting.set()

    def embed_batch(self, user: str) -> int:
        """Embed some of the user's backlog, and say how much. Waits for the model as long as it takes."""
        model = self.model()
        with self._batch_lock:
            return self._noting_failure(lambda: self._embed(model, user, _BATCH, "write"))

    def switch_model(self, user: str) -> None:
        """Make the configured model the user's, if it is not."""
        model = self.model()
        with self._store.transaction(user, "write") as tx:
            stored = tx.index.model()
            if stored is None or not model.made(stored):
                tx.index.switch_model(model.record)

    def _read_query(self, model: Model, text: str, deadline: float) -> Embedded:
        if is_default(self._settings):
            intent, reading = self.judges.get().query(text)
            return Embedded(model, encode_vectors(reading.vector), intent, reading)
        code = model.encode([text])[0]
        with suppress(ModelError):
            if model.scale.is_meaningful and self.judges_are_downloaded:
                return Embedded(model, code, self.judges.get(max(deadline - time.monotonic(), 0) / 2).query(text)[0])
        return Embedded(model, code)

    def _embed(self, model: Model, user: str, limit: int, mode: Mode, item_id: str | None = None) -> int:
        self.adopt(model, user)
        with self._store.transaction(user, "read") as tx:
            waiting = tx.index.waiting(limit, item_id)
        if not waiting:
            return 0
        codes = model.encode([passage.text for passage in waiting])
        with self._store.transaction(user, mode) as tx:
            stored = tx.index.model()
            model.check(stored)
            if stored is None:
                tx.index.switch_model(model.record)
            tx.index.add_vectors({passage.number: code for passage, code in zip(waiting, codes, strict=True)})
        return len(waiting)

    def _load(self) -> Model:
        def load() -> Model:
            settings = self._settings
            embedder = (
                self.judges.get().encoder if is_default(settings) else load_embedder(settings, download=self._download)
            )
            [probe] = embedder.embed([_PROBE])
            name = f"{settings.embedding_model} at an endpoint" if settings.embedding_url else self.name
            scale = load_scale(embedder.embed, name, probe, settings.cache)
            return Model(embedder, ModelRecord(self.name, encode_vectors(probe)), scale)

        return self._noting_failure(load)

    def _briefly(self, deadline: float, work: Callable[[], T]) -> T:
        """For a few texts. A model on this machine cannot hang, so it is spared the cost of a thread."""
        return self._within(deadline, work) if self._settings.embedding_url else self._noting_failure(work)

    def _within(self, deadline: float, work: Callable[[], T]) -> T:
        def wait() -> T:
            try:
                return in_thread(work).result(max(deadline - time.monotonic(), 0.05))
            except TimeoutError:
                raise ModelError("The embedding model did not answer in time.") from None

        return self._noting_failure(wait)

    def _noting_failure(self, work: Callable[[], T]) -> T:
        try:
            result = work()
        except ModelError as error:
            self._failure, self._failed_at = str(error), time.monotonic()
            raise
        self._failure = None
        return result

    def _failed_lately(self) -> bool:
        return self._failure is not None and time.monotonic() < self._failed_at + RETRY_SECONDS
