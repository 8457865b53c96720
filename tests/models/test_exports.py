import json

import numpy as np
import pytest

from remembrancer.errors import ModelError
from remembrancer.models.embedding.embedder import is_downloaded, load_embedder, model_name


def set_pooling(folder, config):
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling/config.json").write_text(json.dumps(config))


def test_a_hub_export(configure):
    settings = configure(embedding_model="Xenova/all-MiniLM-L6-v2")
    embedder = load_embedder(settings)
    assert is_downloaded(settings)
    query, cat, port, *_ = embedder.embed(
        ["what is my cat called", "My kitten's name is Dumpling.", "The database is on port 5433.", "", "a " * 5000]
    )
    assert query @ cat > query @ port + 0.3
    assert embedder.embed(["what is my cat called"])[0] @ query > 0.9999


@pytest.mark.parametrize(
    ("pooling", "expected"),
    [
        (None, [1, 2, 1]),
        ({"pooling_mode_mean_tokens": True, "pooling_mode_cls_token": False}, [1, 2, 1]),
        ({"pooling_mode_mean_tokens": False, "pooling_mode_cls_token": True}, [1, 0, 0]),
        ({"pooling_mode_max_tokens": True}, [1, 1, 1]),
        ({"pooling_mode": "lasttoken"}, [0, 0, 1]),
    ],
)
def test_pooling_follows_the_config_and_skips_padding(configure, tiny_export, pooling, expected):
    if pooling:
        set_pooling(tiny_export, pooling)
    vectors = load_embedder(configure(embedding_model=str(tiny_export))).embed(["x y y z", "z z z z z z z", ""])
    np.testing.assert_allclose(vectors[0], expected / np.linalg.norm(expected), atol=1e-6)


def test_an_unknown_pooling_is_refused(configure, tiny_export):
    set_pooling(tiny_export, {"pooling_mode_weightedmean_tokens": True})
    with pytest.raises(ModelError, match="weightedmean"):
        load_embedder(configure(embedding_model=str(tiny_export)))


def test_the_export_sets_the_token_limit(configure, tiny_export):
    (tiny_export / "sentence_bert_config.json").write_text('{"max_seq_length": 2}')
    assert load_embedder(configure(embedding_model=str(tiny_export))).embed(["x x y"]).tolist() == [[1, 0, 0]]


def test_a_folders_name_changes_with_the_export_only(configure, tiny_export, monkeypatch):
    monkeypatch.chdir(tiny_export.parent)
    before = model_name(configure(embedding_model=str(tiny_export)))
    (tiny_export / "README.md").write_text("Notes")
    assert model_name(configure(embedding_model="./export")) == before
    set_pooling(tiny_export, {"pooling_mode": "cls"})
    assert model_name(configure(embedding_model="./export")) != before


def test_a_missing_folder_has_a_name_but_does_not_load(configure, tmp_path):
    settings = configure(embedding_model=str(tmp_path / "gone"))
    assert "gone" in model_name(settings)
    with pytest.raises(ModelError, match=r"no ONNX export.*EMBEDDING_MODEL"):
        load_embedder(settings)
