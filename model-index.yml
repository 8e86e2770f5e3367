Import:
  - configs/assa_resnet/metafile.yaml
  - configs/bhp_unet/metafile.yaml
  - configs/baselines/metafile.yaml
