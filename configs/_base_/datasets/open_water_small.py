# The same data at 384×288, for embedded computers.
_base_ = "open_water.py"
resize = dict(_base_.resize, scale=(384, 288))
warp = dict(_base_.warp, crop_size=(192, 320), scale=(0.8, 1.4))
train_pipeline = [_base_.image, _base_.label, resize, dict(type="DarkIsNotSky"), warp, *_base_.effects, _base_.pack]
test_pipeline = [_base_.image, resize, _base_.label, _base_.pack]

_base_.tta_pipeline[1] = resize

# A small network has less room for streets and rooms, so it sees fewer.
for part, times in zip(_base_.train_dataloader.dataset.datasets, (3, 6, 1)):
    part["times"], part["dataset"]["pipeline"] = times, train_pipeline
for part in _base_.val_dataloader.dataset.datasets + _base_.test_dataloader.dataset.datasets:
    part["pipeline"] = test_pipeline
del part, times
