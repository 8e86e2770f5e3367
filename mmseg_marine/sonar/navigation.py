"""Where the sonar was at each ping, and which way it pointed."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.ndimage import gaussian_filter1d, median_filter
from scipy.signal import savgol_filter

from ..errors import UserError
from .geodesy import WGS84, LocalFrame, to_degrees
from .xtf import SIDES, XtfLog

_KNOT, _USUAL_KNOTS = 1852 / 3600, 4.0
_SMOOTHING_S = 4.0
_WILD_M = 25.0
_LONGEST_GAP_S = 30.0
_LONGEST_STEP_M = 3.0
_NOTABLE_DRIFT = 10


@dataclass(frozen=True)
class NavigationOptions:
    """None takes the log's own value. `offset_m` is from the antenna to the tow point: forward, and to starboard."""

    crs: str | None = None
    layback_m: float | None = None
    offset_m: tuple[float, float] | None = None
    heading: str = "sensor"


@dataclass
class Track:
    """For each ping. Longitudes run on past 180°. `located` is False far from any fix."""

    distance: np.ndarray
    longitude: np.ndarray
    latitude: np.ndarray
    heading: np.ndarray
    located: np.ndarray
    to_scale: bool = True  # False where not even the speed is known.
    notes: list[str] = field(default_factory=list)


