"""The MAVLink link: ranges and a heartbeat go out, and the boat's attitude comes in.

ArduPilot takes an unknown range for clear water, and any message for a sign of health. So the only way to say "I cannot
see" is to send no ranges at all.
"""

from __future__ import annotations

import math
import re
import threading
import time
from collections import deque
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ..errors import UserError, require
from ..progress import tell
from ..surface.free_range import FreeRange
from ..surface.status import Status
from .attitude import Sample, interpolated, sample_of
from .result import LookoutResult

_SECTORS = 72
_NEAREST_CM, _UNKNOWN = 10, 65535
_STALLED_AFTER_S = 1.0
_AHEAD_DEG, _POST_DEG = 15, 5
_HEARTBEAT_S, _REMINDER_S = 1.0, 5.0
_ATTITUDE_HZ = 25
_NETWORK = re.compile(r"(udp|udpin|udpout|udpbcast|tcp|tcpin):(?://)?([\w.-]+):(\d{1,5})")


class Autopilot:
    """A thread of its own keeps the link up, so that the heartbeat goes on while a frame is awaited."""

    def __init__(self, url: str) -> None:
        self.address = _address(url)
        self._mavutil = require("pymavlink.mavutil", "MAVLink")
        self._dialect = require("pymavlink.dialects.v20.ardupilotmega", "MAVLink")
        try:
            self._link: Any = self._connect()
        except (OSError, ValueError, OverflowError) as error:
            raise UserError(f"{url} cannot be opened ({error}). Check the address and the autopilot's port.") from None
        # Our own encoder, since mavutil's speaks MAVLink 1 until it has heard otherwise.
        self._mav = self._dialect.MAVLink(self, 1, self._dialect.MAV_COMP_ID_OBSTACLE_AVOIDANCE)
        self._mav.robust_parsing = True
        self._lock, self._closing = threading.RLock(), threading.Event()
        self._samples: deque[Sample] = deque(maxlen=512)
        self._vehicle: tuple[int, int] | None = None
        self._trouble: str | None = None
        self._is_starting = True
        self._reported_at = self._warned_at = time.monotonic()
        self._asked_at = -math.inf
        self._thread = threading.Thread(target=self._keep_up, daemon=True)
        self._thread.start()

    @property
    def has_given_attitude(self) -> bool:
        return bool(self._samples)

    def attitude_at(self, moment: float) -> tuple[float, float] | None:
        """The boat's roll and pitch at a time of `time.monotonic()`."""
        with self._lock:
            return interpolated(list(self._samples), moment)

    def report(self, result: LookoutResult, arrived: float) -> None:
        """Sends the ranges if they can be trusted, and otherwise the reason why not."""
        trouble = None
        if result.status != Status.OK:
            trouble = str(result.status).replace("_", " ")
        elif time.monotonic() - arrived > _STALLED_AFTER_S:
            trouble = "too slow"
        elif _is_out_of_view(result.free_range):
            trouble = "water out of view"
        with self._lock:
            if trouble is None:
                self._mav.obstacle_distance_send(
                    time_usec=time.time_ns() // 1000,
                    sensor_type=self._dialect.MAV_DISTANCE_SENSOR_UNKNOWN,
                    frame=self._dialect.MAV_FRAME_BODY_FRD,
                    **obstacle_distances(result.free_range),
                )
            self._reported_at, self._is_starting = time.monotonic(), False
            self._set_trouble(trouble)

    def write(self, packet: bytes) -> None:
        """For the encoder. A packet that cannot go now is of no use later."""
        if self._link:
            with suppress(OSError):
                self._link.write(packet)

    def close(self) -> None:
        self._closing.set()
        self._thread.join(timeout=2)
        with self._lock:
            self._say(self._dialect.MAV_SEVERITY_CRITICAL, "Lookout stopped")
            self._disconnect()

    def _connect(self) -> Any:
        link = self._mavutil.mavlink_connection(self.address, retries=0)
        if hasattr(link.port if hasattr(link, "port") else None, "write_timeout"):
            link.port.write_timeout = 0.1  # A serial port that has backed up must not hold up the frames.
        return link

    def _disconnect(self) -> None:
        with self._lock, suppress(OSError):
            link, self._link = self._link, None
            if link:
                link.close()

    def _keep_up(self) -> None:
        due = 0.0
        while not self._closing.is_set():
            if time.monotonic() >= due:
                due = time.monotonic() + _HEARTBEAT_S
                self._beat()
            try:
                self._link = self._link or self._connect()
                self._receive()
            except (OSError, ValueError) as error:
                if self._link:
                    tell(f"The link to {self.address} is lost ({error}). Reconnecting.")
                self._disconnect()
                self._closing.wait(_HEARTBEAT_S / 2)

    def _receive(self) -> None:
        # Windows cannot wait on a serial port, and pymavlink then sleeps for the whole time.
        if not self._link.select(0.01 if self._link.fd is None else 0.1):
            return
        with self._lock:
            try:
                data = self._link.recv(4096)
            except ConnectionResetError:
                if self.address.startswith("udp"):  # Windows says so when nobody listens yet.
                    return
                raise
            if data == b"" and self.address.startswith("tcp"):
                raise ConnectionError("closed by the other end")
            for message in self._mav.parse_buffer(data or b"") or ():
                self._hear(message)

    def _hear(self, message: Any) -> None:
        sender, kind = (message.get_srcSystem(), message.get_srcComponent()), message.get_type()
        is_vehicle = kind == "HEARTBEAT" and message.autopilot != self._dialect.MAV_AUTOPILOT_INVALID
        if is_vehicle and self._vehicle is None and message.type != self._dialect.MAV_TYPE_GIMBAL:
            self._vehicle, self._mav.srcSystem = sender, sender[0]
            tell(f"The autopilot of system {sender[0]} answers.")
        is_ours = sender == self._vehicle if self._vehicle else sender[1] <= self._dialect.MAV_COMP_ID_AUTOPILOT1
        if kind == "ATTITUDE" and is_ours and (sample := sample_of(message, time.monotonic())):
            self._samples.append(sample)

    def _beat(self) -> None:
        dialect, now = self._dialect, time.monotonic()
        with self._lock:
            if now - self._reported_at > (_REMINDER_S if self._is_starting else 2 * _STALLED_AFTER_S):
                self._set_trouble("stalled")
            state = dialect.MAV_STATE_BOOT if self._is_starting else dialect.MAV_STATE_ACTIVE
            if self._trouble:
                state = dialect.MAV_STATE_CRITICAL
            self._mav.heartbeat_send(dialect.MAV_TYPE_ONBOARD_CONTROLLER, dialect.MAV_AUTOPILOT_INVALID, 0, 0, state)
            is_scarce = sum(now - sample.time < 1 for sample in self._samples) < _ATTITUDE_HZ / 2
            if self._vehicle and is_scarce and now - self._asked_at > _REMINDER_S:
                self._asked_at = now
                request = dialect.MAVLINK_MSG_ID_ATTITUDE, 10**6 / _ATTITUDE_HZ, 0, 0, 0, 0, 0
                self._mav.command_long_send(*self._vehicle, dialect.MAV_CMD_SET_MESSAGE_INTERVAL, 0, *request)

    def _set_trouble(self, trouble: str | None) -> None:
        now = time.monotonic()
        if trouble and (trouble != self._trouble or now - self._warned_at > _REMINDER_S):
            self._warned_at = now
            self._say(self._dialect.MAV_SEVERITY_CRITICAL, f"Lookout blind: {trouble}")
        elif self._trouble and not trouble:
            self._say(self._dialect.MAV_SEVERITY_NOTICE, "Lookout sees again")
        if trouble != self._trouble:
            tell(f"No ranges go to the autopilot: {trouble}." if trouble else "Ranges go to the autopilot again.")
        self._trouble = trouble

    def _say(self, severity: int, text: str) -> None:
        self._mav.statustext_send(severity, text.encode())


