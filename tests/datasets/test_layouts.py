import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mmseg.registry import DATASETS
from support import (
    REAL_DATA,
    checked_counts,
    class_counts,
    cli,
    needs_real_data,
    recoloured,
    refusal,
    save,
    scenes,
    write_folder,
)

from mmseg_marine import UserError
from mmseg_marine.datasets.layouts.recordings import carve_validation, recording_of
from mmseg_marine.datasets.samples import Sample

PAIRS = scenes(6)
LOADING = [dict(type="LoadImageFromFile"), dict(type="LoadAnnotations")]


@pytest.mark.parametrize(
    ("image", "mask"),
    [
        ("img_dir/SPLIT/{}.jpg", "ann_dir/SPLIT/{}.png"),
        ("SPLIT/SPLIT/640_320_undistorted/{}.jpg", "SPLIT/SPLIT/640_320_undistorted_gt/{}.png"),
        ("SPLIT/images/{}.jpg", "SPLIT/semantic_masks/{}.png"),
        ("SPLIT/images/Site_{}.png", "SPLIT/labels/Site_{}.png"),
        ("SPLIT_images/{}.jpg", "SPLIT_masks/{}_mask.png"),
        ("SPLIT/{}.jpg", "SPLIT/{}_mask.png"),
        ("images/SPLIT/{}.jpg", "masks/{}.png"),
    ],
)
def test_layouts_with_splits(tmp_path, image, mask):
    for split, pairs in dict(train=PAIRS[:4], test=PAIRS[4:]).items():
        write_folder(
            tmp_path,
            pairs,
            image=image.replace("SPLIT", split).format(split + "{}"),
            mask=mask.replace("SPLIT", split).format(split + "{}"),
        )
    splits = cli("check", tmp_path, "--json").json["splits"]
    assert splits == dict(
        train=dict(images=4, pixels_per_class=class_counts(PAIRS[:4])),
        test=dict(images=2, pixels_per_class=class_counts(PAIRS[4:])),
    )


@pytest.mark.parametrize(
    ("image", "mask"),
    [
        ("MaSTr1325_images_512x384/{}.jpg", "MaSTr1325_masks_512x384/{}m.png"),
        ("JPEGImages/{}.jpg", "SegmentationClass/{}.png"),
        ("photos/run1/{}.JPG", "Masks/run1/{}.jpg.PNG"),
        ("images/img_{}.jpeg", "labels/mask_{}.png"),
        ("images/é海 {}.jpg", "masks/e\u0301海 {}.png"),
        ("{}.jpg", "{}.png"),
    ],
)
def test_layouts_without_splits(tmp_path, image, mask):
    splits = cli("check", write_folder(tmp_path, PAIRS, image=image, mask=mask), "--json").json["splits"]
    assert splits == dict(all=dict(images=6, pixels_per_class=class_counts(PAIRS)))


def test_mixed_suffixes_and_stray_files(tmp_path):
    for (image, label), name in zip(PAIRS, ["a.JPG", "b.jpeg", "c.tif", "one/d.png", "two/d.png", "e.BMP"]):
        save(tmp_path / "images" / name, image)
        save((tmp_path / "masks" / name).with_suffix(".png"), label)
    for stray in ("images/.DS_Store", "images/._a.JPG", "masks/Thumbs.db", "images/notes.txt"):
        (tmp_path / stray).write_bytes(b"\0\5")
    (tmp_path / "images/loop").symlink_to(tmp_path)
    assert checked_counts(tmp_path) == class_counts(PAIRS)


def test_split_lists_as_people_write_them(tmp_path):
    write_folder(tmp_path, PAIRS)
    (tmp_path / "train.txt").write_bytes("\ufefff00\r\n\r\n  f01.png \r\nimages\\f02.png masks\\f02.png\r\n".encode())
    (tmp_path / "val.txt").write_text("./images/f03.png\nf04")
    report = cli("check", tmp_path, "--json").json
    assert {name: split["images"] for name, split in report["splits"].items()} == dict(train=3, val=2)
    assert report["problems"][0]["files"] == ["images/f05.png"]
    (tmp_path / "test.txt").write_text("f00\nf99")
    assert "two splits" in (text := refusal(tmp_path)) and "test.txt: f99" in text


