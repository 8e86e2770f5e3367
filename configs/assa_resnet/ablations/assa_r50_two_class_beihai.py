# The same images with the sky labelled as background.
_base_ = "../assa_r50_beihai.py"
model = dict(decode_head=dict(num_classes=2))
train_dataloader = val_dataloader = test_dataloader = dict(dataset=dict(merge=dict(sky="background")))
