# Each dataset adds its type, folder and pipelines.
train_dataloader = dict(batch_size=8, num_workers=8, sampler=dict(type="ResumableSampler"))
val_dataloader = test_dataloader = dict(batch_size=1, sampler=dict(type="DefaultSampler", shuffle=False))
