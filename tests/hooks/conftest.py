import pytest


@pytest.fixture(autouse=True)
def outside_any_client(monkeypatch):
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
