"""Training on several folders at once."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from mmengine.dataset import ConcatDataset
from mmseg.registry import DATASETS

from .folder_dataset import FolderDataset


@DATASETS.register_module()
class JointDataset(ConcatDataset):
    """Datasets one after another, whose transforms take what they paste from any `FolderDataset` among them."""

    def __init__(self, datasets: Sequence[dict], **stock_options: Any) -> None:
        super().__init__(
            datasets, ignore_keys=["palette", "bit_depth", "label_map", "reduce_zero_label"], **stock_options
        )
        parts = [getattr(part, "dataset", part) for part in self.datasets]  # Through RepeatDataset.
        donors = [part for part in parts if isinstance(part, FolderDataset)]
        for part in parts:
            part.donors = donors
