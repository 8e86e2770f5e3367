import math
import socket
import struct
import time

import numpy as np
import pytest
from camera_support import exact_model, painted
from pymavlink.dialects.v20 import ardupilotmega as dialect
from sea import Eye, buoy_at
from support import REAL_DATA, needs_real_data

from mmseg_marine import Camera, UserError
from mmseg_marine.lookout import autopilot
from mmseg_marine.lookout.attitude import Telemetry
from mmseg_marine.surface.free_range import FreeRange

EYE, CAMERA = Eye((240, 180), 120), Camera(1.5, 90)
WALL = dict(bank_m=8, heading_deg=90)


class Rover:
    """The autopilot's end of a loopback link."""

    def __init__(self):
        self.socket = socket.socket(type=socket.SOCK_DGRAM)
        self.socket.bind(("127.0.0.1", 0))
        self.url = f"udpout:127.0.0.1:{self.socket.getsockname()[1]}"
        self.mav = dialect.MAVLink(self, 7, 1)

    def write(self, packet):
        self.socket.sendto(packet, self.peer)

    def receive(self, timeout):
        self.socket.settimeout(timeout)
        packet, self.peer = self.socket.recvfrom(4096)
        assert packet[0] == dialect.PROTOCOL_MARKER_V2
        return self.mav.parse_buffer(packet)[0]

    def wait_for(self, kind):
        while (message := self.receive(30)).get_type() != kind:
            pass
        return message

    def heard(self):
        """The last message of each kind that is waiting."""
        messages = {}
        while True:
            try:
                message = self.receive(0.002)
            except TimeoutError:
                return messages
            messages[message.get_type()] = message


@pytest.fixture
def linked(monkeypatch):
    monkeypatch.setattr(autopilot, "_HEARTBEAT_S", 0.05)
    monkeypatch.setattr(autopilot, "_STALLED_AFTER_S", 30)  # The machine may be busy.
    rover = Rover()
    with rover.socket, exact_model().lookout(CAMERA, mavlink=rover.url) as lookout:
        assert rover.wait_for("HEARTBEAT").get_srcComponent() == dialect.MAV_COMP_ID_OBSTACLE_AVOIDANCE
        yield rover, lookout


def obstacles_in(message):
    """As ArduPilot reads it: bearings and metres of what is within the limits."""
    assert message.frame == dialect.MAV_FRAME_BODY_FRD
    return [
        (message.angle_offset + sector * message.increment_f, centimetres / 100)
        for sector, centimetres in enumerate(message.distances)
        if message.min_distance <= centimetres <= message.max_distance
    ]


