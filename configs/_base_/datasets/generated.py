# Small generated scenes, at their own size.
_base_ = "sdvd.py"
train_pipeline = [
    dict(type="LoadImage"),
    dict(type="LoadLabel"),
    dict(type="RandomWarp", crop_size=(96, 96), scale=(0.8, 1.25), degrees=10),
    dict(type="PackSegInputs"),
]
train_dataloader = dict(dataset=dict(type="FolderDataset", data_root="data/generated", pipeline=train_pipeline))
val_dataloader = test_dataloader = dict(dataset=dict(type="FolderDataset", data_root="data/generated"))
