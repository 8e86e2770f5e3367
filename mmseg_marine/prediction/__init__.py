"""The `predict` job and the model that `mmseg_marine.load` returns."""
