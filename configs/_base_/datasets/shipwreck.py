# BHP-UNet, section 3.1: its size, batch and six augmentations.
_base_ = "loaders.py"
resize = dict(type="Resize", scale=(300, 300), keep_ratio=True, interpolation="area")
train_pipeline = [
    dict(
        type="Mosaic",
        prob=0.5,
        transforms=[
            dict(type="LoadImage"),
            dict(type="LoadLabel"),
            resize,
            dict(
                type="RandomWarp",
                crop_size=(300, 300),
                scale=(0.7, 1.6),
                degrees=180,
                translate=0.15,
                vertical_flip=0.5,
            ),
        ],
    ),
    dict(type="RandomTone", saturation=0.0, tint=0.0),
    dict(type="RayleighNoise", sigma=(0, 30), prob=0.3),
    dict(type="PackSegInputs"),
]
# The label is loaded after resizing, so that scores are at its own size.
test_pipeline = [dict(type="LoadImage"), resize, dict(type="LoadLabel"), dict(type="PackSegInputs")]
flips = [dict(type="RandomFlip", prob=0.0), dict(type="RandomFlip", prob=1.0)]
tta_pipeline = [
    *test_pipeline[:-2],
    dict(type="TestTimeAug", transforms=[flips, test_pipeline[-2:-1], test_pipeline[-1:]]),
]

source = dict(type="ShipwreckDataset", data_root="data/shipwreck")
train_dataloader = dict(batch_size=32, dataset=dict(source, split="train", pipeline=train_pipeline))
val_dataloader = dict(dataset=dict(source, split="val", pipeline=test_pipeline))
test_dataloader = dict(dataset=dict(source, split="test", pipeline=test_pipeline))
del source, flips
