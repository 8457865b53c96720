"""Which project a folder is, and the `projects` command."""

import json
import shutil
import stat
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcp import StdioServerParameters
from typer.testing import CliRunner

from remembrancer.cli.app import app_for
from remembrancer.errors import Forbidden, RemembrancerError
from remembrancer.memory import editing, lifecycle, project_upkeep, runs
from remembrancer.memory.projects import project_at, project_of
from remembrancer.memory.repositories import Place, place_of
from remembrancer.records.caller import Caller
from remembrancer.records.items import Memory
from tests.hooks.coding import FACT, Session, git, lines, repository, said
from tests.support.clients import COMMAND, connected
from tests.support.filling import remember
from tests.support.home import NO_MODEL


@pytest.fixture
def plain(sqlite_home):
    return sqlite_home.context(**NO_MODEL)


@pytest.fixture
def apps(tmp_path):
    return [repository(tmp_path / owner / "app", f"git@example.com:{owner}/app.git") for owner in ("acme", "birch")]


@pytest.fixture
def projects(sqlite_home, monkeypatch):
    monkeypatch.setenv("REMEMBRANCER_HOME", str(sqlite_home.path))
    return lambda *words: CliRunner().invoke(app_for(), ["projects", *map(str, words)], catch_exceptions=False).stdout


def delete(folder):
    for file in folder.rglob("*"):
        file.chmod(stat.S_IRWXU)
    shutil.rmtree(folder)


def test_two_repositories_with_one_name_share_nothing_and_the_first_keeps_its_memories(home, apps):
    ctx, (acme, birch) = home.context(**NO_MODEL), apps
    remember(ctx, FACT, project="APP")
    assert "5544" in Session(ctx, acme / "web").start()
    Session(ctx, acme).prompt("Speed up the checkout")
    briefing = Session(ctx, birch, "codex").start()
    assert '"birch/app"' in briefing and "5544" not in briefing and "checkout" not in briefing


def test_worktrees_and_clones_are_their_repositorys_project(plain, tmp_path):
    source = repository(tmp_path / "kiln")
    git(source, "worktree", "add", tmp_path / "fix-1")
    git(tmp_path, "clone", source, "copy")
    for name, bare, tree in [("loom", "loom.git", "trees/main"), ("forge", "forge/.bare", "forge/main")]:
        git(tmp_path, "clone", "--bare", repository(tmp_path / "sources" / name), bare)
        git(tmp_path / bare, "worktree", "add", tmp_path / tree, "main")
    git(source, "-c", "protocol.file.allow=always", "submodule", "add", tmp_path / "sources/loom", "lib")
    folders = ["fix-1", "kiln/web", "copy", "trees/main", "loom.git", "forge/main", "kiln/lib"]
    expected = ["kiln", "kiln", "kiln", "loom", "loom", "forge", "loom"]
    assert [project_of(plain, tmp_path / each) for each in folders] == expected


@pytest.mark.parametrize(
    "url",
    [
        "git@Example.com:Acme/app.git",
        "https://ines:p%40ss@example.com/acme/app/",
        "ssh://git@example.com:2222/acme/app.git",
    ],
)
def test_an_origin_is_the_same_in_any_form_and_holds_no_password(tmp_path, url):
    assert place_of(repository(tmp_path / "any", url)).remote == "example.com/acme/app"


def test_a_project_follows_its_repository_and_not_its_folder(plain, tmp_path):
    folder = repository(tmp_path / "a/app")
    assert project_of(plain, folder) == "app"
    folder = folder.rename(tmp_path / "a/moved")
    assert project_of(plain, folder) == "app"
    for change, owner in (("add", "acme"), ("set-url", "acme-labs")):
        git(folder, "remote", change, "origin", f"https://example.com/{owner}/app")
        assert project_of(plain, folder) == "app"
    delete(folder)
    assert project_of(plain, repository(folder, "https://example.com/birch/shop")) == "moved"


def test_a_later_clone_inherits_nothing_from_what_was_in_its_folder(plain, tmp_path):
    folder = tmp_path / "app"
    folder.mkdir()
    assert project_of(plain, folder) == project_of(plain, repository(folder, "https://example.com/acme/app")) == "app"
    delete(folder)
    assert project_of(plain, repository(folder, "https://example.com/birch/app")) == "birch/app"


def test_repositories_from_one_template_stay_apart(plain, tmp_path):
    first = repository(tmp_path / "acme/app")
    second = shutil.copytree(first, tmp_path / "birch/app")
    assert [project_of(plain, each) for each in (first, second, first)] == ["app", "birch/app", "app"]


