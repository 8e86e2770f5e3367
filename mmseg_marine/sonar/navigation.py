"""Where the sonar was at each ping, and which way it pointed."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from scipy.ndimage import median_filter

from ..errors import UserError
from .clock import Clock, tame
from .fixes import Degrees, Fixes, fresh_fixes
from .geodesy import WGS84, LocalFrame, to_degrees
from .logs.log import KNOT_M_S, Log
from .options import SurveyOptions

_USUAL_KNOTS, _UNDER_WAY_KNOTS = 4.0, 1.0
_SMOOTHING_S = 4.0
_WILD_M = 25.0
LONGEST_DRAWN_M = 30.0
_NOTABLE_DRIFT, _ABOUT_NORTH = 10, 30
_WAITING_M_S = (0.1, 0.3)


@dataclass
class Track:
    """For each ping. Longitudes run on past 180°.

    `distance` is along the waterfall, where a long jump is drawn shorter than it is. `located` is False where the fixes
    do not tell the place, and `waiting` is True where the sonar hears the same seabed over and over.
    """

    distance: np.ndarray
    longitude: np.ndarray
    latitude: np.ndarray
    heading: np.ndarray
    located: np.ndarray
    waiting: np.ndarray
    jumps: np.ndarray  # The true metres from each ping to the next.
    to_scale: bool = True  # False where not even the speed is known.
    notes: list[str] = field(default_factory=list)


def navigate(log: Log, options: SurveyOptions) -> Track:
    pings, clock = log.pings, Clock(log.pings)
    given = _degrees(log, pings["x"], pings["y"], options.crs)
    ship = _degrees(log, pings["ship_x"], pings["ship_y"], options.crs)
    if np.isnan(given[0]).all():
        given = ship
    fresh = fresh_fixes(given, clock)
    if len(fresh) < 2:
        return _without_navigation(pings, clock)
    middle = fresh[np.argsort(given[1][fresh])[len(fresh) // 2]]
    frame = LocalFrame(given[0][middle], given[1][middle])
    points = frame.metres(given[0][fresh], given[1][fresh])
    if (kept := tame(points, _WILD_M)).sum() > 1:
        fresh, points = fresh[kept], points[kept]
    fixes = Fixes(clock.seconds[fresh] - log.latency_s, points)
    path = clock.fitted(fixes.path(clock.seconds), _SMOOTHING_S, 2)
    # A fix that stays the same under way comes from a receiver that has lost its signal.
    adrift = fixes.adrift(clock, np.isnan(given[0]) | (pings["knots"] > _UNDER_WAY_KNOTS))
    speed = np.linalg.norm(clock.rate(path, _SMOOTHING_S), axis=1)
    # A slow vehicle is not waiting, so the limit follows the log's own pace.
    waiting = (speed < np.clip(np.percentile(speed, 95) / 4, *_WAITING_M_S)) & ~adrift

    notes: list[str] = []
    layback, apart_m = np.full(len(pings), float(options.layback or 0)), 0.0
    if options.layback is None:
        apart = WGS84.inv(*given, *ship)[2]
        apart_m = float(np.nanmedian(apart)) if np.isfinite(apart).any() else 0.0
        if np.isfinite(pings["fish_x"]).mean() > 0.1:
            path = path + _tracked_offsets(pings, path, clock, apart_m, notes)
        else:
            layback = _layback(pings, apart_m, notes)
    heading, under_way = _course(frame, path, layback, clock, waiting), ~(waiting | adrift)
    if options.heading == "sensor" and (compass := _compass(pings, clock, heading)) is not None:
        if under_way.any() and (drift := np.median(_turn(compass - heading)[under_way])) > _NOTABLE_DRIFT:
            notes.append(
                f"The compass is {drift:.0f}° off the course. A current does that; if it is the compass, or magnetic "
                "variation, pass `--heading course`."
            )
        heading = compass
    forward, starboard = options.offset or _own_offset(log, apart_m, notes)
    # A long cable would turn every tremble of the compass into metres.
    steady = clock.fitted(heading, 2 * _SMOOTHING_S, 1)
    longitude, latitude, _ = WGS84.fwd(*frame.degrees(path), steady, forward - layback)
    longitude, latitude, _ = WGS84.fwd(longitude, latitude, heading + 90, np.full(len(path), float(starboard)))

    located = (fixes.are_near(clock.seconds) & ~adrift) | waiting
    if not located.all():
        notes.append(
            f"{(~located).sum()} pings lack a fix for too long, and get no coordinates and only rough lengths."
        )
    if waiting.any():
        notes.append(f"{waiting.sum()} pings are left out, because the sonar was standing still.")
    pace = np.median(speed[under_way]) if under_way.any() else _USUAL_KNOTS * KNOT_M_S
    jumps = np.where(adrift[1:] | adrift[:-1], pace * clock.intervals, _jumps(longitude, latitude, waiting))
    longitude = np.unwrap(longitude, period=360)
    return Track(_distance(jumps), longitude, latitude, heading, located, waiting, jumps, notes=notes)


def _degrees(log: Log, x: np.ndarray, y: np.ndarray, crs: str | None) -> Degrees:
    """NaN without a fix, which a log gives as 0, 0."""
    given = (np.abs(x) < 1e9) & (np.abs(y) < 1e9) & (x != 0) & (y != 0)
    x, y = np.where(given, x, np.nan), np.where(given, y, np.nan)
    if given.any() and not (log.in_degrees and np.nanmedian(np.abs(y)) <= 90 and np.nanmedian(np.abs(x)) <= 360):
        if crs is None:
            raise UserError(
                f"{log.path} has projected positions, such as {x[given][0]:.1f}, {y[given][0]:.1f}, and does not "
                "say in which zone. Name it with --crs, such as EPSG:32619 for UTM 19 north, or EPSG:4326 for degrees."
            )
        x, y = to_degrees(x, y, crs)
        if not (np.abs(y) <= 90).any():
            raise UserError(f"The positions in {log.path} lie outside {crs}. Check --crs.")
    valid = (np.abs(x) <= 360) & (np.abs(y) <= 90)
    return np.where(valid, x, np.nan), np.where(valid, y, np.nan)


def _jumps(longitude: np.ndarray, latitude: np.ndarray, waiting: np.ndarray) -> np.ndarray:
    """The wandering of a fix on the spot adds nothing: only where the wait ends counts."""
    moving = np.flatnonzero(~waiting)
    jumps = np.zeros(len(waiting) - 1)
    before, after = moving[:-1], moving[1:]
    jumps[after - 1] = WGS84.inv(longitude[before], latitude[before], longitude[after], latitude[after])[2]
    return jumps


def _distance(jumps: np.ndarray) -> np.ndarray:
    return np.r_[0, np.cumsum(jumps.clip(0, LONGEST_DRAWN_M))]


def _layback(pings: np.ndarray, apart_m: float, notes: list[str]) -> np.ndarray:
    """`apart_m` is how far the log's positions are from those that it gives for the ship."""
    recorded = median_filter(np.where(np.abs(pings["layback"]) < 1e4, pings["layback"], 0), 5, mode="nearest")
    if not recorded.any():
        if np.median(pings["cable"]):
            notes.append("The log gives cable out and no layback. If its positions are the ship's, pass --layback.")
        return recorded
    if apart_m > np.median(np.abs(recorded)) / 2:
        notes.append("The log's positions are behind the ship's already, so its layback is not applied again.")
        return np.zeros(len(pings))
    notes.append(f"The log's layback of {np.median(recorded):.1f} m is applied.")
    return recorded


