"""Each line at its own resolution, with what places each pixel: the files in `waterfalls/<stem>/`."""

from __future__ import annotations

import numpy as np

from ..outputs import Outputs
from .canvas import CHANCES, IMAGERY, TILE, Canvas
from .logs.log import SIDES
from .rasters import Mosaic
from .swaths import Swath, Waterfall


def waterfall_names(stem: str) -> list[str]:
    return [f"waterfalls/{stem}/{name}" for name in ("echoes.tif", "chances.tif", "pings.csv")]


def write_waterfall(outputs: Outputs, stem: str, swath: Swath, chances: np.ndarray) -> list[str]:
    """Returns the names that it wrote. A mosaic has its imagery in place of echoes."""
    echoes_name, chances_name, pings_name = waterfall_names(stem)
    _write_raster(outputs, chances_name, chances, CHANCES)
    if isinstance(swath, Mosaic):
        return [chances_name]
    if not isinstance(swath, Waterfall):
        _write_raster(outputs, echoes_name, swath.picture, IMAGERY)
        return [echoes_name, chances_name]
    _write_raster(outputs, echoes_name, swath.echoes.grey, IMAGERY)
    _write_pings(outputs, pings_name, swath)
    return [echoes_name, chances_name, pings_name]


def _write_raster(outputs: Outputs, name: str, values: np.ndarray, kind: str) -> None:
    with Canvas(values.shape, kind, outputs.root) as canvas:
        for top in range(0, len(values), 4 * TILE):
            strip = values[top : top + 4 * TILE]
            canvas.paint(0, top, strip, strip > 0)
        canvas.save(outputs, name)


def _write_pings(outputs: Outputs, name: str, swath: Waterfall) -> None:
    pings, track, echoes = swath.pings, swath.track, swath.echoes
    columns = dict(
        ping=(pings.number, "%d"),
        time_s=(pings.time, "%.3f"),
        distance_m=(track.distance, "%.3f"),
        longitude=(np.where(track.located, (track.longitude + 180) % 360 - 180, np.nan), "%.8f"),
        latitude=(np.where(track.located, track.latitude, np.nan), "%.8f"),
        heading_deg=(track.heading % 360, "%.2f"),
        altitude_m=(swath.altitude, "%.2f"),
        nadir_m=(echoes.nadir, "%.2f"),
        sonar_depth_m=(pings.depth, "%.2f"),
        **{f"{side}_range_m": (echoes.reach.get(side, np.zeros(len(pings.number))), "%.2f") for side in SIDES},
    )
    values, forms = zip(*columns.values())
    with outputs.writing(name) as partial:
        np.savetxt(partial, np.column_stack(values), forms, ",", header=",".join(columns), comments="")
