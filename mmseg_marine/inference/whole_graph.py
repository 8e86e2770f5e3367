"""Everything from an image to its mask as one module, so that an export leaves no preprocessing to its user."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .network import PixelsToScores


class ImageToMask(nn.Module):
    """uint8 RGB (N, H, W, 3) -> a uint8 mask (N, H, W) and probabilities (N, C, H, W).

    It is written for converting: a size is a tensor to the tracer and a symbol to torch.export, so nothing branches on
    one. Positions stay whole numbers, which no engine rounds.
    """

    def __init__(self, network: PixelsToScores, facts: Mapping[str, Any]) -> None:
        super().__init__()
        self.network = network
        self.resize, self.class_count = facts["resize"], len(facts["classes"])
        self.eval()

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        pixels = self._resized(image) if self.resize else image
        logits = self.network.at_input_size(self.network(pixels), *pixels.shape[1:3])
        if self.resize:
            logits = F.interpolate(logits, image.shape[1:3], mode="bilinear")
        # Working on planes is several times faster than the runtimes' ArgMax and Softmax over so few channels.
        best, mask = torch.max(logits[:, 0], logits[:, 1]), (logits[:, 1] > logits[:, 0]).int()
        for index in range(2, self.class_count):
            mask = torch.where(logits[:, index] > best, torch.tensor(index, dtype=torch.int32), mask)
            best = torch.max(best, logits[:, index])
        odds = (logits - best[:, None]).exp()
        return mask.to(torch.uint8), odds / odds.sum(dim=1, keepdim=True)

    def _resized(self, image: Tensor) -> Tensor:
        scale = self.resize["scale"]
        scale = (scale, scale) if isinstance(scale, int) else scale
        height, width = image.shape[1:3]
        size = [scale[1], scale[0]]
        if self.resize.get("keep_ratio"):
            size = [_scaled_side(height, width, scale), _scaled_side(width, height, scale)]
        mode = self.resize.get("interpolation", "bilinear")
        if mode == "area":
            rows = _box_filtered(image, height, size[0])
            return _box_filtered(rows.transpose(1, 2), width, size[1]).transpose(1, 2).round()
        resized = F.interpolate(image.permute(0, 3, 1, 2).float(), size, mode=mode.replace("lanczos", "bicubic"))
        return resized.permute(0, 2, 3, 1).round().clamp(0, 255)


def _scaled_side(side: Any, other: Any, scale: Sequence[int]) -> Any:
    """Rounded, once the longer side fits the longer of `scale` and the shorter side the shorter."""
    long, short = _larger(side, other), _smaller(side, other)
    by_long = (2 * side * max(scale) + long) // (2 * long)
    by_short = (2 * side * min(scale) + short) // (2 * short)
    return _larger(_smaller(by_long, by_short), 1)


def _larger(a: Any, b: Any) -> Any:
    return torch.max(a, torch.as_tensor(b)) if isinstance(a, Tensor) else torch.sym_max(a, b)


def _smaller(a: Any, b: Any) -> Any:
    return torch.min(a, b) if isinstance(a, Tensor) else torch.sym_min(a, b)


def _box_filtered(image: Tensor, old: Any, new: Any) -> Tensor:
    """OpenCV's INTER_AREA along axis 1, which ONNX lacks. An old pixel is `new` units long, and a new one `old`."""
    starts = torch.arange(new)[:, None] * old
    # Unless the sizes divide, a new pixel may start part of the way into an old one.
    reach = (old + new - 1) // new + (old % new + new - 1) // new
    sources = starts // new + torch.arange(reach)
    overlaps = torch.min((sources + 1) * new, starts + old) - torch.max(sources * new, starts)
    weights = overlaps.clamp(min=0).float() / old
    inside = sources - (sources - old + 1).clamp(min=0)
    return (image[:, inside].float() * weights[:, :, None, None]).sum(dim=2)