def _tracked_offsets(pings: np.ndarray, path: np.ndarray, clock: Clock, apart_m: float, notes: list[str]) -> np.ndarray:
    """East and north from the ship to the fish. A tracker's axes are the ship's or the map's, and logs do not say."""
    tracked = np.isfinite(pings["fish_x"])
    x, y = (
        np.interp(clock.seconds, clock.seconds[tracked], median_filter(pings[name][tracked], 5, mode="nearest"))
        for name in ("fish_x", "fish_y")
    )
    length = float(np.median(np.hypot(x, y)))
    if apart_m > length / 2:
        notes.append(
            "The log's positions are apart from the ship's already, so its fish offsets are not applied again."
        )
        return np.zeros_like(path)
    ahead = _unit(clock.rate(path, _SMOOTHING_S))
    readings = {
        "to starboard and forward": x[:, None] * ahead[:, ::-1] * (1, -1) + y[:, None] * ahead,
        "east and north": np.column_stack([x, y]),
    }
    # A towed fish is astern.
    axes = min(readings, key=lambda name: np.mean(np.sum(readings[name] * ahead, axis=1)))
    notes.append(f"The log's fish offsets of {length:.1f} m are applied in place of layback, taken as {axes}.")
    return clock.fitted(readings[axes], 2 * _SMOOTHING_S, 1)


