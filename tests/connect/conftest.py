import pytest

from remembrancer.connect import launch
from remembrancer.connect.catalogue import known_clients
from remembrancer.settings import load_settings
from tests.support.connecting import run


@pytest.fixture
def clients(tmp_path, monkeypatch, downloaded_model):
    monkeypatch.setenv("REMEMBRANCER_CACHE", str(load_settings(tmp_path).cache))
    folder = tmp_path / "Zoë O'Neill"
    monkeypatch.setenv("REMEMBRANCER_HOME", str(folder / "my memory"))
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    for name in ("APPDATA", "LOCALAPPDATA", "XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.delenv(name, raising=False)
    found = {client.name: client for client in known_clients()}
    assert all(client.file.is_relative_to(folder) for client in found.values())
    return found


@pytest.fixture
def connect(clients, monkeypatch):
    """In this process, and without the slow trial of the server, which has tests of its own."""
    monkeypatch.setattr(launch.Launch, "check", lambda self: None)
    monkeypatch.setattr("remembrancer.embeddings.Embeddings.model", lambda self: None)
    return run
