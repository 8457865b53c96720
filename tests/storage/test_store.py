import os
import sqlite3
import stat
import subprocess
import sys

import apsw
import pytest

from remembrancer.errors import SettingsError, StorageError
from remembrancer.memory import saving
from remembrancer.memory.drafts import Draft
from remembrancer.records.items import Memory
from remembrancer.settings import load_settings
from remembrancer.storage import migrations


def database(home):
    return home.path / "remembrancer.db"


def test_a_store_from_a_newer_release_is_refused_untouched(sqlite_home):
    sqlite_home.context().store.close()
    with apsw.Connection(str(database(sqlite_home))) as newer:
        newer.pragma("user_version", migrations.FORMAT_VERSION + 1)
    newer.close()
    before = sqlite_home.bytes_on_disk()

    with pytest.raises(StorageError, match="newer Remembrancer"):
        sqlite_home.context()

    assert sqlite_home.bytes_on_disk() == before


def test_another_programs_database_is_left_alone(sqlite_home):
    sqlite_home.path.mkdir()
    foreign = sqlite3.connect(database(sqlite_home))
    foreign.execute("CREATE TABLE theirs (x)")
    foreign.close()
    with pytest.raises(StorageError, match="another program"):
        sqlite_home.context()


def test_a_migration_that_fails_changes_nothing(home, monkeypatch):
    saved = saving.save(home.context(), Draft(content="The gate sticks"))
    with monkeypatch.context() as newer:
        newer.setattr(migrations, "FORMAT_VERSION", migrations.FORMAT_VERSION + 1)
        newer.setattr(migrations, "upgrade_script", lambda *_: "DELETE FROM memories; SELECT no_such_function()")
        with pytest.raises(StorageError):
            home.context()

    with home.context().read() as tx:
        assert tx[Memory].get(saved.memory.id) == saved.memory


def test_stock_sqlite_can_read_the_memories(sqlite_home):
    saving.save(sqlite_home.context(), Draft(content="The gate sticks"))
    script = (
        "import sqlite3, sys; print(*sqlite3.connect(sys.argv[1]).execute('SELECT content FROM memories').fetchone())"
    )
    output = subprocess.check_output([sys.executable, "-c", script, database(sqlite_home)], text=True)
    assert output.strip() == "The gate sticks"


@pytest.mark.skipif(os.name != "posix", reason="Windows keeps a user's data folder private by its own means.")
def test_only_the_owner_can_read_the_home(sqlite_home):
    saving.save(sqlite_home.context(), Draft(content="The gate sticks"))
    for path in [sqlite_home.path, *sqlite_home.path.rglob("*")]:
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path


def test_nul_and_lone_surrogates_are_replaced(ctx):
    saved = saving.save(ctx, Draft(content="a\0b\ud800c", tags=["x\0"], metadata={"k": "\ud800\0"}))
    with ctx.read() as tx:
        assert tx[Memory].get(saved.memory.id) == saved.memory
        assert tx[Memory].get("mem_\0\ud800") is None
    assert (saved.memory.content, saved.memory.tags) == ("a\ufffdb\ufffdc", ("x\ufffd",))


def test_the_environment_beats_the_settings_file(tmp_path, monkeypatch):
    (tmp_path / "config.toml").write_text('\ufeffTIMEZONE = "Asia/Tokyo"\r\nchat_model = "file"\r\n', encoding="utf-8")
    monkeypatch.setenv("REMEMBRANCER_CHAT_MODEL", "environment")
    settings = load_settings(tmp_path)
    assert (settings.timezone, settings.chat_model) == ("Asia/Tokyo", "environment")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('databse_url = "postgresql://me:hunter2@db/x"', "DATABSE_URL"),
        ("timezone = ", "line 1"),
        ('timezon = "UTC"', "Did you mean TIMEZONE"),
        ("backups_kept = -1", "BACKUPS"),
    ],
)
def test_a_wrong_setting_is_named_without_its_value(tmp_path, line, cause):
    (tmp_path / "config.toml").write_text(line + "\n")
    with pytest.raises(SettingsError, match=cause) as raised:
        load_settings(tmp_path)
    assert "hunter2" not in str(raised.value)
