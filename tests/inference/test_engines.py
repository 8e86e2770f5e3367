import shutil
import sys
from importlib.metadata import version

import cv2
import mmcv
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from mmseg.registry import MODELS
from support import IMAGES_OF_MIXED_SIZES as IMAGES
from support import TINY, agreement, cli, python, scenes, stored_with

from mmseg_marine import UserError, load
from mmseg_marine.bench.networks import build_segmentor, stock_predictor
from mmseg_marine.inference.engines import cache, choosing, graphs
from mmseg_marine.inference.network import PixelsToScores
from mmseg_marine.inference.scores import best_class
from mmseg_marine.inference.segmenter import working_size
from mmseg_marine.inference.whole_graph import _box_filtered
from mmseg_marine.ready import ready_models
from mmseg_marine.training.catalog import load_config


@pytest.fixture(autouse=True)
def default_engine(monkeypatch):
    monkeypatch.delenv("MMSEG_MARINE_ENGINE")


@pytest.mark.parametrize("engine", ["openvino", "openvino-fp32", "onnxruntime", "cuda"])
def test_each_engine_agrees_with_pytorch_on_mixed_sizes(engine, trained_run):
    if engine == "cuda" and not torch.cuda.is_available():
        pytest.skip("there is no GPU")
    model = load(trained_run, engine=engine)
    assert model.engine.startswith(engine.partition("-")[0])
    assert agreement(model, load(trained_run, engine="torch"), IMAGES + IMAGES[:1] * 12) >= 0.998


def test_tiles_that_run_side_by_side_give_what_they_give_in_turn(trained_run, tmp_path, monkeypatch):
    monkeypatch.setattr(graphs, "requested_threads", lambda: 2)
    tiled = stored_with(
        trained_run, tmp_path / "m.pth", test_cfg=dict(mode="slide", crop_size=(32, 48), stride=(24, 40))
    )
    segmenter = load(tiled, engine="openvino-fp32").segmenter
    if segmenter.engine.halves is None:
        pytest.skip("there is only one core")
    image = np.random.default_rng(0).integers(0, 256, (150, 170, 3), np.uint8)
    side_by_side = segmenter.tiled_logits(image)
    segmenter.engine.batch_pixels = 1
    np.testing.assert_allclose(side_by_side, segmenter.tiled_logits(image), rtol=1e-4, atol=1e-5)


