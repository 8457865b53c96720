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
from remembrancer.models.embedding.embedder import Embedder, is_downloaded, load_embedder, model_name
from remembrancer.settings import Settings
from remembrancer.storage.engine import Code, Mode
from remembrancer.storage.index.indexer import ModelRecord, decode_vectors, encode_vectors
from remembrancer.storage.store import Store

T = TypeVar("T")

RECALL_PATIENCE_SECONDS = 10.0
SAVE_PATIENCE_SECONDS = 2.0
SMALL_BACKLOG = 1_000
_RETRY_SECONDS = 5.0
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

    def check(self, stored: ModelRecord | None) -> None:
        if stored is not None and not self.made(stored):
            raise mismatch(stored.name, self.record.name)


class Embedded(NamedTuple):
    model: Model
    code: Code


def mismatch(stored: str, configured: str) -> ModelError:
    now = f"{configured} is configured" if configured != stored else "that name now gives different vectors"
    return ModelError(f"The store's vectors are from {stored}, but {now}. Run `remembrancer reindex` to switch.")


class Embeddings:
    def __init__(self, store: Store, settings: Settings, *, download: bool = True) -> None:
        self._store = store
        self._settings = settings
        self._download = download
        self._lock = threading.Lock()
        self._batch_lock = threading.Lock()
        self._loading: Future[Model] | None = None
        self._failed_at = -_RETRY_SECONDS
        self._failure: str | None = None
        # Set when passages are left for the background worker.
        self.work_waiting = threading.Event()

    @property
    def name(self) -> str:
        return model_name(self._settings)

    @property
    def is_downloaded(self) -> bool:
        return is_downloaded(self._settings)

    @property
    def failure(self) -> str | None:
        """Why the model's last use failed, if it did."""
        return self._failure

    @property
    def loaded(self) -> Model | None:
        """The model, if it is ready."""
        loading = self._loading
        return loading.result() if loading and loading.done() and not loading.exception() else None

    def start(self) -> Future[Model]:
        """Begin loading the model, or try again a while after a failure."""
        with self._lock:
            loading = self._loading
            if loading is None or (loading.done() and loading.exception() and not self._failed_lately()):
                loading = self._loading = _in_thread(self._load)
            return loading

    def model(self, patience: float | None = None) -> Model:
        try:
            return self.start().result(patience)
        except TimeoutError:
            raise ModelError("The embedding model is still loading or downloading.") from None

    def embed_query(self, user: str, text: str, patience: float = RECALL_PATIENCE_SECONDS) -> Embedded:
        """The text's vector, once any small backlog is embedded. Raises `ModelError` when time runs out first."""
        deadline = time.monotonic() + patience
        model = self.model(patience)
        code = self._briefly(deadline, lambda: model.encode([text])[0])
        with self._store.transaction(user, "read") as tx:
            model.check(tx.index.model())
            backlog = tx.index.backlog(at_most=SMALL_BACKLOG + 1)
        if 0 < backlog <= SMALL_BACKLOG:

            def catch_up() -> None:
                while time.monotonic() < deadline and self.embed_batch(user):
                    pass

            with suppress(RemembrancerError):
                self._within(deadline, catch_up)
        return Embedded(model, code)

    def embed_texts(self, texts: list[str], patience: float, *, load: bool = True) -> Code:
        """Vectors to use, not store. Raises `ModelError` past `patience` or, with `load` off, if it is not loaded."""
        if not load and (self._loading is None or self._failed_lately()):
            raise ModelError("The embedding model is not loaded.")
        deadline = time.monotonic() + patience
        model = self.model(patience if load else 0)
        return self._within(deadline, lambda: model.encode(texts))

    def embed_saved(self, user: str, item_id: str) -> None:
        """Embed a short item at once if the model is ready. Anything else joins the backlog."""
        with suppress(RemembrancerError):
            if self._loading is not None and not self._failed_lately():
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

    def _embed(self, model: Model, user: str, limit: int, mode: Mode, item_id: str | None = None) -> int:
        with self._store.transaction(user, "read") as tx:
            model.check(tx.index.model())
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
            embedder = load_embedder(self._settings, download=self._download)
            [probe] = embedder.embed([_PROBE])
            settings = self._settings
            name = settings.embedding_model + (" at an endpoint" if settings.embedding_url else "")
            scale = load_scale(embedder.embed, name, probe, settings.cache)
            return Model(embedder, ModelRecord(self.name, encode_vectors(probe)), scale)

        return self._noting_failure(load)

    def _briefly(self, deadline: float, work: Callable[[], T]) -> T:
        """For a few texts. A model on this machine cannot hang, so it is spared the cost of a thread."""
        return self._within(deadline, work) if self._settings.embedding_url else self._noting_failure(work)

    def _within(self, deadline: float, work: Callable[[], T]) -> T:
        def wait() -> T:
            try:
                return _in_thread(work).result(max(deadline - time.monotonic(), 0.05))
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
        return self._failure is not None and time.monotonic() < self._failed_at + _RETRY_SECONDS


def _in_thread(work: Callable[[], T]) -> Future[T]:
    """Unlike an executor's threads, this one cannot keep the process alive when the model hangs."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True, name="remembrancer-model").start()
    return future