def _own_offset(log: Log, apart_m: float, notes: list[str]) -> tuple[float, float]:
    length = float(np.hypot(*log.offset_m))
    if not length:
        return log.offset_m
    if apart_m > length / 2:
        notes.append("The log's positions are the sonar's own, so its offset from the antenna is not applied again.")
        return 0.0, 0.0
    notes.append(f"The log's offset of {length:.1f} m from the antenna is applied.")
    return log.offset_m


def _compass(pings: np.ndarray, clock: Clock, course: np.ndarray) -> np.ndarray | None:
    """Degrees, without a jump at 360. Where it fails, it keeps its angle to the course."""
    recorded = np.abs(pings["heading"]) <= 720
    if not pings["heading"][recorded].any():
        return None
    # 0 is what a log has for no reading.
    recorded &= (pings["heading"] != 0) | ((pings["x"] != 0) & (_turn(course) < _ABOUT_NORTH))
    heading = median_filter(np.unwrap(pings["heading"][recorded], period=360), 5, mode="nearest")
    drift = np.unwrap(heading - course[recorded], period=360)
    filled = np.unwrap(course + np.interp(clock.seconds, clock.seconds[recorded], drift), period=360)
    return clock.blurred(filled, _SMOOTHING_S / 12)


def _turn(degrees: np.ndarray) -> np.ndarray:
    """From 0 to 180, to either side."""
    return np.abs((degrees + 180) % 360 - 180)


def _course(frame: LocalFrame, path: np.ndarray, layback: np.ndarray, clock: Clock, waiting: np.ndarray) -> np.ndarray:
    """The way that the sonar moves, in degrees from true north. It keeps its heading through a wait."""
    velocity = clock.rate(path, _SMOOTHING_S / 4)
    course = WGS84.inv(*frame.degrees(path), *frame.degrees(path + _unit(velocity)))[0]
    moving = ~waiting | waiting.all()
    course = np.interp(clock.seconds, clock.seconds[moving], np.unwrap(course[moving], period=360))
    if not layback.any():
        return course
    # A towed fish points at the ship, and so turns after it.
    pulls = (np.linalg.norm(np.diff(path, axis=0), axis=1) / layback[1:].clip(1e-3)).clip(0, 1)
    lagging = [course[0]]
    for towards, pull in zip(course[1:], pulls):
        lagging.append(lagging[-1] + pull * np.degrees(np.sin(np.radians(towards - lagging[-1]))))
    return np.array(lagging)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)


def _without_navigation(pings: np.ndarray, clock: Clock) -> Track:
    speeds = pings["knots"][(pings["knots"] > 0) & (pings["knots"] < 30)]
    jumps = clock.intervals * (np.median(speeds) if len(speeds) else _USUAL_KNOTS) * KNOT_M_S
    note = "The log has no navigation, or only one fix, so its contacts have no coordinates."
    if not len(speeds):
        note += f" It has no speed either: it is drawn for {_USUAL_KNOTS:.0f} knots, and lengths are left out."
    unknown, never = np.full(len(pings), np.nan), np.zeros(len(pings), bool)
    return Track(_distance(jumps), unknown, unknown, unknown, never, never, jumps, bool(len(speeds)), [note])
