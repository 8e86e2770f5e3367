Collections:
- Name: BHP-UNet
  License: Apache License 2.0
  Paper:
    Title: Side-scan sonar underwater target segmentation using the BHP-UNet
    URL: https://doi.org/10.1186/s13634-023-01040-z
  README: configs/bhp_unet/README.md
  Frameworks:
  - PyTorch
Models:
- Name: bhp_unet_narrow_shipwreck
  In Collection: BHP-UNet
  Config: configs/bhp_unet/bhp_unet_narrow_shipwreck.py
  Metadata:
    Training Data: Real wrecks, model-labelled masks
    Schedule: '3000 iterations in batches of 4. Runs for each model: 1.'
    Working Size: 160x160
    Parameters: 687197
    Training Resources: AMD EPYC, 1 of 2 cores, with bfloat16, torch 2.14.1+cu130
  Results:
  - Task: Semantic Segmentation
    Dataset: Real wrecks, model-labelled masks
    Metrics:
      target IoU: 62.03
- Name: bhp_unet_narrow_no_psa_shipwreck
  In Collection: BHP-UNet
  Config: configs/bhp_unet/ablations/bhp_unet_narrow_no_psa_shipwreck.py
  Metadata:
    Training Data: Real wrecks, model-labelled masks
    Schedule: '3000 iterations in batches of 4. Runs for each model: 1.'
    Working Size: 160x160
    Parameters: 679074
    Training Resources: AMD EPYC, 1 of 2 cores, with bfloat16, torch 2.14.1+cu130
  Results:
  - Task: Semantic Segmentation
    Dataset: Real wrecks, model-labelled masks
    Metrics:
      target IoU: 59.9
- Name: bhp_unet_narrow_no_bhd_shipwreck
  In Collection: BHP-UNet
  Config: configs/bhp_unet/ablations/bhp_unet_narrow_no_bhd_shipwreck.py
  Metadata:
    Training Data: Real wrecks, model-labelled masks
    Schedule: '3000 iterations in batches of 4. Runs for each model: 1.'
    Working Size: 160x160
    Parameters: 490877
    Training Resources: AMD EPYC, 1 of 2 cores, with bfloat16, torch 2.14.1+cu130
  Results:
  - Task: Semantic Segmentation
    Dataset: Real wrecks, model-labelled masks
    Metrics:
      target IoU: 58.32
- Name: bhp_unet_narrow_no_bhd_no_psa_shipwreck
  In Collection: BHP-UNet
  Config: configs/bhp_unet/ablations/bhp_unet_narrow_no_bhd_no_psa_shipwreck.py
  Metadata:
    Training Data: Real wrecks, model-labelled masks
    Schedule: '3000 iterations in batches of 4. Runs for each model: 1.'
    Working Size: 160x160
    Parameters: 482754
    Training Resources: AMD EPYC, 1 of 2 cores, with bfloat16, torch 2.14.1+cu130
  Results:
  - Task: Semantic Segmentation
    Dataset: Real wrecks, model-labelled masks
    Metrics:
      target IoU: 59.29
