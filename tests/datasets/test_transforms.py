import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mmseg.registry import DATASETS, TRANSFORMS
from scipy import stats
from support import scenes, write_folder

from mmseg_marine.datasets.sampler import Draw

LOADING = [dict(type="LoadImage"), dict(type="LoadLabel")]


def apply(image, label, **transform):
    results = TRANSFORMS.build(transform)(dict(img=image.copy(), gt_seg_map=label.copy()))
    return results["img"], results["gt_seg_map"]


def assert_aligned(image, label):
    """For an image that is 100 times its label: equal wherever interpolation has not mixed two classes."""
    flat = cv2.morphologyEx(label, cv2.MORPH_GRADIENT, np.ones((7, 7), np.uint8)) == 0
    inner = np.pad(np.ones(np.subtract(label.shape, 6), bool), 3) & flat & (label != 255)
    np.testing.assert_allclose(image[..., 0][inner], label[inner] * 100, atol=3)


@given(st.integers(0, 2**31), st.integers(8, 90), st.integers(8, 90), st.floats(0, 180))
def test_warping_moves_the_label_with_the_image_and_invents_no_class(seed, height, width, degrees):
    np.random.seed(seed)
    label = (scenes(1)[0][1] == 1).astype(np.uint8) * 2
    options = dict(crop_size=(height, width), scale=(0.6, 2), degrees=degrees, translate=0.2, vertical_flip=0.5)
    image, warped = apply(np.dstack([label * 100] * 3), label, type="RandomWarp", **options)
    assert warped.shape == (height, width) and set(np.unique(warped)) <= {0, 2, 255}
    assert_aligned(image, warped)


def test_crops_find_a_small_target():
    label = np.zeros((1000, 1000), np.uint8)
    label[900:910, 30:40] = 1
    options = dict(type="RandomWarp", crop_size=(64, 64), degrees=30, target_prob=0.6)
    assert np.mean([(apply(label, label, **options)[1] == 1).any() for _ in range(200)]) == pytest.approx(0.6, abs=0.1)


def test_mosaic_joins_four_samples(surface_data):
    dataset = DATASETS.build(dict(type="FolderDataset", data_root=str(surface_data)))

    def paint(results):
        results["img"][..., 0], results["img"][..., 1] = results["gt_seg_map"] * 100, results["sample_idx"]
        return results

    results = TRANSFORMS.build(dict(type="Mosaic", prob=1, transforms=[*LOADING, paint]))(dataset.get_data_info(0))
    np.testing.assert_array_equal(results["img"][..., 0], results["gt_seg_map"] * 100)
    assert len(np.unique(results["img"][..., 1])) >= 3


def test_rayleigh_noise_has_zero_mean_and_the_given_deviation():
    grey = np.full((400, 400), 100, np.uint8)
    noise = apply(grey, grey, type="RayleighNoise", sigma=20)[0].ravel() - 100.0
    assert (noise.mean(), noise.std()) == pytest.approx((0, 20), abs=0.2)
    assert stats.skew(noise) == pytest.approx(stats.rayleigh.stats(moments="s"), abs=0.03)


def test_tone_takes_grey_images():
    image, label = scenes(1)[0]
    toned = apply(image[..., 0], label, type="RandomTone")[0]
    assert toned.shape == label.shape and stats.spearmanr(toned.ravel(), image[..., 0].ravel())[0] > 0.99


@pytest.mark.parametrize("effect", ["Fog", "Rain", "Glare", "Night", "WaterColour", "LensDrops", "Compression"])
def test_weather_changes_the_image_and_not_the_label(effect):
    image, label = scenes(1)[0]
    changed, same = apply(image, label, type=effect, prob=1)
    assert changed.dtype == np.uint8 and changed.shape == image.shape and (changed != image).any()
    np.testing.assert_array_equal(same, label)


@pytest.mark.parametrize("effect", ["NearShore", "OwnBow", "FloatingObjects", "SpoiledPicture"])
def test_what_is_pasted_is_labelled_background(effect):
    image, water = np.full((96, 128, 3), (250, 0, 250), np.uint8), np.ones((96, 128), np.uint8)
    outputs = [apply(image, water, type=effect, prob=1) for _ in range(20)]
    assert np.mean([(label == 0).any() for _, label in outputs]) > 0.8
    for changed, label in outputs:
        assert set(np.unique(label)) <= {0, 1} and (changed != image).any(axis=2)[label == 0].all()