def _is_out_of_view(free: FreeRange) -> bool:
    """Half of all the sectors are unknown, or more of those ahead than a post would hide."""
    unknown = [bearing for bearing, metres in zip(free.bearing_deg, free.range_m, strict=True) if metres is None]
    return 2 * len(unknown) > len(free.range_m) or sum(abs(bearing) <= _AHEAD_DEG for bearing in unknown) > _POST_DEG


def obstacle_distances(free: FreeRange) -> dict[str, Any]:
    """The fields of OBSTACLE_DISTANCE. Each of its sectors gets the nearest range of the degrees that it joins."""
    degrees = math.ceil(len(free.range_m) / _SECTORS)
    farthest = min(math.floor(100 * free.max_range_m + 1e-6), _UNKNOWN - 2)
    distances = [_UNKNOWN] * _SECTORS
    for sector, first in enumerate(range(0, len(free.range_m), degrees)):
        ranges = free.range_m[first : first + degrees]
        blocked = [metres for metres in ranges if metres is not None and metres < free.max_range_m]
        if blocked:
            # ArduPilot drops what is nearer than `min_distance`.
            distances[sector] = min(max(round(100 * min(blocked)), _NEAREST_CM), farthest + 1)
        elif None not in ranges:
            distances[sector] = farthest + 1
    return dict(
        distances=distances,
        increment=degrees,
        increment_f=float(degrees),
        angle_offset=free.bearing_deg[0] + (degrees - 1) / 2,
        min_distance=_NEAREST_CM,
        max_distance=farthest,
    )


def _address(url: str) -> str:
    """Only links: pymavlink would take a file for a log to read, or for a program to run."""
    if (network := _NETWORK.fullmatch(url)) and 0 < int(network[3]) < 2**16:
        return ":".join(network.groups())
    serial = re.fullmatch(r"(/dev/[^,]+|COM\d+)(,\d+)?", url)
    if not serial or ":" in url or Path(serial[1]).is_file():
        raise UserError(
            f"{url} is not a MAVLink address. Give udpout:HOST:PORT, udpin:HOST:PORT, tcp:HOST:PORT, "
            "or a serial port and its speed, such as /dev/ttyAMA0,921600."
        )
    if not find_spec("serial"):
        raise UserError("MAVLink over a serial port needs pyserial. Run `pip install pyserial`.")
    return url