def test_folders_that_are_gone_or_no_project(plain, apps, tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    git(tmp_path, "init")
    (tmp_path / "notes").mkdir()
    assert [project_of(plain, each) for each in (tmp_path, Path("/"), tmp_path / "notes", *apps)] == [
        *("", "", "notes", "app", "birch/app")
    ]
    delete(apps[1])
    gone = [apps[1] / "web", apps[0] / "old", "/code/kiln/.claude/worktrees/x", r"C:\code\Birch\App"]
    assert [project_of(plain, Path(each)) for each in gone] == ["birch/app", "app", "kiln", "birch/app"]
    assert project_of(plain, repository(tmp_path / "kiln")) == "kiln"


def test_it_can_be_asked_in_a_dry_run_and_inside_a_write(home, apps):
    ctx = home.context(**NO_MODEL)
    assert project_of(ctx, apps[1], dry_run=True) == project_of(ctx.acting_as(Caller(read_only=True)), apps[1]) == "app"
    with ctx.write() as tx:
        assert project_of(ctx, apps[1]) == project_of(ctx, apps[0], tx) == "app"
    assert project_of(ctx, apps[1]) == "birch/app"


def test_different_origins_never_share_a_name(plain):
    parts = st.sampled_from(["app", "App", "acme", "app-2", "果园"])
    users = iter(range(1_000))

    @given(st.lists(st.tuples(parts, parts, parts), max_size=6))
    def check(triples):
        ctx = plain.acting_as(Caller(f"user{next(users)}"))
        places = [
            Place(f"/{at}/{folder}", f"/{at}/{folder}", f"host/{owner}/{name}".lower())
            for at, (owner, name, folder) in enumerate(triples)
        ]
        pairs = {(place.remote, project_at(ctx, place).casefold()) for place in places * 2}
        assert len(pairs) == len(dict(pairs)) == len({name for _, name in pairs})

    check()


def test_a_model_that_says_app_means_the_one_that_it_works_in(sqlite_home, plain, apps):
    assert [project_of(plain, each) for each in apps] == ["app", "birch/app"]
    remember(plain, "The staging database of acme listens on port 1111", project="app")
    remember(plain, "The kiln fires at noon", project="Kiln")
    arguments = [*COMMAND[1:], "mcp"]
    environment = sqlite_home.environment(**NO_MODEL)
    with connected(StdioServerParameters(command=COMMAND[0], args=arguments, env=environment, cwd=apps[1])) as tools:
        assert editing.get(plain, tools.remember(content=FACT, project="App")["id"]).project == "birch/app"
        found = tools.text("recall", query="staging database port", project="app")
        assert "5544" in found and "1111" not in found
        assert "noon" in tools.text("recall", query="kiln fires", project="KILN")


def test_renaming_and_merging_move_everything_and_can_be_undone(home, apps):
    ctx = home.context(**NO_MODEL)
    saved = [remember(ctx, f"Rule {number} of the shop", project=name) for number, name in enumerate(["app", "APP"])]
    lifecycle.forget(ctx, saved[1].id)
    for folder in apps:
        Session(ctx, folder).prompt(f"Work for {folder.parent.name}")

    def state():
        with ctx.read() as tx:
            memories = [tx[Memory].get(each.id).project for each in saved]
        return memories, [project for *_, project in lines(ctx)], [project_of(ctx, each) for each in apps]

    before = state()
    renamed = project_upkeep.rename(ctx, "App", "Shop")
    assert state() == (["Shop", "Shop"], ["Shop", "birch/app"], ["Shop", "birch/app"])
    merged = project_upkeep.merge(ctx, "BIRCH/app", "shop")
    assert state() == (["Shop"] * 2,) * 3
    [shop] = project_upkeep.listed(ctx)
    assert (shop.memories, shop.sessions, len(shop.remotes)) == (1, 2, 2)
    for run in (merged, renamed):
        assert not runs.undo(ctx, run.run_id).left
    assert state() == before
    with pytest.raises(Forbidden):
        project_upkeep.rename(ctx.acting_as(Caller(namespaces=("default",))), "app", "shop")


def test_the_command_lists_and_assigns_and_refuses_what_makes_no_sense(plain, apps, projects):
    assert "No projects" in projects()
    for folder in apps:
        project_of(plain, folder)
    assert "example.com/birch/app" in projects()
    for words, cause in [
        (("rename", "app", "Birch/App"), "merge"),
        (("rename", "app", " "), "blank"),
        (("rename", "ap", "shop"), "No project is named"),
        (("merge", "app", "APP"), "same project"),
        (("merge", "app", "nothing"), "No project is named"),
        (("capture", "off", "no-such-folder"), "not a folder"),
    ]:
        with pytest.raises(RemembrancerError, match=cause):
            projects(*words)
    projects("assign", "acme", apps[0] / "web")
    assert "remembrancer undo run_" in projects("rename", "birch/app", "app")
    assert [each["name"] for each in json.loads(projects("--json"))["projects"]] == ["acme", "app"]


def test_with_capture_off_a_folder_and_its_worktrees_are_briefed_but_not_logged(plain, apps, projects, tmp_path):
    remember(plain, FACT, project="app")
    git(apps[0], "worktree", "add", tmp_path / "fix-1")
    projects("capture", "off", apps[0])
    for folder in (apps[0] / "web", tmp_path / "fix-1"):
        session = Session(plain, folder)
        assert "5544" in session.start()
        session.prompt("Under an agreement")
        session.reply("Understood.")
    Session(plain, apps[1]).prompt("Elsewhere")
    with pytest.raises(RemembrancerError, match="off for all of"):
        projects("capture", "on", apps[0] / "web")
    assert "Capture is off" in projects()
    projects("capture", "on", apps[0])
    session.prompt("Again")
    assert said(plain) == ["Elsewhere", "Again"]
