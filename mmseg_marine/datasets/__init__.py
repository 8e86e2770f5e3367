"""Folders of images and labels. Only the dataset classes, the sampler and the transforms import MMSeg."""
