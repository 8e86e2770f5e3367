# From `mmseg-marine simulate sonar`. Shadows lie across a waterfall, and in any direction in a mosaic.
_base_ = "sdvd.py"
warp = dict(type="RandomWarp", crop_size=(192, 192), scale=(0.7, 1.2), vertical_flip=0.5, target_prob=0.2)
train_pipeline = [
    dict(type="LoadImage"),
    dict(type="LoadLabel"),
    dict(type="RandomChoice", transforms=[[dict(warp, degrees=3)], [dict(warp, degrees=180)]], prob=[0.75, 0.25]),
    dict(type="RandomTone", saturation=0.0, tint=0.0),
    # Sonar displays are often amber or blue.
    dict(type="RandomApply", prob=0.08, transforms=[dict(type="RandomTone", gain=0.0, gamma=0.0, tint=0.7)]),
    dict(type="RayleighNoise", sigma=(0, 25), prob=0.2),
    dict(type="PackSegInputs"),
]
source = dict(type="ShipwreckDataset", data_root="data/wrecks")
train_dataloader = dict(dataset=dict(source, pipeline=train_pipeline))
val_dataloader = test_dataloader = dict(dataset=source)
del source, warp
