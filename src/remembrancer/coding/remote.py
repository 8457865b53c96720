"""A `remembrancer serve` on another machine: its key, and the lines that wait here until it can be reached."""

import json
import os
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import urlsplit

import httpx2

from remembrancer import limits
from remembrancer.errors import Forbidden, RemembrancerError, SettingsError
from remembrancer.memory.conversations.coding_events import Event
from remembrancer.memory.repositories import with_first_commit
from remembrancer.records.base import digest
from remembrancer.settings import LOOPBACK
from remembrancer.text.clean import clean_text
from remembrancer.text.secrets import mask_secrets
from remembrancer.text.spoken import typed, without_app_text, without_code

ROUTE = "/api/hooks"
_FOLDER = "remotes"
_SECONDS = {"start": 2.0, "prompt": 1.0, "reply": 3.0}
_CONNECT_SECONDS = 0.5
# After a silence, prompts do not try again for this long, unless a start or a reply gets through first.
_SILENCE_SECONDS = 600
_RETRY_SECONDS = 20
_LINES_AT_ONCE = 20


class OutOfReach(RemembrancerError):
    """The server does not answer."""


@dataclass(frozen=True)
class Remote:
    home: Path
    # Each client has a key of its own, since a key may be confined to that client's namespace.
    client: str
    url: str

    @property
    def folder(self) -> Path:
        return self.home / _FOLDER / f"{self.client}-{digest(self.url)[:12]}"

    @property
    def key(self) -> str:
        try:
            return (self.folder / "key").read_text(encoding="utf-8").strip()
        except OSError:
            raise SettingsError(f"No key for {self.url} is kept here. {self._reconnect}") from None

    @property
    def may_use_proxy(self) -> bool:
        """Over plain HTTP, a proxy could read the key and every line."""
        parts = urlsplit(self.url)
        return parts.scheme == "https" and parts.hostname not in LOOPBACK

    def keep_key(self, key: str) -> None:
        try:
            for folder in (self.home, self.folder.parent, self.folder):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            _write_privately(self.folder / "key", key)
        except OSError as error:
            raise SettingsError(f"Cannot keep the key in {self.folder}: {error.strerror}.") from None

    def answer(self, event: Event) -> str:
        """As `coding_sessions.answer`. What is to be logged is on the disk before the server is tried."""
        key, event = self.key, _fit_to_send(event)
        is_line = event.step != "start" and event.is_logged and bool(event.text or event.asides)
        if is_line:
            _write_privately(self.folder / f"{time.time_ns():020}-{event.id}.json", _to_json(asdict(event)))
        is_asking = event.step == "start" or (event.step == "prompt" and bool(event.text))
        if event.step == "prompt" and (not is_asking or self._was_silent_lately()):
            return ""
        return self._deliver(key, event if is_asking else None, _SECONDS[event.step])

    def keep_sending(self) -> NoReturn:
        """For a thread of a process that stays, so that lines go out even if no further prompt comes."""
        _http(self.may_use_proxy)
        while True:
            # The hooks tell the person of any failure.
            with suppress(RemembrancerError, OSError):
                if self.waiting() or self._silence.exists():
                    self._deliver(self.key, None, _RETRY_SECONDS)
            time.sleep(_RETRY_SECONDS)

    def waiting(self) -> list[Path]:
        return sorted(self.folder.glob("*.json"))

    def call(self, method: str, route: str, key: str, seconds: float, body: Any = None) -> Any:
        """The client's own timeouts cover neither a look-up of the name nor a reply that trickles, so a thread does."""
        http, outcome = _http(self.may_use_proxy), Future[httpx2.Response]()
        headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
        timeout = httpx2.Timeout(seconds, connect=max(_CONNECT_SECONDS, seconds / 2))

        def request() -> None:
            try:
                content = None if body is None else _to_json(body)
                outcome.set_result(
                    http.request(method, self.url + route, content=content, headers=headers, timeout=timeout)
                )
            except Exception as error:
                outcome.set_exception(error)

        began = time.monotonic()
        threading.Thread(target=request, daemon=True).start()
        try:
            response = outcome.result(seconds)
        except (TimeoutError, httpx2.HTTPError) as error:
            # A refusal comes at once, so trying again at each prompt costs nothing.
            if time.monotonic() - began > _CONNECT_SECONDS / 2:
                with suppress(OSError):
                    self._silence.touch(mode=0o600)
            cause = "it did not answer in time" if isinstance(error, TimeoutError | httpx2.TimeoutException) else error
            raise OutOfReach(f"Cannot reach {self.url} ({cause}).") from None
        self._silence.unlink(missing_ok=True)
        return self._body(response)

    def _deliver(self, key: str, live: Event | None, seconds: float) -> str:
        """Lines go in the order in which they were said, and each file goes only once the server has stored it."""
        deadline = time.monotonic() + seconds
        while True:
            files = self.waiting()
            own = [file for file in files if live and file.stem.endswith(live.id)]
            earlier = [file for file in files if file not in own]
            batch, is_last = earlier[:_LINES_AT_ONCE], len(earlier) <= _LINES_AT_ONCE
            body = {"late": list(filter(None, map(_late, batch))), "event": asdict(live) if live and is_last else None}
            try:
                answer = self.call("POST", ROUTE, key, max(deadline - time.monotonic(), _CONNECT_SECONDS), body)
            except OutOfReach:
                # In the same words whatever the cause, so that the person is told once.
                raise OutOfReach(f"{self.url} is out of reach. What is said waits here, and is sent later.") from None
            for file in batch + own if is_last else batch:
                file.unlink(missing_ok=True)
            if answer.get("refused"):
                raise SettingsError(f"{self.url} refused a line: {answer['refused'][0]}")
            if is_last or time.monotonic() > deadline:
                return str(answer.get("context", ""))

    def _body(self, response: httpx2.Response) -> Any:
        status = response.status_code
        if status == 401:
            raise Forbidden(f"{self.url} does not accept the key. {self._reconnect}")
        if status >= 500 or status == 429:
            raise OutOfReach(f"Cannot use {self.url} (it answered {status}).")
        with suppress(ValueError, KeyError, TypeError):
            body = response.json()
            if status == 200 and isinstance(body, dict):
                return body
            if status != 404:
                raise Forbidden(f"{self.url} refused: {str(body['error']['message'])[:300]}")
        raise SettingsError(f"{self.url} answered {status}. Check that it is a `remembrancer serve` of this version.")

    @property
    def _reconnect(self) -> str:
        return f"Run `remembrancer connect {self.client} --url {self.url}` with one from `remembrancer keys create`."

    @property
    def _silence(self) -> Path:
        return self.folder / "silent"

    def _was_silent_lately(self) -> bool:
        with suppress(OSError):
            return abs(time.time() - self._silence.stat().st_mtime) < _SILENCE_SECONDS
        return False


