import pytest


@pytest.fixture(autouse=True)
def outside_any_client(monkeypatch):
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)


@pytest.fixture
def served(sqlite_home):
    ctx = sqlite_home.context()
    ctx.embeddings.model()
    return ctx
