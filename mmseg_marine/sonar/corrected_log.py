"""A log as the picture that is searched."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from ..errors import UserError
from .correction import correct
from .disk import scratch_raster
from .echoes import outward_columns
from .gaps import find_gaps
from .logs.log import Log, reach_of, start_of
from .navigation import Track
from .swaths import PingFacts, Waterfall
from .tone import for_model

_WIDEST = 30000
_ROWS = 1024


class CorrectedLog(Waterfall):
    """With what only the log itself tells: its gaps, what stands in the water column, and `unseen_m`, the ground
    beside the track that its samples skip.
    """

    def __init__(self, log: Log, track: Track, pixel: float, scratch: Path) -> None:
        if track.waiting.all():
            raise UserError(f"{log.path} was recorded on the spot, so its pings make no picture of the seabed.")
        reach = float(np.percentile(reach_of(log.pings), 99.5))
        half = int(reach / pixel) + 1
        if 2 * half > _WIDEST:
            raise UserError(
                f"{log.path} has a range of {reach:.0f} m, too wide for pixels of {pixel} m. Raise --pixel."
            )
        picture = scratch_raster((int(track.distance[-1] / pixel) + 1, 2 * half), scratch, log.path)
        self.damage = log.damage
        echoes, altitude, states, self.tops, notes = correct(log, track, reach, scratch)
        self.reach = {side: np.zeros(len(picture), np.int32) for side in log.channels}  # In each row, in pixels.
        across = (np.arange(-half, half) + 0.5) * pixel
        for top in range(0, len(picture), _ROWS):
            rows = np.arange(top, min(top + _ROWS, len(picture)))
            picture[top : top + _ROWS] = grey = echoes.on_ground(rows * pixel, across, pixel, for_model)
            for side, widths in self.reach.items():
                widths[rows] = np.count_nonzero(grey[:, outward_columns(side, half)], axis=1)
        self.gaps = find_gaps(log, track, states, {side: widths > 0 for side, widths in self.reach.items()}, pixel)
        if not any(pixels.any() for pixels in self.reach.values()):
            cause = f" ({self.gaps[0].gap.cause})" if self.gaps else ""
            raise UserError(f"{log.path} shows no seabed{cause}, so nothing in it can be searched.")
        if longer := np.count_nonzero(reach_of(log.pings) > 1.1 * reach):
            notes.append(f"{longer} pings have a longer range than the rest, and are searched only to {reach:.0f} m.")
        self.unseen_m = float(np.sqrt(np.median(start_of(log.pings) ** 2 - echoes.nadir**2).clip(0)))
        if self.unseen_m > 1:
            notes.append(f"Its samples begin late, so it shows nothing within {self.unseen_m:.0f} m of the track.")
        times = np.where(log.has_date, log.pings["time"], np.nan)
        # Copies, since reading a column would bring the whole table into memory.
        pings = PingFacts(log.pings["number"].copy(), times, log.pings["depth"].copy(), altitude)
        super().__init__(picture, pixel, [*log.notes, *track.notes, *notes], echoes=echoes, track=track, pings=pings)
