from __future__ import annotations

import numpy as np
import torch
import torch.nn.functional as F
from mmengine.hooks import Hook
from mmengine.runner import Runner
from mmseg.models import EncoderDecoder
from mmseg.registry import HOOKS
from torch import Tensor, nn

from ...errors import UserError
from ...imaging.alignment import align_classes
from ...inference.engines.choosing import read_network
from ...inference.run_folder import model_file
from ..optimizer import fastest_memory_format
from .access import segmentor_of


@HOOKS.register_module()
class DistillationHook(Hook):
    """Adds the divergence from a teacher's probabilities on the same augmented crops to any segmentor's loss.

    Args:
        teacher: Any MODEL. Classes that only one of the two has are merged by role, so a teacher without
            `boat` says what is solid, and the labels say which solid.
        weight: Of this loss, beside the labels' own.
        temperature: Softens both sides, so that the teacher's doubts count.
    """

    def __init__(self, teacher: str, weight: float = 1.0, temperature: float = 2.0) -> None:
        self.teacher = teacher
        self.weight = weight
        self.temperature = temperature

    def before_train(self, runner: Runner) -> None:
        student = segmentor_of(runner)
        device = next(student.parameters()).device
        network, teacher = read_network(model_file(self.teacher))
        classes = list(runner.train_dataloader.dataset.metainfo["classes"])
        alignment = align_classes(classes, teacher["classes"])
        self.merge_student = _merging(alignment.from_label[: len(classes)], len(alignment.classes)).to(device)
        self.merge_teacher = _merging(alignment.from_model[: len(teacher["classes"])], len(alignment.classes)).to(
            device
        )
        if not self.merge_teacher.any(dim=0).all():
            raise UserError(
                f"The teacher has the classes {', '.join(teacher['classes'])}, and cannot teach {', '.join(classes)}."
            )
        self.network = network.to(device).to(memory_format=fastest_memory_format(device.type))
        student.decode_head.conv_seg.register_forward_hook(self._keep_logits)
        student.register_forward_hook(self._add_loss, with_kwargs=True)

    def _keep_logits(self, classifier: nn.Module, inputs: tuple, logits: Tensor) -> None:
        self.logits = logits

    def _add_loss(self, student: EncoderDecoder, args: tuple, kwargs: dict, losses: dict) -> None:
        if kwargs.get("mode") != "loss":
            return
        taught = self._teacher_logits(student.data_preprocessor, kwargs["inputs"])
        with torch.autocast(taught.device.type, enabled=False):
            wanted = self._softened(taught) @ self.merge_teacher
            learned = self._softened(self.logits.float()) @ self.merge_student
            divergence = F.kl_div((learned + 1e-12).log(), wanted, reduction="none").sum(dim=3).mean()
        losses["loss_distillation"] = self.weight * self.temperature**2 * divergence

    @torch.no_grad()
    def _teacher_logits(self, preprocessor: nn.Module, inputs: Tensor) -> Tensor:
        pixels = inputs * getattr(preprocessor, "std", 1) + getattr(preprocessor, "mean", 0)
        pixels = pixels if preprocessor.channel_conversion else pixels.flip(1)
        taught = self.network.at_input_size(self.network(pixels.permute(0, 2, 3, 1)), *pixels.shape[2:])
        return F.interpolate(taught, self.logits.shape[2:], mode="bilinear")

    def _softened(self, logits: Tensor) -> Tensor:
        return (logits / self.temperature).permute(0, 2, 3, 1).softmax(dim=3)


def _merging(places: np.ndarray, count: int) -> Tensor:
    """The matrix that adds up each class's probability in its place among `count` classes."""
    return F.one_hot(torch.tensor(places).long(), count).float()