def navigate(log: XtfLog, options: NavigationOptions) -> Track:
    pings, clock = log.pings, _clock(log.pings)
    longitude, latitude = _degrees(log, pings["x"], pings["y"], options.crs)
    ship = _degrees(log, pings["ship_x"], pings["ship_y"], options.crs)
    if np.isnan(longitude).all():
        longitude, latitude = ship
    fixes = np.flatnonzero(np.isfinite(longitude))
    # A repeated fix is an old one, so only its first ping has it right.
    fixes = fixes[(np.diff(longitude[fixes], prepend=np.inf) != 0) | (np.diff(latitude[fixes], prepend=np.inf) != 0)]
    if len(fixes) < 2:
        return _without_navigation(pings, clock)
    middle = fixes[np.argsort(latitude[fixes])[len(fixes) // 2]]
    frame = LocalFrame(longitude[middle], latitude[middle])
    points = frame.metres(longitude[fixes], latitude[fixes])
    if len(fixes) >= 5:
        tame = _tame(points, 5, _WILD_M)
        fixes, points = (fixes[tame], points[tame]) if tame.sum() > 1 else (fixes, points)

    path = make_interp_spline(clock[fixes], points, k=1)(clock)
    window = int(min(_SMOOTHING_S / np.median(np.diff(clock)), len(clock) - 1, 301)) | 1
    path = _smoothed(path, window, 2)
    notes: list[str] = []
    layback = _layback(pings, options, (longitude, latitude), ship, notes)
    course = _course(frame, path, layback, window)
    heading = _compass(pings, window) if options.heading == "sensor" else None
    if heading is None:
        heading = course
    elif (drift := abs(np.median((heading - course + 180) % 360 - 180))) > _NOTABLE_DRIFT:
        notes.append(
            f"The compass is {drift:.0f}° off the course. A current does that; if it is the compass, or magnetic "
            "variation, pass `--heading course`."
        )
    forward, starboard = options.offset_m or log.offset_m
    longitude, latitude = frame.degrees(path)
    # A long cable would turn every tremble of the compass into metres.
    longitude, latitude, _ = WGS84.fwd(longitude, latitude, _smoothed(heading, 2 * window + 1, 1), forward - layback)
    longitude, latitude, _ = WGS84.fwd(longitude, latitude, heading + 90, np.full(len(path), float(starboard)))

    steps = WGS84.inv(longitude[:-1], latitude[:-1], longitude[1:], latitude[1:])[2].clip(0, _LONGEST_STEP_M)
    after = np.searchsorted(clock[fixes], clock).clip(1, len(fixes) - 1)
    located = np.abs(clock[fixes][[after - 1, after]] - clock).min(axis=0) <= _LONGEST_GAP_S
    if not located.all():
        notes.append(f"{(~located).sum()} pings are over {_LONGEST_GAP_S:.0f} s from any fix, and get no coordinates.")
    longitude = np.unwrap(longitude, period=360)
    return Track(np.r_[0, np.cumsum(steps)], longitude, latitude, heading, located, notes=notes)


def _clock(pings: np.ndarray) -> np.ndarray:
    """Seconds that rise with every ping, though stamps may be whole seconds, missing or wrong."""
    index = np.flatnonzero(np.isfinite(pings["time"]))
    if len(index) >= 5:
        index = index[_tame(pings["time"][index, None], 5, 5.0)]
    stamps = pings["time"][index]
    rising = np.diff(np.maximum.accumulate(stamps), prepend=-np.inf) > 0
    if rising.sum() < 2:  # A sonar pings about as fast as its echoes return.
        return np.arange(len(pings)) * np.median(np.maximum(*(pings[f"{side}_range"] for side in SIDES))) / 750
    return make_interp_spline(index[rising], stamps[rising] - stamps[0], k=1)(np.arange(len(pings)))


def _smoothed(values: np.ndarray, window: int, order: int) -> np.ndarray:
    """Unlike a moving average, this cuts no corners and does not lag at the ends."""
    return savgol_filter(values, window, order, axis=0) if order + 1 < window <= len(values) else values


def _tame(values: np.ndarray, window: int, limit: float) -> np.ndarray:
    """Which rows are near the median of their neighbours."""
    usual_step = np.median(np.linalg.norm(np.diff(values, axis=0), axis=1))
    distance = np.linalg.norm(values - median_filter(values, (window, 1), mode="mirror"), axis=1)
    return distance <= limit + window * usual_step


def _degrees(log: XtfLog, x: np.ndarray, y: np.ndarray, crs: str | None) -> tuple[np.ndarray, np.ndarray]:
    """NaN without a fix, which a log gives as 0, 0."""
    given = (np.abs(x) < 1e9) & (np.abs(y) < 1e9) & (x != 0) & (y != 0)
    x, y = np.where(given, x, np.nan), np.where(given, y, np.nan)
    if given.any() and not (log.in_degrees and np.nanmedian(np.abs(y)) <= 90 and np.nanmedian(np.abs(x)) <= 360):
        if crs is None:
            raise UserError(
                f"{log.path} has projected positions, such as {x[given][0]:.1f}, {y[given][0]:.1f}, and XTF does not "
                "say in which zone. Name it with --crs, such as EPSG:32619 for UTM 19 north, or EPSG:4326 for degrees."
            )
        x, y = to_degrees(x, y, crs)
        if not (np.abs(y) <= 90).any():
            raise UserError(f"The positions in {log.path} lie outside {crs}. Check --crs.")
    valid = (np.abs(x) <= 360) & (np.abs(y) <= 90)
    return np.where(valid, x, np.nan), np.where(valid, y, np.nan)


def _layback(pings: np.ndarray, options: NavigationOptions, sensor: Any, ship: Any, notes: list[str]) -> np.ndarray:
    if options.layback_m is not None:
        return np.full(len(pings), float(options.layback_m))
    recorded = median_filter(np.where(np.abs(pings["layback"]) < 1e4, pings["layback"], 0), 5, mode="nearest")
    if not recorded.any():
        if np.median(pings["cable"]):
            notes.append("The log gives cable out and no layback. If its positions are the ship's, pass --layback.")
        return recorded
    apart = WGS84.inv(*sensor, *ship)[2]
    if np.isfinite(apart).any() and np.nanmedian(apart) > np.median(np.abs(recorded)) / 2:
        notes.append("The log's positions are behind the ship's already, so its layback is not applied again.")
        return np.zeros(len(pings))
    notes.append(f"The log's layback of {np.median(recorded):.1f} m is applied.")
    return recorded


def _compass(pings: np.ndarray, window: int) -> np.ndarray | None:
    """Degrees, without a jump at 360."""
    recorded = np.abs(pings["heading"]) <= 720
    if not pings["heading"][recorded].any():
        return None
    recorded &= (pings["heading"] != 0) | (pings["x"] != 0)  # A ping without a fix has no heading either.
    heading = median_filter(np.unwrap(pings["heading"][recorded], period=360), 5, mode="nearest")
    heading = np.interp(np.arange(len(pings)), np.flatnonzero(recorded), heading)
    return gaussian_filter1d(heading, window / 12, mode="nearest")


def _course(frame: LocalFrame, path: np.ndarray, layback: np.ndarray, window: int) -> np.ndarray:
    """The way that the sonar moves, in degrees from true north."""
    velocity = gaussian_filter1d(np.gradient(path, axis=0), window / 4, axis=0, mode="nearest")
    ahead = path + velocity / np.linalg.norm(velocity, axis=1, keepdims=True).clip(1e-9)
    course = np.unwrap(WGS84.inv(*frame.degrees(path), *frame.degrees(ahead))[0], period=360)
    if not layback.any():
        return course
    # A towed fish points at the ship, and so turns after it.
    lagging, pulls = [course[0]], (np.linalg.norm(velocity, axis=1) / layback.clip(1e-3)).clip(0, 1)
    for towards, pull in zip(course[1:], pulls[1:]):
        lagging.append(lagging[-1] + pull * np.degrees(np.sin(np.radians(towards - lagging[-1]))))
    return np.array(lagging)


def _without_navigation(pings: np.ndarray, clock: np.ndarray) -> Track:
    speeds = pings["knots"][(pings["knots"] > 0) & (pings["knots"] < 30)]
    knots = np.median(speeds) if len(speeds) else _USUAL_KNOTS
    steps = (np.diff(clock) * knots * _KNOT).clip(0, _LONGEST_STEP_M)
    note = "The log has no navigation, so its contacts have no coordinates."
    if not len(speeds):
        note += f" It has no speed either: it is drawn for {_USUAL_KNOTS:.0f} knots, and lengths are left out."
    unknown = np.full(len(pings), np.nan)
    return Track(np.r_[0, np.cumsum(steps)], unknown, unknown, unknown, unknown > 0, bool(len(speeds)), [note])
