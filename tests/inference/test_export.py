import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from support import IMAGES_OF_MIXED_SIZES as IMAGES
from support import agreement, cli, python, save, scenes, stored_with

import mmseg_marine
from mmseg_marine import UserError, load
from mmseg_marine.inference import export
from mmseg_marine.inference.engines import runtimes
from mmseg_marine.inference.run_folder import model_digest
from mmseg_marine.inference.scores import probabilities
from mmseg_marine.inference.whole_graph import ImageToMask


@pytest.fixture(autouse=True)
def default_engine(monkeypatch):
    monkeypatch.delenv("MMSEG_MARINE_ENGINE")


@pytest.fixture(scope="module")
def onnx_file(trained_run, tmp_path_factory):
    return mmseg_marine.export(trained_run, out=str(tmp_path_factory.mktemp("export") / "model")).files[0]


def test_an_onnx_export_runs_alone_on_any_size(tmp_path):
    assert "Agreement" in cli("export", "water-lite", "--out", tmp_path / "lite.onnx").out
    session = runtimes.onnxruntime().InferenceSession(tmp_path / "lite.onnx")
    metadata = session.get_modelmeta().custom_metadata_map
    assert json.loads(metadata["classes"]) == ["background", "water", "sky"]
    assert json.loads(metadata["palette"])[1] == [0, 0, 255]
    source = load("water-lite", engine="torch")
    for size in ((1001, 563), (200, 310)):
        images = np.stack([image for image, _ in scenes(2, size)])
        masks, probabilities = session.run(None, {"image": images})
        assert masks.dtype == np.uint8 and (masks == probabilities.argmax(axis=1)).mean() > 0.9999
        assert (masks[1] == source.predict(images[1]).mask).mean() > 0.998
    assert agreement(load(tmp_path / "lite.onnx", engine="onnxruntime"), source, IMAGES[::3]) > 0.998
    assert "already exists" in cli("export", "water-lite", "--out", tmp_path / "lite.onnx", status=2).err


@pytest.mark.parametrize(("name", "int8"), [("a.xml", True), ("a.onnx", True)])
def test_an_export_is_a_model(name, int8, trained_run, surface_data, tmp_path):
    shutil.copytree(surface_data / "img_dir/train", tmp_path / "unlabelled")
    cli("export", trained_run, "--out", tmp_path / name, *["--int8", "--data", tmp_path / "unlabelled"] * int8)
    model = load(tmp_path / name)
    assert model.classes == ["background", "water", "sky"] and ("int8" in model.engine) == int8
    assert agreement(model, load(trained_run, engine="torch")) >= (0.995 if int8 else 0.998)
    with pytest.raises(UserError, match="on the CPU only"):
        load(tmp_path / name, device="cuda")


def test_an_export_that_disagrees_is_refused(trained_run, tmp_path, monkeypatch):
    whole = ImageToMask.forward
    monkeypatch.setattr(ImageToMask, "forward", lambda self, image: whole(self, image.flip(3)))
    assert "Nothing was written" in cli("export", trained_run, "--out", tmp_path / "a.onnx", status=2).err
    assert not any(tmp_path.iterdir())


def test_python_and_the_command_write_the_same_file(trained_run, onnx_file, tmp_path):
    cli("export", trained_run, "--out", tmp_path / "a.onnx")
    assert (tmp_path / "a.onnx").read_bytes() == onnx_file.read_bytes()
    with pytest.raises(UserError, match="not a format"):
        mmseg_marine.export(trained_run, out=tmp_path / "b", format="tflite")


def test_int8_is_never_checked_on_what_it_was_calibrated_on(trained_run, tmp_path):
    images = [image for image, _ in scenes(3)]
    for copy in range(3):
        save(tmp_path / "data" / f"0_{copy}.png", images[0])
    options = "--out", tmp_path / "a.onnx", "--int8", "--data", tmp_path / "data"
    assert "one distinct image" in cli("export", trained_run, *options, status=2).err
    for number, image in enumerate(images[1:] * 3):
        save(tmp_path / "data" / f"1_{number}.png", image)
    calibration, checks = export._sample_images(tmp_path / "data", load(trained_run, engine="torch").segmenter, True)
    assert calibration and checks
    assert not any(np.array_equal(one, other) for one in calibration for other in checks)


