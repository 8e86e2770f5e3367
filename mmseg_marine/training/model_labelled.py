"""Unlabelled pictures as training data, with a teacher's masks as their labels."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from mmengine.dataset import BaseDataset
from mmseg.registry import DATASETS

from ..datasets.sampler import Draw
from ..errors import UserError
from ..imaging.classes import IGNORED
from ..imaging.images import IMAGE_SUFFIXES, read_image
from ..imaging.listing import list_folder
from ..inference.scores import best_class, probabilities
from ..inference.segmenter import Segmenter
from ..progress import with_progress


@DATASETS.register_module()
class ModelLabelledDataset(BaseDataset):
    """A folder of pictures, which `teacher` labels once, whole and unaltered, when the dataset is built.

    That costs far less than a teacher on every crop, and effects that need a label work on these pictures too.

    Args:
        teacher: Any MODEL. The dataset has its classes.
        least_probability: Pixels of which the teacher is less sure are ignored.
    """

    def __init__(
        self, data_root: str, teacher: str, pipeline: Sequence[Any] = (), least_probability: float = 0.7
    ) -> None:
        root = Path(data_root)
        if not root.is_dir():
            raise UserError(f"{data_root}: there is no such folder of pictures.")
        pictures = [root / file.name for file in list_folder(root).files if file.suffix in IMAGE_SUFFIXES]
        if not pictures:
            raise UserError(f"{data_root}: it holds no pictures.")
        segmenter = Segmenter.load(teacher)
        self.labelled = [
            dict(img_path=str(picture), encoded_label=_encoded_label(segmenter, picture, least_probability))
            for picture in with_progress(pictures, "Labelling")
        ]
        super().__init__(data_root=data_root, metainfo=dict(classes=tuple(segmenter.classes)), pipeline=list(pipeline))

    def load_data_list(self) -> list[dict[str, Any]]:
        return self.labelled

    def prepare_data(self, index: int) -> Any:
        if isinstance(index, Draw):
            np.random.seed(index.seed)
        return self.pipeline({**self.get_data_info(int(index)), "classes": self.metainfo["classes"], "dataset": self})


def _encoded_label(teacher: Segmenter, picture: Path, least_probability: float) -> np.ndarray:
    """A PNG at the teacher's working size, which takes a few kilobytes."""
    logits = teacher.logits(read_image(picture))
    label = best_class(logits)
    label[probabilities(logits).max(axis=0) < least_probability] = IGNORED
    return cv2.imencode(".png", label)[1]
