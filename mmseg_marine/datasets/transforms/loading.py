"""The first steps of a pipeline. Images are BGR from here on, as MMSeg's own transforms expect."""

from __future__ import annotations

import cv2
import numpy as np
from mmcv.transforms import BaseTransform
from mmseg.registry import TRANSFORMS

from ...errors import UserError
from ...imaging.classes import NOT_WATER
from ...imaging.images import read_image
from ..labels.encoding import read_label
from .base import roles_of


@TRANSFORMS.register_module()
class LoadImage(BaseTransform):
    """Reads any image upright and with three channels.

    It takes no arguments, because `inference_model` passes them on to another transform when given an array.
    """

    def transform(self, results: dict) -> dict:
        image = read_image(results["img_path"], results.get("bit_depth", 8))
        results.update(img=cv2.cvtColor(image, cv2.COLOR_RGB2BGR), img_shape=image.shape[:2], ori_shape=image.shape[:2])
        return results


@TRANSFORMS.register_module()
class LoadLabel(BaseTransform):
    """Reads the class indices of our datasets. Does nothing at prediction time, when there is no label."""

    def transform(self, results: dict) -> dict:
        if "sample" in results:
            results["gt_seg_map"] = read_label(results["sample"], results["label_table"])
            results["seg_fields"] = ["gt_seg_map"]
        elif "encoded_label" in results:
            label = cv2.imdecode(results["encoded_label"], cv2.IMREAD_GRAYSCALE)
            results["gt_seg_map"] = cv2.resize(label, results["ori_shape"][::-1], interpolation=cv2.INTER_NEAREST_EXACT)
            results["seg_fields"] = ["gt_seg_map"]
        elif "seg_map_path" in results:
            raise UserError("LoadLabel works with FolderDataset and its subclasses. Use LoadAnnotations with others.")
        return results


@TRANSFORMS.register_module()
class DarkIsNotSky(BaseTransform):
    """Narrows the partial label "not water" to background where it is under half as bright as its brightest part.

    Without it, nothing stops a model from calling a bridge or a tree overhead sky. It assumes daylight.
    """

    def transform(self, results: dict) -> dict:
        partial = results["gt_seg_map"] == NOT_WATER
        if partial.any():
            brightness = cv2.blur(np.maximum.reduce(cv2.split(results["img"])), (5, 5))
            results["gt_seg_map"][partial & (brightness < brightness[partial].max() / 2)] = roles_of(results).background
        return results
