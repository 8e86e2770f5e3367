"""Fitting configs to folders, without training."""

import numpy as np
import pytest
from mmseg.registry import DATASETS
from support import TINY, recoloured, scenes, write_folder

from mmseg_marine import UserError
from mmseg_marine.datasets.folder import inspect_folder
from mmseg_marine.datasets.samples import FolderOptions
from mmseg_marine.inference.segmenter import working_size
from mmseg_marine.training.catalog import load_config
from mmseg_marine.training.planning import Recipe, fit_run

GENERAL, ADAPTED = "assa_mobilenetv3_mastr1325", "water_lite_adapted"


def fitted(config, data, classes=None, **recipe):
    cfg, options = load_config(config), FolderOptions(classes)
    return cfg, "\n".join(fit_run(cfg, inspect_folder(data, options), options, Recipe(**recipe)))


def seabed(root, width, height, classes=3):
    """Grey noise, with patches of each class at random places."""
    pairs = []
    for rng in map(np.random.default_rng, range(4)):
        label = np.kron(rng.integers(classes, size=(4, 8)), np.ones((height // 4 + 1, width // 8 + 1), int))
        pairs.append((rng.integers(255, size=(height, width), dtype=np.uint8), np.uint8(label[:height, :width])))
    return write_folder(root, pairs)


@pytest.fixture(scope="module")
def unnamed(tmp_path_factory):
    return write_folder(tmp_path_factory.mktemp("unnamed"), scenes(6))


def test_a_water_recipe_takes_classes_in_any_order(tmp_path):
    names = ["Sky", "Water", "background"]
    cfg, _ = fitted(ADAPTED, write_folder(tmp_path, scenes(), recoloured(2, 1, 0)), names)
    assert cfg.train_dataloader.dataset.names == cfg.model.decode_head.loss_decode.classes == names


def test_merges_and_class_weights_follow_their_names(tmp_path):
    data, names = write_folder(tmp_path, scenes(), recoloured(2, 1, 0)), ["Sky", "Sea", "Land"]
    assert fitted("assa_r50_two_class_mastr1325", data, names)[0].val_dataloader.dataset["merge"] == {"Sky": "Land"}
    cfg, options = load_config(GENERAL, {"model.decode_head.loss_decode.class_weight": [5, 1, 2]}), FolderOptions(names)
    fit_run(cfg, inspect_folder(data, options), options, Recipe())
    assert cfg.model.decode_head.loss_decode.class_weight == [2, 1, 5]


def test_unnamed_classes_are_water_only_where_they_lie_like_it(unnamed, tmp_path):
    cfg, told = fitted(GENERAL, unnamed)
    assert cfg.train_dataloader.dataset.names == ["background", "water", "sky"] and "assumed" in told
    upside_down = write_folder(tmp_path / "other", scenes(), recoloured(0, 2, 1))
    for data in (upside_down, seabed(tmp_path / "seabed", 96, 80)):
        assert fitted(GENERAL, data)[0].train_dataloader.dataset.names == ["class_0", "class_1", "class_2"]
    with pytest.raises(UserError, match="--classes"):
        fitted(ADAPTED, upside_down)
    halves = seabed(tmp_path / "halves", 96, 80, classes=2)
    assert fitted("bhp_unet_narrow_sdvd", halves)[0].train_dataloader.dataset.names == ["class_0", "class_1"]


@pytest.mark.parametrize(
    ("config", "size", "working", "crop"),
    [
        (GENERAL, (2880, 83), (2880, 83), (96, 320)),
        ("bhp_unet_narrow_shipwreck", (400, 1600), (300, 1200), (300, 300)),
        (GENERAL, (640, 360), (512, 288), (320, 320)),
    ],
)
def test_long_images_keep_their_detail(tmp_path, config, size, working, crop):
    cfg, _ = fitted(config, seabed(tmp_path, *size))
    assert DATASETS.build(cfg.val_dataloader.dataset)[0]["inputs"].shape[1:] == working[::-1]
    assert DATASETS.build(cfg.train_dataloader.dataset)[0]["inputs"].shape[1:] == crop


def test_a_size_that_is_given_scales_the_crops(unnamed):
    cfg, told = fitted(GENERAL, unnamed, size=(256, 192))
    assert working_size(64, 48, cfg.test_pipeline[1]) == (256, 192) and "256×192" in told
    assert DATASETS.build(cfg.train_dataloader.dataset)[0]["inputs"].shape[1:] == (160, 160)


def test_fewer_iterations_rescale_the_whole_schedule(unnamed):
    cfg, _ = fitted("bhp_unet_shipwreck", unnamed, iters=3000)
    warm_up, decay = cfg.param_scheduler
    assert (warm_up.end, decay.milestones, cfg.train_cfg.val_interval) == (15, [1800, 2700], 150)


@pytest.mark.parametrize("config", [GENERAL, ADAPTED])
def test_what_is_typed_holds(unnamed, config):
    typed = {
        "train_cfg": {"val_interval": 1000},
        "param_scheduler.0.end": 7,
        "default_hooks.checkpoint.interval": 3,
        "val_evaluator.type": "IoUMetric",
        "train_dataloader.dataset.indices": 2,
        "val_dataloader.dataset.pipeline.1.scale": (32, 32),
    }
    cfg, _ = fitted(config, unnamed, iters=20, cfg_options=typed)
    assert (cfg.train_cfg.val_interval, cfg.param_scheduler[0].end, cfg.default_hooks.checkpoint.interval) == (
        1000,
        7,
        3,
    )
    assert cfg.val_evaluator.type == "IoUMetric" and len(DATASETS.build(cfg.train_dataloader.dataset)) == 2
    assert cfg.val_dataloader.dataset.pipeline[1].scale == (32, 32)


@pytest.mark.parametrize(
    "typed",
    [
        {"train_cfg.max_iters": 7},
        {"model.decode_head.num_classes": 7},
        {"train_dataloader.dataset.data_root": "elsewhere"},
        {"train_dataloader.dataset.pipeline.70.prob": 1},
        {"train_pipeline.2.crop_size": (64, 64)},
        {"train_cgf.val_interval": 7},
    ],
)
def test_what_cannot_hold_is_refused(unnamed, typed):
    with pytest.raises(UserError, match=next(iter(typed))):
        fitted(TINY, unnamed, iters=20, cfg_options=typed)