def test_lens_distortion_bends_the_label_too():
    label = np.kron(np.indices((4, 4)).sum(axis=0) % 2, np.ones((32, 32))).astype(np.uint8)
    image, bent = apply(np.dstack([label * 100] * 3), label, type="LensDistortion", prob=1)
    assert (bent != label).any()
    assert_aligned(image, bent)


def test_a_draw_fixes_its_augmentation_through_wrappers(surface_data):
    pipeline = [*LOADING, dict(type="NearShore", prob=1), dict(type="RandomWarp", degrees=30)]
    part = dict(type="FolderDataset", data_root=str(surface_data), pipeline=pipeline)
    dataset = DATASETS.build(
        dict(type="ConcatDataset", datasets=[part, dict(type="RepeatDataset", times=2, dataset=part)])
    )
    first, again, other = (dataset[Draw(30, seed)]["img"] for seed in (1, 1, 2))
    assert (first == again).all() and (first != other).any()


def test_dark_parts_of_a_partial_label_become_background():
    image = np.repeat(np.uint8([230, 60, 60]), 10)[:, None, None] * np.ones((30, 8, 3), np.uint8)
    label = np.repeat(np.uint8([254, 254, 1]), 10)[:, None] * np.ones((30, 8), np.uint8)
    assert apply(image, label, type="DarkIsNotSky")[1][[5, 15, 25], 0].tolist() == [254, 0, 1]


@pytest.mark.parametrize("effect", ["NearShore", "OwnBow", "FloatingObjects", "SpoiledPicture", "WaterColour", "Glare"])
def test_effects_are_the_same_in_any_order_of_the_classes(effect):
    image, label = scenes(1, (128, 96))[0]
    outputs = []
    for classes, indices in ((["background", "water", "sky"], [0, 1, 2]), (["Water", "Sky", "background"], [2, 0, 1])):
        np.random.seed(1)
        sample = dict(img=image.copy(), gt_seg_map=np.uint8(indices)[label], classes=classes)
        sample = TRANSFORMS.build(dict(type=effect, prob=1))(sample)
        outputs.append((sample["img"], np.char.lower(np.array(classes))[sample["gt_seg_map"]]))
    assert (outputs[0][0] != image).any()
    for usual, reordered in zip(*outputs):
        np.testing.assert_array_equal(usual, reordered)


def test_crops_find_a_target_that_is_class_0():
    label = np.ones((500, 500), np.uint8)
    label[450:460, 30:40] = 0
    warp = TRANSFORMS.build(dict(type="RandomWarp", crop_size=(32, 32), target_prob=1))
    crops = [warp(dict(img=label, gt_seg_map=label, classes=["wreck", "seabed"]))["gt_seg_map"] for _ in range(10)]
    assert all((crop == 0).any() for crop in crops)


def test_real_things_are_pasted_from_the_other_folders_of_a_joint_dataset(tmp_path):
    def folder(name, pairs):
        write_folder(tmp_path / name, pairs)
        (tmp_path / name / "classes.txt").write_text("background\nwater\n")
        pipeline = [*LOADING, dict(type="FloatingObjects", prob=1)]
        return dict(type="FolderDataset", data_root=str(tmp_path / name), split="all", pipeline=pipeline)

    label = np.ones((200, 200), np.uint8)
    label[90:120, 80:120] = 0
    magenta_boat = np.where(label[..., None], np.uint8([0, 60, 60]), np.uint8([255, 0, 255]))
    parts = [folder("open", [(np.zeros_like(magenta_boat), label | 1)]), folder("boat", [(magenta_boat, label)])]
    dataset = DATASETS.build(dict(type="JointDataset", datasets=parts))
    samples = [dataset[Draw(0, seed)] for seed in range(20)]
    pasted = np.concatenate([sample["gt_seg_map"][(sample["img"] == (255, 0, 255)).all(axis=2)] for sample in samples])
    assert len(pasted) > 100 and not pasted.any()
