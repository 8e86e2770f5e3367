import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from mmseg.apis import inference_model, init_model
from support import cli, scenes

from mmseg_marine import UserError, load
from mmseg_marine.inference.segmenter import best_class
from mmseg_marine.inference.tiling import blended_scores

IMAGE = scenes(1, (150, 97))[0][0]


def edited(run, path, edit):
    checkpoint = torch.load(run / "best.pth")
    edit(checkpoint["meta"])
    torch.save(checkpoint, path)
    return path


def test_a_loaded_model_agrees_with_mmseg(trained_run, tmp_path):
    resize = dict(scale=(90, 70), keep_ratio=True, interpolation="area")
    stock = init_model(trained_run / "config.py", str(trained_run / "best.pth"), device="cpu")
    stock.cfg.test_pipeline.insert(1, dict(type="Resize", **resize))
    model = load(edited(trained_run, tmp_path / "a.pth", lambda meta: meta["mmseg_marine"].update(resize=resize)))
    expected = inference_model(stock, IMAGE[..., ::-1].copy()).pred_sem_seg.data[0].numpy()
    assert (model.predict(IMAGE).mask == expected).mean() > 0.9995


def test_a_packed_model_predicts_the_same(trained_run, tmp_path):
    cli("pack", trained_run, "--out", tmp_path / "small.safetensors")
    assert (
        load(tmp_path / "small.safetensors").predict(IMAGE).mask == load(trained_run).predict(IMAGE).mask
    ).mean() > 0.999
    cli("pack", trained_run, "--out", tmp_path / "small.safetensors", status=2)


def test_loading_never_runs_the_stored_config(trained_run, tmp_path):
    code = f"open({str(tmp_path / 'ran')!r}, 'w')"
    load(edited(trained_run, tmp_path / "a.pth", lambda meta: meta.update(cfg=code, config=code)))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("kind", ["os.mkdir", "mmpretrain.get_model", "mmpretrain.HuggingFaceClassifier"])
def test_a_description_can_name_only_layers(trained_run, tmp_path, kind):
    def edit(meta):
        meta["mmseg_marine"]["model"]["neck"] = dict(type=kind, path=str(tmp_path / "ran"))

    with pytest.raises(UserError, match="not a registered layer"):
        load(edited(trained_run, tmp_path / "a.pth", edit))


def test_a_newer_format_asks_for_an_upgrade(trained_run, tmp_path):
    with pytest.raises(UserError, match="Upgrade"):
        load(edited(trained_run, tmp_path / "a.pth", lambda meta: meta["mmseg_marine"].update(format=2)))


@given(st.integers(1, 90), st.integers(1, 90), st.integers(8, 40), st.integers(4, 50))
def test_tiles_put_every_pixel_back_where_it_was(height, width, tile, stride):
    image = np.random.default_rng(0).integers(256, size=(height, width, 3), dtype=np.uint8)
    scores = blended_scores(
        image, lambda tiles: tiles.transpose(0, 3, 1, 2).astype(np.float32), (tile, tile), (stride, stride), 2000
    )
    np.testing.assert_allclose(scores, image.transpose(2, 0, 1), rtol=1e-4)


def test_tiles_that_disagree_leave_no_seam():
    scores = blended_scores(
        np.zeros((8, 112, 3)),
        lambda tiles: np.arange(2.0).reshape(2, 1, 1, 1) * np.ones((8, 64)),
        (8, 64),
        (8, 48),
        2000,
    )
    assert scores[0, 0, 0] == 0 and scores[0, 0, -1] == 1 and np.abs(np.diff(scores[0, 0])).max() < 0.15


def test_best_class_agrees_with_torch():
    scores = torch.randn(1, 5, 9, 13)
    expected = torch.nn.functional.interpolate(scores, (31, 40), mode="bilinear")[0].argmax(0).numpy()
    assert (best_class(scores[0].numpy(), (31, 40)) == expected).mean() > 0.999
