from __future__ import annotations

import math
from dataclasses import dataclass

from ..errors import UserError


@dataclass(frozen=True)
class Camera:
    """A pinhole camera without roll, over flat water.

    Attributes:
        height_m: Above the water.
        fov_deg: The horizontal field of view of the upright picture.
        pitch_deg: How far it looks down from the horizontal.
    """

    height_m: float
    fov_deg: float
    pitch_deg: float = 0.0

    def __post_init__(self) -> None:
        if not (0 < self.height_m < math.inf and 0 < self.fov_deg < 180 and -90 <= self.pitch_deg <= 90):
            raise UserError("A camera needs a height above 0, a field of view under 180° and a pitch within ±90°.")

    def locate(self, x: float, y: float, width: int, height: int) -> tuple[float, float | None]:
        """A point's bearing in degrees to starboard, and its range in metres, which is None from the horizon up."""
        focal = width / 2 / math.tan(math.radians(self.fov_deg) / 2)
        right, below_axis = (x - width / 2) / focal, (y - height / 2) / focal
        pitch = math.radians(self.pitch_deg)
        ahead = math.cos(pitch) - below_axis * math.sin(pitch)
        down = math.sin(pitch) + below_axis * math.cos(pitch)
        distance = self.height_m / down * math.hypot(right, ahead) if down > 1e-9 else None
        return math.degrees(math.atan2(right, ahead)), distance