def test_the_default_is_cached_by_content_and_damage_is_mended(trained_run, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    first = load(trained_run, "cpu")
    assert first.engine.startswith("openvino")
    (entry,) = (path for path in (tmp_path / "cache").rglob("*") if path.is_file())
    with entry.open("r+b") as file:
        file.seek(entry.stat().st_size // 2)
        file.write(bytes(2**15))
    wanted = first.segmenter.logits(IMAGES[0])
    np.testing.assert_array_equal(load(trained_run, "cpu").segmenter.logits(IMAGES[0]), wanted)

    monkeypatch.setattr(choosing, "read_network", None)
    copy = shutil.copyfile(trained_run / "best.pth", tmp_path / "copy.pth")
    np.testing.assert_array_equal(load(copy, "cpu").segmenter.logits(IMAGES[0]), wanted)
    before = cache.entry_for(copy, "any")
    monkeypatch.setattr(cache, "version", lambda name: "99" if name == "timm" else version(name))
    assert cache.entry_for(copy, "any") != before


def test_a_cache_that_cannot_be_written_is_done_without(trained_run, tmp_path, monkeypatch, caplog):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    assert load(trained_run, "cpu").engine.startswith("openvino")
    assert "XDG_CACHE_HOME" in caplog.text


def test_a_warm_start_imports_no_heavy_library_and_no_telemetry(trained_run, surface_data, tmp_path):
    load(trained_run, "cpu")
    arguments = ["predict", str(surface_data / "img_dir/test"), "--out", str(tmp_path), "--model", str(trained_run)]
    program = (
        "import os, sys; os.environ['CUDA_VISIBLE_DEVICES'] = ''; from mmseg_marine.cli.main import main; "
        f"main({arguments}); print(*(name for name, module in sys.modules.items() if module))"
    )
    imported = {name.partition(".")[0] for name in python(program).split()}
    assert "openvino" in imported
    heavy = {"torch", "mmseg", "mmengine", "matplotlib", "scipy", "nncf", "onnx", "rasterio", "av"}
    assert not imported & {"openvino_telemetry", *heavy}


def test_the_ready_model_gives_what_stock_mmseg_gives():
    image = scenes(1, (500, 290))[0][0]
    stock = stock_predictor(ready_models()["water-lite"])(image[..., ::-1].copy())
    assert (load("water-lite", engine="torch").predict(image).mask == stock).mean() > 0.9999


@pytest.mark.parametrize(
    ("config", "options"),
    [
        (TINY, {"model.decode_head.upsample_first": True}),
        (TINY, {"model.decode_head.upsample_first": True, "model.decode_head.align_corners": True}),
        ("bhp_unet_narrow_sdvd", {}),
        ("unet_narrow_generated", {}),
    ],
)
def test_rewriting_a_network_for_speed_keeps_its_scores(config, options):
    segmentor = build_segmentor(load_config(config, options))
    pixels = torch.tensor(scenes(1, (80, 48))[0][0][None])
    inputs = (pixels.permute(0, 3, 1, 2) - segmentor.data_preprocessor.mean) / segmentor.data_preprocessor.std
    with torch.no_grad():
        wanted = segmentor.encode_decode(inputs, [dict(img_shape=(48, 80))])
        network = PixelsToScores(segmentor)
        torch.testing.assert_close(network.at_input_size(network(pixels), 48, 80), wanted, atol=1e-4, rtol=1e-3)


def test_stock_unet_and_pspnet_take_the_fast_path(trained_run, tmp_path):
    unet = load_config("unet_narrow_generated").to_dict()["model"] | dict(neck=None)
    pspnet = dict(decode_head=dict(type="PSPHead", in_channels=32, in_index=1, channels=8, num_classes=3))
    for name, parts in dict(unet=unet, pspnet=pspnet).items():
        assert load(stored_with(trained_run, tmp_path / f"{name}.pth", **parts), "cpu").engine.startswith("openvino")


def test_a_network_whose_trace_is_wrong_falls_back_to_pytorch(trained_run, tmp_path):
    @MODELS.register_module(force=True)
    class SizeInPython(torch.nn.Module):
        def forward(self, levels):
            return [level[:, :32].repeat(1, 2, 1, 1)[:, :32] * int(level.shape[2]) ** 3 for level in levels]

    path = stored_with(trained_run, tmp_path / "odd.pth", neck=dict(type="SizeInPython"))
    assert load(path, "cpu").engine == "torch fp32"
    with pytest.raises(UserError, match="--engine torch"):
        load(path, engine="openvino")


def test_falling_back_is_said_even_when_openvinos_converter_has_failed(trained_run, tmp_path, caplog, monkeypatch):
    @MODELS.register_module(force=True)
    class Unconvertible(torch.nn.Module):
        def forward(self, levels):
            return [torch.special.i0(level[:, :32].repeat(1, 2, 1, 1)[:, :32].tanh()) for level in levels]

    monkeypatch.setitem(sys.modules, "onnxscript", None)
    assert (
        load(stored_with(trained_run, tmp_path / "a.pth", neck=dict(type="Unconvertible")), "cpu").engine
        == "torch fp32"
    )
    assert "Trying torch" in caplog.text


@given(st.integers(1, 60), st.integers(1, 60))
def test_the_exported_area_filter_is_opencvs(old, new):
    image = np.random.default_rng(old).integers(0, 256, (old, 3, 3)).astype(np.float32)
    ours = _box_filtered(torch.tensor(image[None]), torch.tensor(old), torch.tensor(new))[0]
    np.testing.assert_allclose(ours, cv2.resize(image, (3, new), interpolation=cv2.INTER_AREA), atol=0.3)


@given(st.integers(20, 4000), st.integers(20, 4000))
def test_the_working_size_is_mmcvs(width, height):
    resize = dict(scale=[512, 384], keep_ratio=True)
    assert working_size(width, height, resize) == mmcv.rescale_size((width, height), (512, 384))


def test_best_class_is_the_argmax():
    scores = np.random.default_rng(0).normal(size=(5, 20, 30)).astype(np.float32)
    assert (best_class(scores) == scores.argmax(axis=0)).all()


def test_mistakes_are_named(trained_run, tmp_path):
    assert "--data" in cli("export", trained_run, "--out", tmp_path / "a.onnx", "--int8", status=2).err
    assert ".xml" in cli("export", trained_run, "--out", tmp_path / "a.onnx", "--format", "openvino", status=2).err
    (tmp_path / "b.onnx").write_bytes(b"junk")
    for model, options, text in [
        (tmp_path / "b.onnx", {}, "damaged"),
        (trained_run, dict(engine="tensorrt"), "not an engine"),
        (trained_run, dict(device="cuda:99"), "no such GPU"),
    ]:
        with pytest.raises(UserError, match=text):
            load(model, **options)


def test_bench_times_a_model_beside_stock_mmseg(trained_run):
    options = "--engine", "stock", "--engine", "openvino", "--size", "96x64", "--seconds", 0.1, "--json"
    load(trained_run, engine="openvino")
    stock, ours = cli("bench", trained_run, *options).json["rows"]
    weights = torch.load(trained_run / "best.pth")["state_dict"]
    assert ours["parameters"] == sum(
        value.numel() for name, value in weights.items() if name.endswith(("weight", "bias"))
    )
    assert (stock["engine"], stock["speedup"], ours["against_first_on_engine"]) == ("stock fp32", 1, 1)
    assert ours["p95_ms"] >= ours["median_ms"] > 0
    assert 30 < ours["peak_memory_mb"] < 300 < stock["peak_memory_mb"]
