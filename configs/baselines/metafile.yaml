Collections:
- Name: Marine baselines
  License: Apache License 2.0
  README: configs/baselines/README.md
  Frameworks:
  - PyTorch
Models:
- Name: fcn_r18_usvinland
  In Collection: Marine baselines
  Config: configs/baselines/fcn_r18_usvinland.py
  Metadata:
    Training Data: USVInland
    Schedule: '1500 iterations in batches of 4. Runs for each model: 1.'
    Working Size: 256x128
    Parameters: 12652098
    Training Resources: AMD EPYC, 1 of 2 cores, with bfloat16, torch 2.14.1+cu130
  Results:
  - Task: Semantic Segmentation
    Dataset: USVInland
    Metrics:
      mIoU: 98.16
  - Task: Semantic Segmentation
    Dataset: Dasha
    Metrics:
      water mIoU: 82.32
  - Task: Semantic Segmentation
    Dataset: Garda
    Metrics:
      water mIoU: 84.63
- Name: unet_narrow_usvinland
  In Collection: Marine baselines
  Config: configs/baselines/unet_narrow_usvinland.py
  Metadata:
    Training Data: USVInland
    Schedule: '1500 iterations in batches of 4. Runs for each model: 1.'
    Working Size: 256x128
    Parameters: 1814610
    Training Resources: AMD EPYC, 1 of 2 cores, with bfloat16, torch 2.14.1+cu130
  Results:
  - Task: Semantic Segmentation
    Dataset: USVInland
    Metrics:
      mIoU: 95.71
  - Task: Semantic Segmentation
    Dataset: Dasha
    Metrics:
      water mIoU: 73.78
  - Task: Semantic Segmentation
    Dataset: Garda
    Metrics:
      water mIoU: 72.96
- Name: deeplabv3_r18_usvinland
  In Collection: Marine baselines
  Config: configs/baselines/deeplabv3_r18_usvinland.py
  Metadata:
    Training Data: USVInland
    Schedule: '1500 iterations in batches of 4. Runs for each model: 1.'
    Working Size: 256x128
    Parameters: 13816130
    Training Resources: AMD EPYC, 1 of 2 cores, with bfloat16, torch 2.14.1+cu130
  Results:
  - Task: Semantic Segmentation
    Dataset: USVInland
    Metrics:
      mIoU: 98.12
  - Task: Semantic Segmentation
    Dataset: Dasha
    Metrics:
      water mIoU: 80.44
  - Task: Semantic Segmentation
    Dataset: Garda
    Metrics:
      water mIoU: 89.98
- Name: deeplabv3plus_r18_usvinland
  In Collection: Marine baselines
  Config: configs/baselines/deeplabv3plus_r18_usvinland.py
  Metadata:
    Training Data: USVInland
    Schedule: '1500 iterations in batches of 4. Runs for each model: 1.'
    Working Size: 256x128
    Parameters: 12298718
    Training Resources: AMD EPYC, 1 of 2 cores, with bfloat16, torch 2.14.1+cu130
  Results:
  - Task: Semantic Segmentation
    Dataset: USVInland
    Metrics:
      mIoU: 98.18
  - Task: Semantic Segmentation
    Dataset: Dasha
    Metrics:
      water mIoU: 76.88
  - Task: Semantic Segmentation
    Dataset: Garda
    Metrics:
      water mIoU: 89.89
- Name: unet_narrow_shipwreck
  In Collection: Marine baselines
  Config: configs/baselines/unet_narrow_shipwreck.py
  Metadata:
    Training Data: Real wrecks, model-labelled masks
    Schedule: '3000 iterations in batches of 4. Runs for each model: 1.'
    Working Size: 160x160
    Parameters: 1814610
    Training Resources: AMD EPYC, 1 of 2 cores, with bfloat16, torch 2.14.1+cu130
  Results:
  - Task: Semantic Segmentation
    Dataset: Real wrecks, model-labelled masks
    Metrics:
      target IoU: 59.49
