"""Between an outline in the pixels that were searched and a `Place`, and measuring an outline as a contact."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from ...errors import UserError
from ...reports.survey_pictures import contact_picture
from ..contacts import measure
from ..finished import FinishedSurvey
from ..lines import Line
from ..rasters import Mosaic
from ..regions import SPECK, Region
from ..results import Contact
from ..swaths import Swath, Waterfall
from .decisions import Place

_LONGEST_PX = 8192
_FRACTION_BITS = 4


def contents_of(line: Line) -> str:
    """The two frequencies of a log need not have the same pings."""
    return f"{line.contents}/{line.settings['frequency']}" if line.is_log else line.contents


def line_of(place: Place, survey: FinishedSurvey) -> Line | None:
    """Under whatever name, or grown since. Of two copies, it is the one that still has the name."""
    same = [line for line in survey.lines if contents_of(line) == place.contents]
    if not same and place.recording:
        namesakes = (line for line in survey.lines if line.name == place.file)
        same = [line for line in namesakes if _recording(line, survey.swath_of(line).at(0)) == place.recording]
    return max(same, key=lambda line: line.name == place.file, default=None)


def _recording(line: Line, swath: Swath) -> str | None:
    if not (isinstance(swath, Waterfall) and np.isfinite(swath.pings.time[0])):
        return None
    return f"{swath.pings.time[0]:.3f}/{swath.pings.number[0]:.0f}/{line.settings['frequency']}"


def place_of(outline: np.ndarray, line: Line, swath: Swath) -> Place:
    if isinstance(swath, Waterfall):
        distance = swath.track.distance
        rows = np.interp(outline[:, 1] * swath.pixel, distance, np.arange(len(distance)))
        points = np.column_stack([swath.across(outline[:, 0]), rows]).round(2)
    elif isinstance(swath, Mosaic):
        points = np.column_stack(swath.degrees(outline, None)).round(8)
    else:
        points = outline.round(1)
    return Place.of(dict(contents=contents_of(line), file=line.name, recording=_recording(line, swath), points=points))


def outline_of(place: Place, swath: Swath) -> np.ndarray:
    points = np.array(place.points)
    if isinstance(swath, Waterfall):
        if points[:, 1].min() >= len(swath.track.distance):
            raise UserError(f"{place.file} now ends before this outline.")
        before = points[:, 1].clip(0, len(swath.track.distance) - 2).astype(int)
        start, end = swath.track.distance[before], swath.track.distance[before + 1]
        along = start + (points[:, 1] - before).clip(0, 1) * (end - start)
        return np.column_stack([swath.columns_at(points[:, 0]), along / swath.pixel])
    if isinstance(swath, Mosaic):
        return swath.points_at(points)
    return points


def simplified(outline: np.ndarray) -> np.ndarray:
    """To within a pixel."""
    simple = cv2.approxPolyDP((outline - outline[0]).astype(np.float32), 1.0, closed=True)[:, 0] + outline[0]
    return simple if len(simple) >= 3 else outline


def region_inside(outline: np.ndarray, shape: Sequence[int]) -> Region:
    left, top = corner = np.floor(outline.min(axis=0)).clip(0, shape[::-1]).astype(int)
    width, height = np.ceil(outline.max(axis=0) + 1).clip(corner, shape[::-1]).astype(int) - corner
    if np.ptp(outline, axis=0).max() > _LONGEST_PX:
        raise UserError(f"An outline can be up to {_LONGEST_PX} pixels long.")
    pixels = np.zeros((height, width), np.uint8)
    if pixels.size:
        # OpenCV fills every pixel that an edge touches, which would add half a pixel all round.
        fine = np.zeros((2 * height, 2 * width), np.uint8)
        corners = np.rint(((outline - corner) * 2 + 0.5) * 2**_FRACTION_BITS).astype(np.int32)
        pixels = cv2.resize(cv2.fillPoly(fine, [corners], 255, shift=_FRACTION_BITS), (width, height))
    if np.count_nonzero(pixels > 160) <= SPECK:
        raise UserError("That outline encloses next to nothing of the picture. Draw it around the contact.")
    return Region.of(pixels > 160, int(left), int(top), 0.0)


def measured(outline: np.ndarray, line: Line, swath: Swath) -> Contact:
    """As the search would have measured it, had the model marked just this."""
    contact = measure(region_inside(outline, swath.picture.shape), swath)
    contact.file, contact.confidence = line.name, None
    contact.picture = contact_picture(swath, contact.outline_px, line.is_log)
    return contact
