# The target covers 0.9% of the pixels, so most crops are placed on it. Shadows lie across the track: little rotation.
_base_ = "loaders.py"
train_pipeline = [
    dict(
        type="Mosaic",
        prob=0.1,
        transforms=[
            dict(type="LoadImage"),
            dict(type="LoadLabel"),
            dict(
                type="RandomWarp",
                crop_size=(128, 128),
                scale=(0.75, 1.33),
                degrees=15,
                vertical_flip=0.5,
                target_prob=0.6,
            ),
        ],
    ),
    dict(type="RandomTone", saturation=0.0, tint=0.0),
    dict(type="RayleighNoise", sigma=(0, 30), prob=0.3),
    dict(type="PackSegInputs"),
]
# The label is loaded after resizing, so that scores are at its own size.
test_pipeline = [dict(type="LoadImage"), dict(type="LoadLabel"), dict(type="PackSegInputs")]
flips = [dict(type="RandomFlip", prob=0.0), dict(type="RandomFlip", prob=1.0)]
tta_pipeline = [
    *test_pipeline[:-2],
    dict(type="TestTimeAug", transforms=[flips, test_pipeline[-2:-1], test_pipeline[-1:]]),
]

source = dict(type="SDVDDataset", data_root="data/sdvd")
train_dataloader = dict(dataset=dict(source, split="train", pipeline=train_pipeline))
val_dataloader = dict(dataset=dict(source, split="val", pipeline=test_pipeline))
test_dataloader = dict(dataset=dict(source, split="test", pipeline=test_pipeline))
del source, flips