def test_a_converter_that_fails_without_a_word_is_named(trained_run, tmp_path, monkeypatch):
    def fail(*arguments, **options):
        raise AssertionError

    monkeypatch.setattr(torch.onnx, "export", fail)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert "AssertionError" in cli("export", trained_run, "--out", tmp_path / "a.onnx", status=2).err
    with pytest.raises(UserError, match="AssertionError"):
        load(trained_run, engine="onnxruntime")


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="mapped files cannot be listed here")
def test_openvinos_weights_are_never_moved_while_mapped_and_damage_is_noticed(trained_run, tmp_path, monkeypatch):
    replace = Path.replace

    def as_on_windows(self, target):
        if str(self) in Path("/proc/self/maps").read_text():
            raise PermissionError(13, "The file is being used", str(self))
        return replace(self, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    graph, weights = mmseg_marine.export(trained_run, out=tmp_path / "a", format="openvino").files
    assert agreement(load(graph), load(trained_run, engine="torch")) >= 0.998
    before, content = model_digest(graph), weights.read_bytes()
    weights.write_bytes(content[:5000] + bytes(5000) + content[10000:])
    assert model_digest(graph) != before
    with pytest.raises(UserError, match=r"a\.bin is damaged"):
        load(graph)


@pytest.mark.skipif(not hasattr(getattr(torch.export, "Dim", None), "DYNAMIC"), reason="torch.export is too old")
def test_engines_and_exports_outlive_the_tracer(trained_run, tmp_path, monkeypatch):
    # torch.export takes seconds for each halving of a size that varies, so this network is shallow.
    backbone = dict(type="UNet", base_channels=4, num_stages=2, strides=(1, 1), enc_num_convs=(1, 1))
    backbone |= dict(dec_num_convs=(1,), downsamples=(True,), enc_dilations=(1, 1), dec_dilations=(1,))
    head = dict(type="FCNHead", in_channels=4, channels=4, num_convs=0, concat_input=False, num_classes=3)
    resize = dict(scale=(96, 80), keep_ratio=True, interpolation="area")
    stored_with(trained_run, tmp_path / "a.pth", resize, backbone=backbone, neck=None, decode_head=head)
    source = load(tmp_path / "a.pth", engine="torch")
    monkeypatch.delattr(torch.jit, "trace", raising=False)
    monkeypatch.delattr(torch.jit, "_get_trace_graph", raising=False)
    mmseg_marine.export(tmp_path / "a.pth", out=tmp_path / "a.onnx")
    for name in ("a.pth", "a.onnx"):
        model = load(tmp_path / name, engine="openvino-fp32")
        for image in IMAGES[::3]:
            np.testing.assert_allclose(*(probabilities(m.segmenter.logits(image)) for m in (model, source)), atol=2e-3)


def test_jobs_that_pack_refuse_an_export_before_they_read_their_data(onnx_file, tmp_path):
    for command in (["calibrate", onnx_file, "--data", tmp_path], ["learn", tmp_path, "--model", onnx_file]):
        assert "is an export" in cli(*command, "--out", tmp_path / "new.safetensors", status=2).err


def test_a_boat_runs_an_export_and_says_what_it_cannot_do(onnx_file, surface_data, tmp_path):
    absent = "torch mmseg mmengine mmcv openvino onnx scipy matplotlib safetensors psutil filelock pillow_heif rasterio"
    photo = next((surface_data / "img_dir/test").iterdir())
    commands = [
        ["predict", str(photo), "--out", "out", "--model", str(onnx_file)],
        ["predict", str(photo), "--out", "other"],
        ["train", "assa_r18_generated", "--data", str(surface_data), "--out", "run"],
        ["export", "water-lite", "--out", "a.onnx"],
    ]
    program = f"""
import json, sys
sys.modules.update(dict.fromkeys({absent.split()}))
sys.path.insert(0, {str(Path(__file__).parents[1])!r})
from support import cli
print(json.dumps([cli(*command, status=status).err for command, status in zip({commands}, (0, 2, 2, 2))]))
"""
    _, *refusals = json.loads(python(program, cwd=tmp_path))
    record = json.loads((tmp_path / "out/results.jsonl").read_text())
    assert {"waterline", "obstacles"} <= set(record)
    assert all("with torch" in message and message.count("\n") == 1 for message in refusals)