def forget_keys(home: Path, client: str, keep: Remote | None = None) -> list[Path]:
    """Delete a client's keys. Gives the folders in which lines are still waiting, since those are not deleted."""
    left = []
    for folder in (home / _FOLDER).glob(f"{client}-*"):
        if keep is None or folder != keep.folder:
            for name in ("key", "silent"):
                (folder / name).unlink(missing_ok=True)
            try:
                folder.rmdir()
            except OSError:
                left.append(folder)
    return left


def _fit_to_send(event: Event) -> Event:
    """Credentials and code reach neither this disk nor the network."""

    def prose(text: str) -> str:
        return without_code(mask_secrets(without_app_text(clean_text(text))))

    text = prose(event.text)
    if len(text) > limits.QUERY_CHARACTERS:
        text = (typed(text) if event.step == "prompt" else text)[: limits.QUERY_CHARACTERS]
    asides = tuple(replace(aside, text=typed(prose(aside.text))) for aside in event.asides)
    place = with_first_commit(event.place) if event.place and event.step == "start" else event.place
    return replace(event, text=text, asides=asides, place=place)


def _late(file: Path) -> dict[str, Any] | None:
    """With its age and not its time, since the two machines' clocks may differ."""
    # Another hook may have sent it meanwhile.
    with suppress(FileNotFoundError, ValueError):
        age = max(time.time() - int(file.name.partition("-")[0]) / 1e9, 0)
        return {"event": json.loads(file.read_bytes()), "age": age}
    return None


def _to_json(value: Any) -> str:
    return clean_text(json.dumps(value, ensure_ascii=False, default=datetime.isoformat))


def _write_privately(path: Path, text: str) -> None:
    draft = path.with_name(f"{path.name}.{os.urandom(4).hex()}.tmp")
    with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(text.encode())
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


@cache
def _http(may_use_proxy: bool) -> httpx2.Client:
    return httpx2.Client(trust_env=may_use_proxy)
