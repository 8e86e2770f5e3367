"""From a marked region to a contact."""

from __future__ import annotations

import cv2
import numpy as np

from .geodesy import LocalFrame
from .regions import Region, is_cut
from .results import Contact
from .swaths import Swath, Waterfall

_FINE = 4


def measure(region: Region, swath: Swath) -> Contact:
    # Traced on finer pixels, so that the outline follows the pixels' edges and not their centres.
    fine = _FINE if region.pixels.size < 10**6 else 1
    enlarged = cv2.resize(region.pixels.view(np.uint8), None, fx=fine, fy=fine, interpolation=cv2.INTER_NEAREST)
    parts = cv2.findContours(enlarged, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    contour = parts[0] if len(parts) == 1 else cv2.convexHull(np.concatenate(parts))
    points = (contour[:: max(len(contour) // 400, 1), 0] + 0.5) / fine - 0.5 + (region.left, region.top)
    centre, length, width, _ = axes_of(points)
    contact = Contact("", region.confidence, centre[0], centre[1], length, points, **swath.origin_of(*centre))
    heights = swath.heights_of(region.pixels, region.left, region.top)
    contact.height_m, contact.highest_m, contact.highest_is_lower_bound = heights
    contact.is_cut = is_cut(region, swath)
    if swath.pixel and not (isinstance(swath, Waterfall) and not swath.track.to_scale):
        contact.length_m, contact.width_m = length * swath.pixel, width * swath.pixel
        contact.along_track_m = centre[1] * swath.pixel if isinstance(swath, Waterfall) else 0.0
    # On the ground again, since a turn stretches one side of the picture and squeezes the other.
    if degrees := swath.degrees(points, contact.height_m):
        frame = LocalFrame(degrees[0][0], degrees[1][0])
        metres = frame.metres(*degrees)
        centre, contact.length_m, contact.width_m, contact.orientation_deg = axes_of(metres)
        contact.longitude, contact.latitude = (float(values[0]) for values in frame.degrees(centre[None]))
        simple = cv2.approxPolyDP(metres.astype(np.float32), swath.pixel, closed=True)[:, 0].astype(float)
        contact.outline = np.column_stack(frame.degrees(simple if len(simple) >= 3 else metres))
    return contact


def axes_of(outline: np.ndarray) -> tuple[np.ndarray, float, float, float]:
    """The centre, the length, the width, and the long axis in degrees from +y towards +x."""
    origin = outline.mean(axis=0)
    moments = cv2.moments(cv2.convexHull((outline - origin).astype(np.float32)))
    angle = np.arctan2(2 * moments["mu11"], moments["mu20"] - moments["mu02"]) / 2
    axes = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    along = (outline - origin) @ axes.T
    low, high = along.min(axis=0), along.max(axis=0)
    length, width = (high - low).tolist()
    return origin + (low + high) / 2 @ axes, length, width, float((90 - np.degrees(angle)) % 180)
