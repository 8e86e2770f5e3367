Collections:
- Name: ASSA-ResNet
  License: Apache License 2.0
  Paper:
    Title: Coastline Identification with ASSA-Resnet Based Segmentation for Marine Navigation
    URL: https://doi.org/10.3390/app15169113
  README: configs/assa_resnet/README.md
  Frameworks:
  - PyTorch
Models:
- Name: assa_r18_usvinland
  In Collection: ASSA-ResNet
  Config: configs/assa_resnet/assa_r18_usvinland.py
  Metadata:
    Training Data: USVInland
    Schedule: '1500 iterations in batches of 4. Runs for each model: 1.'
    Working Size: 256x128
    Parameters: 11601074
    Training Resources: AMD EPYC, 1 of 2 cores, with bfloat16, torch 2.14.1+cu130
  Results:
  - Task: Semantic Segmentation
    Dataset: USVInland
    Metrics:
      mIoU: 98.21
  - Task: Semantic Segmentation
    Dataset: Dasha
    Metrics:
      water mIoU: 81.74
  - Task: Semantic Segmentation
    Dataset: Garda
    Metrics:
      water mIoU: 89.3
