# Boat frames and everyday scenes together, with augmentations for water that none of them shows.
# `--data DIR` expects DIR/mastr1325, DIR/usvinland and DIR/scenes, and DIR/dasha for validation alone.
_base_ = "open_water.py"
warp = dict(_base_.warp, crop_size=(240, 384), scale=(0.7, 1.5), degrees=12, translate=0.06)
effects = [
    dict(type="WaterColour", prob=0.25),
    dict(type="FloatingObjects", prob=0.25),
    dict(type="NearShore", prob=0.2),
    dict(type="RandomApply", prob=0.04, transforms=[dict(type="RandomWarp", scale=(1.0, 1.4), degrees=90)]),
    dict(type="OwnBow", prob=0.25),
    dict(type="LensDistortion", prob=0.1),
    dict(type="RandomTone"),
    dict(type="Glare", prob=0.08),
    dict(type="Fog", prob=0.06),
    dict(type="Rain", prob=0.04),
    dict(type="LensDrops", prob=0.04),
    dict(type="Night", prob=0.06),
    dict(type="SpoiledPicture", prob=0.015),
    dict(type="Compression", prob=0.15),
]
loading = [_base_.image, _base_.label, _base_.resize, dict(type="DarkIsNotSky")]
train_pipeline = [*loading, warp, *effects, _base_.pack]

mastr1325 = dict(type="MaSTr1325Dataset", data_root="data/mastr1325")
usvinland = dict(type="USVInlandDataset", data_root="data/usvinland", sky_unlabelled=True)
scenes = dict(type="FolderDataset", data_root="data/scenes", classes=["background", "water", "sky"])
dasha = dict(type="FolderDataset", data_root="data/dasha", classes=["background", "water"], sky_unlabelled=True)

train_dataloader = dict(
    dataset=dict(
        _delete_=True,
        type="JointDataset",
        datasets=[
            dict(type="RepeatDataset", times=3, dataset=dict(mastr1325, split="train", pipeline=train_pipeline)),
            dict(type="RepeatDataset", times=5, dataset=dict(usvinland, split="train", pipeline=train_pipeline)),
            dict(type="RepeatDataset", times=2, dataset=dict(scenes, split="train", pipeline=train_pipeline)),
        ],
    ),
)
_base_.val_dataloader.dataset.datasets += [
    dict(scenes, split="val", pipeline=_base_.test_pipeline),
    dict(dasha, split="all", pipeline=_base_.test_pipeline),
]
val_dataloader = dict(dataset=dict(type="JointDataset"))
test_dataloader = dict(dataset=dict(type="JointDataset"))
del loading, mastr1325, usvinland, scenes, dasha
