"""Notes and lists that are imported again after they were edited, moved, replaced or erased."""

import shutil
from dataclasses import replace

import pytest

from remembrancer.importing.report import ERASED, KNOWN
from remembrancer.memory import editing, lifecycle, runs, saving
from remembrancer.memory.drafts import Details, Draft
from remembrancer.records.base import digest
from tests.support.exports import bring, stored, texts, upload, write, zipped

NOTES = {"People/Ann.md": "Lives in Oslo.", "People/Bo.md": "Keeps bees.", "Rent.md": "Rent is due on the first."}
TEXTS = ["Ann\n\nLives in Oslo.", "Bo\n\nKeeps bees.", "Rent\n\nRent is due on the first."]


@pytest.fixture
def vault(tmp_path):
    for name, text in NOTES.items():
        write(tmp_path / "vault" / name, text)
    return tmp_path / "vault"


def test_a_folder_that_was_moved_and_edited_leaves_no_stale_copy(ctx, vault):
    bring(ctx, vault)
    moved = vault.rename(vault.with_name("elsewhere"))
    write(moved / "People/Ann.md", "Has gone to sea for a year.")

    planned = bring(ctx, moved, dry_run=True)
    assert texts(ctx) == TEXTS
    done = bring(ctx, moved)

    assert (planned.stored, planned.outdated_texts) == (done.stored, done.outdated_texts)
    assert done.outdated_texts == [f"{moved / 'People/Ann.md'}: Ann Lives in Oslo."]
    assert texts(ctx) == ["Ann\n\nHas gone to sea for a year.", *TEXTS[1:]]
    write(moved / "People/Bo.md", "Sold the hives.")
    bring(ctx, moved)
    assert texts(ctx, "superseded") == TEXTS[:2]


def test_one_note_that_was_moved_and_edited_a_little_is_the_same_note(local, vault, tmp_path):
    bring(local, vault / "Rent.md")
    shutil.rmtree(vault)

    bring(local, write(tmp_path / "new/Rent.md", "Rent is due on the fifth."))

    assert texts(local) == ["Rent\n\nRent is due on the fifth."]


@pytest.mark.parametrize("first_is_deleted", [True, False])
def test_other_notes_with_the_same_names_retire_nothing(local, vault, tmp_path, first_is_deleted):
    bring(local, vault)
    if first_is_deleted:
        shutil.rmtree(vault)
    write(tmp_path / "other/People/Ann.md", "Plays the oboe.")
    write(tmp_path / "other/Rent.md", "A musical from 1996.")

    assert bring(local, tmp_path / "other").outdated == 0
    assert len(texts(local)) == 5


def test_a_renamed_note_takes_its_new_title_and_a_note_with_the_same_words_is_its_own(local, vault):
    bring(local, vault)
    (vault / "People/Ann.md").rename(vault / "People/Ann Lee.md")
    write(vault / "People/Cy.md", "Keeps bees.")

    bring(local, vault)

    assert texts(local) == ["Ann Lee\n\nLives in Oslo.", TEXTS[1], "Cy\n\nKeeps bees.", TEXTS[2]]


def test_an_edit_made_here_survives_a_move(local, vault):
    bring(local, vault)
    editing.edit(local, stored(local)[0].id, Details(content="Mine now"))

    report = bring(local, vault.rename(vault.with_name("elsewhere")))

    assert (report.stored, report.skipped) == ({}, {KNOWN: 3}) and "Mine now" in texts(local)


def test_an_upload_replaces_a_note_only_if_more_than_its_name_is_the_same(local):
    upload(local, b"Likes tea.", "notes.txt")
    upload(local, b"Has a dog.", "notes.txt")
    upload(local, zipped(NOTES), "vault.zip")
    assert texts(local, "superseded") == []

    upload(local, zipped(NOTES | {"People/Bo.md": "Sold the hives."}), "vault (1).zip")

    assert texts(local, "superseded") == [TEXTS[1]]


@pytest.mark.parametrize("is_moved", [False, True])
def test_notes_as_store_format_1_held_them_get_their_titles_and_no_duplicates(local, vault, is_moved):
    path = vault / "People/Ann.md"
    origin = digest(path, "default", "", "") + digest("Lives in Oslo.", "", "", "", None, (), {})
    old = saving.save(local, replace(Draft(content="Lives in Oslo.", entities=["Ann"]), origin=origin)).memory

    report = bring(local, vault.rename(vault.with_name("elsewhere")) if is_moved else vault)

    assert report.stored == {"memories": 2} and len(stored(local)) == 3
    assert editing.get(local, old.id).content == TEXTS[0]


def test_an_erased_note_stays_out_after_a_move_until_it_is_asked_for(ctx, vault):
    bring(ctx, vault)
    lifecycle.erase(ctx, stored(ctx)[0].id)
    moved = vault.rename(vault.with_name("elsewhere"))

    report = bring(ctx, moved)

    assert report.skipped == {KNOWN: 2, ERASED: 1} and "--include-erased" in report.notices[0]
    assert bring(ctx, moved, include_erased=True).stored == {"memories": 1}
    assert (texts(ctx), bring(ctx, moved).skipped) == (TEXTS, {KNOWN: 3})


def test_an_import_that_was_undone_can_be_made_again(local, vault):
    runs.undo(local, bring(local, vault).run_id)

    assert bring(local, vault).stored == {"memories": 3}


@pytest.mark.parametrize("second", [["Three"], ["Two", "Three"], [f"Fact {number}" for number in range(9)], []])
def test_another_list_under_the_same_name_retires_nothing(local, tmp_path, second):
    bring(local, write(tmp_path / "memories.json", ["One", "Two"]))

    for _ in range(2):
        assert bring(local, write(tmp_path / "memories.json", second)).outdated == 0
    assert texts(local) == sorted({"One", "Two", *second})


def test_what_left_a_list_becomes_history_and_a_dry_run_says_so(sqlite_home, local, tmp_path):
    bring(local, write(tmp_path / "memories.json", ["Other"]))
    bring(local, write(tmp_path / "memories.json", ["One", "Two", "Three"]))
    path = write(tmp_path / "memories.json", ["One", "Two", "Four"])

    planned = sqlite_home.run("import", path, "--dry-run")
    assert f"Would become history (1):\n  {path}: Three\n" in planned.stdout and len(texts(local)) == 4

    bring(local, path)
    assert (texts(local), texts(local, "superseded")) == (["Four", "One", "Other", "Two"], ["Three"])


def test_erasing_a_note_spares_the_version_that_a_move_was_only_taken_to_replace(local, vault):
    bring(local, vault)
    moved = vault.rename(vault.with_name("elsewhere"))
    write(moved / "People/Ann.md", "Has gone to sea.")
    bring(local, moved)

    lifecycle.erase(local, stored(local)[-1].id)

    assert texts(local, "superseded") == TEXTS[:1]


def test_a_note_that_was_asked_back_may_be_edited_to_the_same_length(local, vault):
    path = write(vault / "Port.md", "It is 80.")
    bring(local, path)
    lifecycle.erase(local, stored(local)[0].id)
    bring(local, path, include_erased=True)

    bring(local, write(path, "It is 81."))

    assert texts(local) == ["Port\n\nIt is 81."]