def test_every_problem_is_reported_in_one_pass(tmp_path):
    pairs = scenes(8)
    write_folder(tmp_path / "train", pairs)
    write_folder(tmp_path / "val", [(pairs[0][0], pairs[0][1] % 2)])
    (tmp_path / "train/masks/f01.png").unlink()
    (tmp_path / "train/images/f02.png").write_text("not a picture")
    save(tmp_path / "train/masks/f03.png", pairs[3][1][:40])
    save(tmp_path / "train/masks/f04.png", np.where(pairs[4][1] == 0, 9, pairs[4][1]))
    report = cli("check", tmp_path, "--json", status=2).json
    assert {problem["kind"]: problem["files"] for problem in report["problems"]} == {
        "unpaired": ["train/images/f01.png"],
        "unreadable": ["train/images/f02.png"],
        "size mismatch": ["train/images/f03.png", "train/masks/f03.png"],
        "unknown label": ["train/masks/f04.png"],
        "duplicate": ["train/images/f00.png = val/images/f00.png"],
        "absent class": [],
    }
    assert cli("check", tmp_path, "--json", "--skip-bad", "--ignore", 9).json["splits"]["train"]["images"] == 4


def test_the_contact_sheet_never_lands_in_the_data(tmp_path):
    write_folder(tmp_path / "data", PAIRS)
    cli("check", tmp_path / "data", "--sheet", tmp_path / "sheet.png")
    assert (tmp_path / "sheet.png").stat().st_size > 10000
    assert (
        "inside the data folder"
        in cli("check", tmp_path / "data", "--sheet", tmp_path / "data/masks/f00.png", status=2).err
    )


@given(st.lists(st.integers(1, 40), min_size=1, max_size=15).filter(lambda lengths: sum(lengths) > 1))
def test_validation_takes_whole_recordings_or_their_ends(lengths):
    samples = [Sample(f"run{r}_{n:03}.jpg", "all", "", "") for r, length in enumerate(lengths) for n in range(length)]
    training, validation, how = carve_validation(samples)
    assert training and validation and sorted(training + validation) == sorted(samples)
    for held in validation:
        relatives = [sample.name for sample in training if recording_of(sample.name) == recording_of(held.name)]
        assert not relatives if "whole recordings of" in how else all(name < held.name for name in relatives)


def test_both_sides_and_frequencies_of_a_pass_are_one_recording():
    assert recording_of("left_20240430040621H_sample_1_tile_2.png") == recording_of("right_20240430040622L_tile_9.png")
    assert (
        recording_of("H05_1_0000000550.jpg")
        == recording_of("H05_1_0000000900.jpg")
        != recording_of("H05_2_0000000550.jpg")
    )


def test_stock_loaders_read_0_and_255_as_two_classes(tmp_path):
    pairs = [(image, (label == 1).astype(np.uint8)) for image, label in PAIRS]
    write_folder(tmp_path, pairs, recoloured(0, 255))
    dataset = DATASETS.build(dict(type="SDVDDataset", data_root=str(tmp_path), split="all", pipeline=LOADING))
    np.testing.assert_array_equal(dataset[0]["gt_seg_map"], pairs[0][1])
    np.testing.assert_array_equal(dataset[0]["img"], pairs[0][0][..., ::-1])


def test_lars_has_unlabelled_test_images_and_panoptic_masks(tmp_path):
    write_folder(tmp_path / "train", PAIRS[:4], mask="semantic_masks/{}.png")
    write_folder(tmp_path / "val", PAIRS[4:5], mask="semantic_masks/{}.png")
    shutil.copytree(tmp_path / "train/semantic_masks", tmp_path / "train/panoptic_masks")
    save(tmp_path / "test/images/x.jpg", PAIRS[5][0])
    assert [
        len(DATASETS.build(dict(type="LaRSDataset", data_root=str(tmp_path), split=s))) for s in ("train", "test")
    ] == [4, 1]


def test_sky_can_be_merged(surface_data):
    options = dict(type="BeihaiDataset", data_root=str(surface_data), pipeline=LOADING)
    three, two = DATASETS.build(options), DATASETS.build(dict(options, merge=dict(sky="background")))
    np.testing.assert_array_equal(two[0]["gt_seg_map"], three[0]["gt_seg_map"] == 1)


def test_reduce_zero_label_is_refused(surface_data):
    with pytest.raises(UserError, match="remove the background"):
        DATASETS.build(dict(type="BeihaiDataset", data_root=str(surface_data), reduce_zero_label=True))


def test_a_missing_folder_says_how_to_make_a_stand_in():
    with pytest.raises(UserError, match=r"(?s)img_dir.*mmseg-marine simulate sonar"):
        DATASETS.build(dict(type="ShipwreckDataset", data_root="nowhere"))


@needs_real_data
def test_sdvd_as_published():
    report = cli("check", REAL_DATA / "sdvd", "--json").json
    splits = report["splits"]
    assert report["classes"] == ["seabed", "target"]
    assert [splits[name]["images"] for name in ("train", "test")] == [129, 52]
    assert splits["test"]["pixels_per_class"][1] / (52 * 256**2) == pytest.approx(0.009, abs=0.0005)
