# LaRS's test labels are not public, so testing scores its validation split.
_base_ = "loaders.py"
resize = dict(type="Resize", scale=(1024, 576), keep_ratio=True, interpolation="area")
train_pipeline = [
    dict(type="LoadImage"),
    dict(type="LoadLabel"),
    resize,
    dict(type="RandomWarp", crop_size=(512, 512), scale=(0.75, 1.4), degrees=10, translate=0.05),
    dict(type="RandomTone"),
    dict(type="PackSegInputs"),
]
# The label is loaded after resizing, so that scores are at its own size.
test_pipeline = [dict(type="LoadImage"), resize, dict(type="LoadLabel"), dict(type="PackSegInputs")]
flips = [dict(type="RandomFlip", prob=0.0), dict(type="RandomFlip", prob=1.0)]
tta_pipeline = [
    *test_pipeline[:-2],
    dict(type="TestTimeAug", transforms=[flips, test_pipeline[-2:-1], test_pipeline[-1:]]),
]

source = dict(type="LaRSDataset", data_root="data/lars")
train_dataloader = dict(dataset=dict(source, split="train", pipeline=train_pipeline))
val_dataloader = dict(dataset=dict(source, split="val", pipeline=test_pipeline))
test_dataloader = dict(dataset=dict(source, split="test", pipeline=test_pipeline))
del source, flips
