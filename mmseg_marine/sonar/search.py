"""Searching one input: from its file to its sightings, its GeoTIFFs and its record."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from ..datasets.writing import DatasetWriter
from ..errors import abridge
from ..imaging.classes import IGNORED, SONAR
from ..inference.tiling import tile_starts
from ..outputs import Outputs
from ..reports.survey_pictures import contact_picture, water_column_picture
from .contacts import measure
from .corrected_log import CorrectedLog
from .disk import scratch_copy
from .inputs import Input
from .logs.formats import read_log
from .navigation import navigate
from .options import SurveyOptions
from .rasters import read_raster
from .regions import MARKED, Region
from .results import Contact, WaterColumnEcho
from .swaths import Swath, Waterfall
from .tone import brightened
from .water_column import Run, find_runs

_TILE = 512
_ECHO_WIDTH, _ECHO_LONGEST = 420, 840


def open_swath(item: Input, options: SurveyOptions, scratch: Path) -> Swath:
    if item.is_picture:
        return read_raster(item.path, options.pixel, scratch)
    log = read_log(item.path, options.frequency)
    log.pings = scratch_copy(log.pings, scratch)
    return CorrectedLog(log, navigate(log, options), options.pixel, scratch)


def find_sightings(swath: Swath, regions: Iterable[Region], min_length: float) -> list[Contact]:
    sightings = []
    for _, contact in long_enough(swath, regions, min_length):
        contact.picture = contact_picture(swath, contact.outline_px, isinstance(swath, Waterfall))
        sightings.append(contact)
    return sightings


def long_enough(swath: Swath, regions: Iterable[Region], min_length: float) -> Iterator[tuple[Region, Contact]]:
    # A plain picture is taken to be at the scale that the model likes.
    shortest = min_length / (swath.pixel or SurveyOptions.pixel)
    for region in regions:
        if np.hypot(*region.pixels.shape) >= shortest and (contact := measure(region, swath)).length_px >= shortest:
            yield region, contact


def find_water_column_echoes(swath: Swath) -> list[WaterColumnEcho]:
    if not isinstance(swath, CorrectedLog):
        return []
    return [_echo_of(run, swath) for run in find_runs(swath.tops, swath.track.distance, swath.altitude)]


def _echo_of(run: Run, swath: Waterfall) -> WaterColumnEcho:
    start, end = swath.track.distance[[run.first, run.last]].tolist()
    ((longitude, latitude),) = swath.abeam(np.array([(start + end) / 2 / swath.pixel]), np.zeros(1)).tolist()
    width = 4 * float(swath.altitude[run.first : run.last + 1].max())
    length = max(1.2 * (end - start), width)
    pixel = max(width / _ECHO_WIDTH, length / _ECHO_LONGEST)
    along = (start + end - length) / 2 + np.arange(int(length / pixel)) * pixel
    across = (np.arange(_ECHO_WIDTH) + 0.5 - _ECHO_WIDTH / 2) * pixel
    in_slant_range = replace(swath.echoes, nadir=np.zeros_like(swath.altitude))
    first_ping, last_ping = swath.pings.number[[run.first, run.last]].astype(int).tolist()
    return WaterColumnEcho(
        file="",
        side=run.side,
        first_ping=first_ping,
        last_ping=last_ping,
        length_m=round(end - start, 1),
        height_m=round(run.height_m, 1),
        latitude=None if np.isnan(latitude) else round(latitude, 7),
        longitude=None if np.isnan(latitude) else round(longitude, 7),
        picture=water_column_picture(in_slant_range.on_ground(along, across, pixel, brightened), pixel),
    )


def write_tiles(outputs: Outputs, stem: str, swath: Swath, chances: np.ndarray) -> list[str]:
    """Tiles to correct and train on. Returns notes."""
    writer = DatasetWriter(outputs.root / "dataset", SONAR, "These masks are model-labelled. Correct them.", outputs)
    written, kept = set(), []
    for number, (top, left) in enumerate(product(*(tile_starts(side, _TILE, _TILE) for side in chances.shape))):
        window, name = np.s_[top : top + _TILE, left : left + _TILE], f"{stem}_{number:05}"
        has_data = swath.has_data(window)
        if has_data.any():
            mask = np.where(has_data, chances[window] >= MARKED, IGNORED).astype(np.uint8)
            written.add(name)
            if not writer.add(name, swath.picture[window], mask):
                kept.append(name)
    _remove_tiles(outputs, stem, written)
    return [f"Kept {len(kept)} tiles that were corrected: {abridge(kept)}."] if kept else []


def _remove_tiles(outputs: Outputs, stem: str, wanted: set[str]) -> None:
    """Those of an earlier search that this one has no place for, unless they were corrected."""
    for mask in outputs.names:
        name = mask.removeprefix("dataset/masks/").removesuffix(".png")
        pair = mask, f"dataset/images/{name}.png"
        if name.rpartition("_")[0] == stem and name not in wanted and all(map(outputs.is_free, pair)):
            for file in pair:
                outputs.remove(file)
