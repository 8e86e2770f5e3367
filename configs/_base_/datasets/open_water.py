# Boat frames and everyday scenes together, with augmentations for water that none of them shows.
# `--data DIR` expects DIR/mastr1325, DIR/usvinland and DIR/scenes, and DIR/dasha for validation alone.
_base_ = "loaders.py"
resize = dict(type="Resize", scale=(512, 384), keep_ratio=True, interpolation="area")
# Roll, and high and low horizons.
warp = dict(type="RandomWarp", crop_size=(240, 384), scale=(0.7, 1.5), degrees=12, translate=0.06)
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
image, label, pack = dict(type="LoadImage"), dict(type="LoadLabel"), dict(type="PackSegInputs")
train_pipeline = [image, label, resize, dict(type="DarkIsNotSky"), warp, *effects, pack]
test_pipeline = [image, resize, label, pack]
_base_.tta_pipeline.insert(1, resize)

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
val_dataloader = dict(
    dataset=dict(
        _delete_=True,
        type="JointDataset",
        datasets=[
            dict(mastr1325, split="val", pipeline=test_pipeline),
            dict(usvinland, split="val", pipeline=test_pipeline),
            dict(scenes, split="val", pipeline=test_pipeline),
            dict(dasha, split="all", pipeline=test_pipeline),
        ],
    ),
)
test_dataloader = dict(
    dataset=dict(
        _delete_=True,
        type="JointDataset",
        datasets=[
            dict(mastr1325, split="test", pipeline=test_pipeline),
            dict(usvinland, split="test", pipeline=test_pipeline),
        ],
    ),
)
del mastr1325, usvinland, scenes, dasha