def test_a_boat_that_steers_by_the_messages_passes_buoys_and_a_bank_and_stops_when_covered(linked):
    rover, lookout = linked
    buoys = [(10, 0.3, 0.5), (18, -3, 0.5), (24, 2.5, 0.6), (32, -0.5, 0.5), (33, 4, 0.5)]
    bank, goal = 6.0, np.array([60.0, 12.0])  # The goal lies beyond the bank.
    position, heading, clearance, stops = np.zeros(2), 0.0, math.inf, []
    for step in range(70):
        roll, pitch = 6 * math.sin(step), 2 * math.cos(0.7 * step)
        frame = painted(EYE.mask(buoys, bank, roll, pitch, heading, position), step)
        lookout.push(frame // 40 if 30 <= step < 34 else frame, step / 3, roll, pitch)
        if (message := rover.heard().get("OBSTACLE_DISTANCE")) is None:
            stops.append(step)
            continue
        near = [(bearing, metres) for bearing, metres in obstacles_in(message) if metres < 7]
        wanted = math.degrees(math.atan2(*(goal - position)[::-1])) - heading

        def cost(turn, near=near, wanted=wanted):
            room = min((metres * math.sin(math.radians(min(abs(at - turn), 90))) for at, metres in near), default=9)
            return 200 * max(1.8 - room, 0) + abs(turn - wanted) + 0.5 * abs(turn)

        heading += np.clip(min(range(-40, 41, 2), key=cost), -12, 12)
        position = position + 0.65 * np.array([math.cos(math.radians(heading)), math.sin(math.radians(heading))])
        gaps = [math.dist(position, buoy[:2]) - buoy[2] for buoy in buoys]
        clearance = min(clearance, bank - position[1], *gaps)
    assert position[0] > 36 and clearance > 0.5 and stops == [30, 31, 32, 33]


def test_blind_late_and_stalled_send_no_ranges_and_say_why(linked, monkeypatch):
    rover, lookout = linked
    frame = painted(EYE.mask([buoy_at(20, 6)]))
    lookout.push(frame)
    assert min(obstacles_in(rover.heard()["OBSTACLE_DISTANCE"]), key=lambda one: one[1]) == pytest.approx(
        (19, 6), rel=0.1
    )
    for cause, picture, options in [
        ("dark", frame * 0, {}),
        ("no signal", None, {}),
        ("too slow", frame, dict(arrived=time.monotonic() - 60, time=5)),
        ("water out of view", painted(EYE.mask()), dict(pitch_deg=-40)),
    ]:
        lookout.push(picture, **options)
        heard = rover.heard()
        assert "OBSTACLE_DISTANCE" not in heard and heard["STATUSTEXT"].text == f"Lookout blind: {cause}"
    monkeypatch.setattr(autopilot, "_STALLED_AFTER_S", 0.01)
    assert rover.wait_for("STATUSTEXT").text == "Lookout blind: stalled"
    assert rover.wait_for("HEARTBEAT").system_status == dialect.MAV_STATE_CRITICAL


def test_the_autopilots_attitude_is_used_until_it_is_stale(linked):
    rover, lookout = linked
    rover.mav.attitude_send(0, math.radians(5), math.radians(-4), 0, 0, 0, 0)
    rover.mav.heartbeat_send(dialect.MAV_TYPE_SURFACE_BOAT, dialect.MAV_AUTOPILOT_ARDUPILOTMEGA, 0, 0, 0)
    request = rover.wait_for("COMMAND_LONG")
    assert (request.get_srcSystem(), request.param1) == (7, dialect.MAVLINK_MSG_ID_ATTITUDE)
    sent, frame = lookout._autopilot._samples[0].time, painted(EYE.mask(**WALL, roll_deg=5, pitch_deg=4))
    fresh = lookout.push(frame, arrived=sent + 0.05)
    assert fresh.attitude == (5, 4, "mavlink") and min(fresh.free_range.range_m) == pytest.approx(8, rel=0.05)
    rover.heard()
    assert lookout.push(frame, arrived=sent + 1).status == "no_attitude" and "OBSTACLE_DISTANCE" not in rover.heard()
    assert lookout.push(painted(EYE.mask()), arrived=sent + 1).attitude.source == "horizon"


def test_the_message_keeps_the_nearest_and_never_calls_unknown_clear():
    metres = [30, 30, 0.02, 30, None, 30, None, 4.5] + [30] * 80
    free = FreeRange([float(bearing) for bearing in range(-44, 44)], metres, metres, 30)
    fields = autopilot.obstacle_distances(free)
    assert (
        fields["distances"][:4] == [3001, fields["min_distance"], 65535, 450]
        and fields["distances"][44:] == [65535] * 28
    )
    assert (fields["angle_offset"], fields["increment_f"], fields["max_distance"]) == (-43.5, 2, 3000)


@pytest.mark.parametrize(("hidden", "is_sent"), [(range(2), True), (range(-4, 4), False), (range(30, 44), True)])
def test_ranges_are_withheld_when_the_way_ahead_is_unknown(linked, hidden, is_sent):
    rover, lookout = linked
    result = lookout.push(painted(EYE.mask()))
    rover.heard()
    for bearing in hidden:
        result.free_range.range_m[result.free_range.bearing_deg.index(bearing)] = None
    lookout._autopilot.report(result, time.monotonic())
    assert ("OBSTACLE_DISTANCE" in rover.heard()) == is_sent


def test_a_file_is_not_a_link(tmp_path):
    with pytest.raises(UserError, match="not a MAVLink address"):
        exact_model().lookout(CAMERA, mavlink=str(tmp_path / "flight.tlog"))


def test_a_telemetry_log_is_matched_by_time(tmp_path):
    mav, log = dialect.MAVLink(None, 1, 1), tmp_path / "trip.tlog"
    with log.open("wb") as file:
        for step in range(10):
            message = mav.attitude_encode(0, math.radians(step), math.radians(-step / 2), 0, 0, 0, 0)
            file.write(struct.pack(">Q", 1_700_000_000_000_000 + step * 100_000) + message.pack(mav))
    lookout, frame = exact_model().lookout(CAMERA, telemetry=log, telemetry_start_s=0.2), painted(EYE.mask(**WALL))
    assert lookout.push(frame, 0.25).attitude == (4.5, 2.25, "telemetry")
    assert lookout.push(frame, 5).status == "no_attitude"
    log.write_text("not a log\n" * 100)
    with pytest.raises(UserError, match="no ATTITUDE"):
        exact_model().lookout(CAMERA, telemetry=log)


@needs_real_data
def test_a_real_telemetry_log_is_read():
    telemetry = Telemetry(REAL_DATA / "logs/mavlink/ardusub.tlog", 10)
    assert len(telemetry.samples) == 5245 and max(map(abs, telemetry.at(0))) < 90
