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
- Name: assa_mobilenetv3_usvinland
  In Collection: ASSA-ResNet
  Config: configs/assa_resnet/assa_mobilenetv3_usvinland.py
  Metadata:
    Training Data: USVInland
    Schedule: '1500 iterations in batches of 4. Runs for each model: 3.'
    Working Size: 256x128
    Parameters: 3314526
    Training Resources: AMD EPYC, 1 of 2 cores, without bfloat16, torch 2.16.0+cu132
  Results:
  - Task: Semantic Segmentation
    Dataset: USVInland
    Metrics:
      mIoU: 97.9
  - Task: Semantic Segmentation
    Dataset: Dasha
    Metrics:
      water mIoU: 84.33
  - Task: Semantic Segmentation
    Dataset: Garda
    Metrics:
      water mIoU: 88.58
- Name: assa_mobilenetv3_no_gcsa_usvinland
  In Collection: ASSA-ResNet
  Config: configs/assa_resnet/ablations/assa_mobilenetv3_no_gcsa_usvinland.py
  Metadata:
    Training Data: USVInland
    Schedule: '1500 iterations in batches of 4. Runs for each model: 3.'
    Working Size: 256x128
    Parameters: 3265682
    Training Resources: AMD EPYC, 1 of 2 cores, without bfloat16, torch 2.16.0+cu132
  Results:
  - Task: Semantic Segmentation
    Dataset: USVInland
    Metrics:
      mIoU: 97.87
  - Task: Semantic Segmentation
    Dataset: Dasha
    Metrics:
      water mIoU: 82.14
  - Task: Semantic Segmentation
    Dataset: Garda
    Metrics:
      water mIoU: 89.11
- Name: assa_mobilenetv3_no_aspp_usvinland
  In Collection: ASSA-ResNet
  Config: configs/assa_resnet/ablations/assa_mobilenetv3_no_aspp_usvinland.py
  Metadata:
    Training Data: USVInland
    Schedule: '1500 iterations in batches of 4. Runs for each model: 3.'
    Working Size: 256x128
    Parameters: 3210270
    Training Resources: AMD EPYC, 1 of 2 cores, without bfloat16, torch 2.16.0+cu132
  Results:
  - Task: Semantic Segmentation
    Dataset: USVInland
    Metrics:
      mIoU: 97.9
  - Task: Semantic Segmentation
    Dataset: Dasha
    Metrics:
      water mIoU: 83.47
  - Task: Semantic Segmentation
    Dataset: Garda
    Metrics:
      water mIoU: 88.84
- Name: assa_mobilenetv3_no_fpn_usvinland
  In Collection: ASSA-ResNet
  Config: configs/assa_resnet/ablations/assa_mobilenetv3_no_fpn_usvinland.py
  Metadata:
    Training Data: USVInland
    Schedule: '1500 iterations in batches of 4. Runs for each model: 3.'
    Working Size: 256x128
    Parameters: 3156586
    Training Resources: AMD EPYC, 1 of 2 cores, without bfloat16, torch 2.16.0+cu132
  Results:
  - Task: Semantic Segmentation
    Dataset: USVInland
    Metrics:
      mIoU: 96.91
  - Task: Semantic Segmentation
    Dataset: Dasha
    Metrics:
      water mIoU: 81.93
  - Task: Semantic Segmentation
    Dataset: Garda
    Metrics:
      water mIoU: 80.05
- Name: assa_mobilenetv3_backbone_only_usvinland
  In Collection: ASSA-ResNet
  Config: configs/assa_resnet/ablations/assa_mobilenetv3_backbone_only_usvinland.py
  Metadata:
    Training Data: USVInland
    Schedule: '1500 iterations in batches of 4. Runs for each model: 3.'
    Working Size: 256x128
    Parameters: 3248562
    Training Resources: AMD EPYC, 1 of 2 cores, without bfloat16, torch 2.16.0+cu132
  Results:
  - Task: Semantic Segmentation
    Dataset: USVInland
    Metrics:
      mIoU: 97.15
  - Task: Semantic Segmentation
    Dataset: Dasha
    Metrics:
      water mIoU: 84.3
  - Task: Semantic Segmentation
    Dataset: Garda
    Metrics:
      water mIoU: 87.39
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
- Name: assa_r50_usvinland
  In Collection: ASSA-ResNet
  Config: configs/assa_resnet/assa_r50_usvinland.py
  Metadata:
    Training Data: USVInland
    Schedule: '600 iterations in batches of 4. Runs for each model: 1.'
    Working Size: 384x192
    Parameters: 35072946
    Training Resources: AMD EPYC, 1 of 2 cores, without bfloat16, torch 2.16.0+cu132
  Results:
  - Task: Semantic Segmentation
    Dataset: USVInland
    Metrics:
      mIoU: 98.65
  - Task: Semantic Segmentation
    Dataset: Dasha
    Metrics:
      water mIoU: 83.98
  - Task: Semantic Segmentation
    Dataset: Garda
    Metrics:
      water mIoU: 95.43
