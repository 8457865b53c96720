import contextlib
import os
import shutil
import sys
from pathlib import Path

import apsw
import platformdirs
import pytest

from remembrancer import home
from remembrancer.errors import SettingsError
from remembrancer.settings import load_settings
from remembrancer.storage.sqlite.engine import FILE_NAME
from remembrancer.windows_home import WindowsHome


@pytest.mark.parametrize(
    ("variable", "right"),
    [
        ("REMEMBRANCER_HOEM", "HOME"),
        ("REMEMBRANCER_HOME_DIR", "HOME"),
        ("REMEMBERANCER_HOME", "HOME"),
        ("REMEMBRANCER_DB_URL", "DATABASE_URL"),
        ("REMEMBRANCER_DATABASE", "DATABASE_URL"),
        ("REMEMBRANCER_TIME_ZONE", "TIMEZONE"),
        ("REMEMBRANCER_OPENAI_KEY", "OPENAI_UPSTREAM_KEY"),
    ],
)
def test_a_misspelt_variable_names_the_right_one(tmp_path, monkeypatch, variable, right):
    monkeypatch.setenv(variable, "private")
    with pytest.raises(
        SettingsError, match=rf"^The variable {variable} is not a setting. Did you mean \w+R_{right}\?$"
    ):
        load_settings(tmp_path)


def test_other_variables_are_left_alone(tmp_path, monkeypatch):
    expected = load_settings(tmp_path)
    for name in ("KEY", "URL", "TOKEN", "API_KEY", "VERSION", "PORT_7437_TCP", "SERVICE_HOST", "DATABASE_PORT"):
        monkeypatch.setenv(f"REMEMBRANCER_{name}", "x")
    monkeypatch.setenv("REMOTE_HOME", "x")
    assert load_settings(tmp_path) == expected


@pytest.fixture
def windows(tmp_path):
    return WindowsHome(tmp_path, tmp_path / "AppData/Local")


@pytest.fixture
def private(windows):
    return windows.local_app_data / "Packages/Claude_abc/LocalCache/Local/remembrancer"


def make_store(folder, words):
    """As a killed server leaves it, with its last save still in the log."""
    live = folder.with_name("live")
    live.mkdir(parents=True)
    database = apsw.Connection(str(live / FILE_NAME))
    database.pragma("journal_mode", "wal")
    database.execute("CREATE TABLE said (words); INSERT INTO said VALUES (?)", [words])
    shutil.copytree(live, folder, dirs_exist_ok=True)
    database.close()
    shutil.rmtree(live)


def words_in(folder):
    database = apsw.Connection(str(folder / FILE_NAME))
    [(words,)] = database.execute("SELECT words FROM said")
    database.close()
    return words


def test_a_new_user_gets_a_home_outside_app_data(windows):
    (windows.former / "Cache").mkdir(parents=True)
    assert windows.settle() == windows.profile / ".remembrancer"
    assert list(windows.profile.iterdir()) == [windows.profile / "AppData"]


@pytest.mark.parametrize("is_private", [False, True])
def test_a_store_moves_whole_and_no_other_can_start_in_its_place(windows, private, is_private):
    old = private if is_private else windows.former
    make_store(old, "kept")
    (old / "Cache/models").mkdir(parents=True)
    (old / "config.toml").write_text("backups_kept = 3")
    assert [windows.settle(), windows.settle()] == [windows.folder] * 2
    assert words_in(windows.folder) == "kept"
    assert {each.name for each in windows.folder.iterdir()} == {FILE_NAME, "config.toml"}
    assert (old / "Cache/models").is_dir()
    with pytest.raises(apsw.CantOpenError):
        apsw.Connection(str(old / FILE_NAME))


def test_a_client_that_names_the_former_home_follows_the_store(windows, monkeypatch):
    make_store(windows.former, "kept")
    (windows.former / "config.toml").write_text("backups_kept = 3")
    monkeypatch.setattr(home, "sys", type(sys)("sys"))
    monkeypatch.setattr(home.sys, "platform", "win32", raising=False)
    monkeypatch.setattr(Path, "home", lambda: windows.profile)
    monkeypatch.setattr(platformdirs, "user_data_path", lambda name="", **_: windows.local_app_data / name)
    found = load_settings(windows.former)
    assert (found.home, found.backups_kept, load_settings().home) == (windows.folder, 3, windows.folder)
    assert load_settings(windows.profile / "mine").home == windows.profile / "mine"


def test_a_store_in_use_stays_for_everyone(windows, private, monkeypatch):
    make_store(windows.former, "kept")
    (private / "backups").mkdir(parents=True)
    rename = Path.rename

    def refuse(path, target):
        if path == windows.former:
            raise PermissionError
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", refuse)
    assert words_in(windows.settle()) == "kept"
    assert (private / "backups").is_dir() and not windows.folder.exists()


@pytest.mark.parametrize("steps", range(6))
def test_an_interrupted_move_is_finished(windows, monkeypatch, steps):
    make_store(windows.former, "kept")
    (windows.former / "backups").mkdir()
    rename, allowed = Path.rename, iter(range(steps))
    with monkeypatch.context() as patch, contextlib.suppress(StopIteration):
        patch.setattr(Path, "rename", lambda path, target: (next(allowed), rename(path, target))[1])
        windows.settle()
    assert words_in(windows.settle()) == "kept"
    assert (windows.folder / "backups").is_dir()


def test_of_two_stores_neither_is_lost(windows, private, caplog):
    make_store(windows.former, "small")
    make_store(private, "large" * 9_000)
    assert words_in(windows.settle()).startswith("large")
    assert words_in(windows.folder / "set-aside/1") == "small"
    assert "A second store" in caplog.text


@pytest.mark.parametrize("is_stale", [False, True])
def test_a_log_in_the_private_folder_rejoins_its_store_unless_it_is_stale(windows, private, is_stale):
    make_store(windows.former, "kept")
    private.mkdir(parents=True)
    log = (windows.former / f"{FILE_NAME}-wal").rename(private / f"{FILE_NAME}-wal")
    os.utime(log if is_stale else windows.former / FILE_NAME, (0, 0))
    windows.settle()
    assert (windows.folder / "set-aside/1" / log.name).exists() == is_stale
    assert is_stale or words_in(windows.folder) == "kept"
