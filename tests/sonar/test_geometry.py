import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Transformer
from sonar_support import TARGET, metres_between, moved, plain_pings, rows_of, surveyed, write_xtf

from mmseg_marine import UserError
from mmseg_marine.simulation.sonar.log import Recorder, truth_table, write_log
from mmseg_marine.simulation.sonar.voyage import Line, sail, sink_wrecks
from mmseg_marine.sonar.bottom import track_bottom
from mmseg_marine.sonar.contacts import axes_of
from mmseg_marine.sonar.geodesy import LocalFrame


def test_a_target_worked_out_on_paper(tmp_path):
    (contact,) = surveyed(tmp_path / "out", write_xtf(tmp_path / "line.xtf", plain_pings()))
    assert metres_between(contact, *TARGET) < 0.15
    assert (contact.length_m, contact.width_m, contact.height_m) == pytest.approx((10, 3.18, 2), abs=0.25)
    assert contact.orientation_deg == pytest.approx(90, abs=1)
    assert (contact.side, contact.time[:20]) == ("port", "2026-05-04T09:00:12.")
    assert contact.ping in (1124, 1125)


def held_fixes(pings):
    for number, ping in enumerate(pings):
        fix = pings[number // 10 * 10]
        ping.SensorXcoordinate, ping.SensorYcoordinate = fix.SensorXcoordinate, fix.SensorYcoordinate


def lost_fixes(pings):
    for ping in pings[:5] + pings[90:170]:
        ping.SensorXcoordinate = ping.SensorYcoordinate = ping.SensorHeading = 0


def wild_fix(pings):
    pings[125].SensorYcoordinate, pings[60].Year = 12.0, 1999


def port_near_to_far(pings):
    for ping in pings:
        ping.data[0] = ping.data[0][::-1].copy()


def a_packet_for_each_side(pings):
    for position, ping in reversed(list(enumerate(pings))):
        starboard = type(ping).from_buffer_copy(bytes(ping))
        starboard.data, starboard.ping_chan_headers = [ping.data.pop()], [ping.ping_chan_headers.pop()]
        pings.insert(position + 1, starboard)


def ship_and_layback(pings):
    for ping in pings:
        ping.SensorXcoordinate, ping.SensorYcoordinate = moved((ping.SensorXcoordinate, ping.SensorYcoordinate), 90, 40)
        ping.Layback = 40


def layback_already_applied(pings):
    for ping in pings:
        ping.ShipXcoordinate, ping.ShipYcoordinate = moved((ping.SensorXcoordinate, ping.SensorYcoordinate), 90, 40)
        ping.Layback = 40


def compass_drops_out(pings):
    for ping in pings[60:200]:
        ping.SensorHeading = 0


def surface_reverberates(pings):
    for ping in pings:
        ping.data = [samples.copy() for samples in ping.data]
        ping.data[0][::-1][30:100] = ping.data[1][30:100] = 80


def weighted_samples(pings):
    for ping in pings[::2]:
        ping.data = [samples * np.uint16(4) for samples in ping.data]
        for header in ping.ping_chan_headers:
            header.Weight = 2


def varying_lengths(pings):
    for number, ping in enumerate(pings):
        kept = 500 - number % 7
        ping.data = [ping.data[0][-kept:].copy(), ping.data[1][:kept].copy()]
        for header in ping.ping_chan_headers:
            header.NumSamples, header.SlantRange = kept, kept / 10


def setting(**fields):
    def change(pings):
        for ping in pings:
            for name, value in fields.items():
                setattr(ping, name, value)

    change.__name__ = "-".join(fields)
    return change


@pytest.mark.parametrize(
    "change",
    [
        *(held_fixes, lost_fixes, wild_fix, port_near_to_far, a_packet_for_each_side, weighted_samples),
        *(ship_and_layback, layback_already_applied, setting(SensorHeading=0), setting(SensorPrimaryAltitude=8.3)),
        *(setting(HSeconds=0), setting(Year=0), varying_lengths, compass_drops_out, surface_reverberates),
    ],
)
def test_logs_as_sonars_write_them_give_the_same_contact(change, tmp_path):
    change(pings := plain_pings())
    (contact,) = surveyed(tmp_path / "out", write_xtf(tmp_path / "line.xtf", pings))
    assert metres_between(contact, *TARGET) < 0.3
    assert (contact.length_m, contact.height_m) == pytest.approx((10, 2), abs=0.3)


def test_layback_and_offsets_can_be_overridden(tmp_path):
    log = write_xtf(tmp_path / "line.xtf", plain_pings(), NavOffsetY=3, NavOffsetX=-1)
    (own,) = surveyed(tmp_path / "own", log)
    assert metres_between(own, *moved(moved(TARGET, 270, 3), 180, 1)) < 0.2
    (given,) = surveyed(tmp_path / "given", log, layback=12, offset=(2, 5))
    assert metres_between(given, *moved(moved(TARGET, 270, 10), 180, 5)) < 0.2


def test_the_antennas_offset_is_not_applied_to_the_fishs_own_positions(tmp_path):
    layback_already_applied(pings := plain_pings())
    (contact,) = surveyed(tmp_path / "out", write_xtf(tmp_path / "line.xtf", pings, NavOffsetY=15))
    assert metres_between(contact, *TARGET) < 0.2


def test_dark_mud_between_bright_banks_is_the_bottom():
    slant = (np.arange(600) + 0.5) * 0.075
    echoes = np.tile(np.select([slant < 5, slant < 32], [0, 100], 700).astype(np.float32), (40, 1))
    assert track_bottom(dict(port=echoes, starboard=echoes), 0.075).altitude == pytest.approx(5, abs=0.1)


def test_a_zone_is_asked_for_and_never_guessed(tmp_path):
    pings, to_utm = plain_pings(), Transformer.from_crs(4326, 32632, always_xy=True).transform
    for ping in pings:
        ping.SensorXcoordinate, ping.SensorYcoordinate = to_utm(ping.SensorXcoordinate, ping.SensorYcoordinate)
    for units in (0, 3):
        with pytest.raises(UserError, match="--crs"):
            surveyed(tmp_path / "none", write_xtf(tmp_path / "line.xtf", pings, NavUnits=units))
    assert not any((tmp_path / "none").iterdir())
    (contact,) = surveyed(tmp_path / "out", tmp_path / "line.xtf", crs="EPSG:32632")
    assert metres_between(contact, *TARGET) < 0.2


def test_without_navigation_contacts_have_no_coordinates(tmp_path):
    setting(SensorXcoordinate=0, SensorYcoordinate=0, SensorSpeed=2 * 3600 / 1852)(pings := plain_pings())
    surveyed(tmp_path / "out", write_xtf(tmp_path / "line.xtf", pings))
    (row,) = rows_of(tmp_path / "out" / "contacts.csv")
    assert (row["latitude"], row["longitude"], row["side"]) == ("", "", "port")
    assert float(row["length_m"]) == pytest.approx(10, abs=0.3)
    assert "<wpt" not in (tmp_path / "out" / "contacts.gpx").read_text()


def test_close_targets_stay_apart_and_their_sightings_merge(tmp_path):
    pings = plain_pings([(100, 130, 23, 25, 28), (136, 166, 23, 25, 28)])
    write_xtf(tmp_path / "logs" / "a.xtf", pings)
    for ping in pings:  # A second pass, whose navigation is 3 m off.
        ping.SensorXcoordinate, ping.SensorYcoordinate = moved((ping.SensorXcoordinate, ping.SensorYcoordinate), 20, 3)
    write_xtf(tmp_path / "logs" / "B.XTF", pings)
    contacts = surveyed(tmp_path / "out", tmp_path / "logs")
    assert [contact.sightings for contact in contacts] == [2, 2]
    assert metres_between(contacts[0], contacts[1].longitude, contacts[1].latitude) > 5


@pytest.mark.parametrize(("boat_at", "lengths"), [(470, [8, 60]), (300, [60])])
def test_a_ship_that_is_cut_is_not_lost_in_a_small_sighting(boat_at, lengths, tmp_path):
    write_xtf(tmp_path / "logs/a.xtf", plain_pings([(130, 430, 44, 50, 50)], count=900))
    other = plain_pings([(boat_at - 20, boat_at + 20, 23, 26, 32.5)], count=550)
    for ping in other:
        ping.SensorXcoordinate, ping.SensorYcoordinate = moved((ping.SensorXcoordinate, ping.SensorYcoordinate), 0, 23)
    write_xtf(tmp_path / "logs/b.xtf", other)
    contacts = surveyed(tmp_path / "out", tmp_path / "logs")
    assert sorted(contact.length_m for contact in contacts) == pytest.approx(lengths, abs=1)


@pytest.mark.parametrize(
    ("line", "recorder"),
    [
        (Line(70, heading=359), Recorder("uint8", 512)),
        (Line(70, heading=200, turn=-50, layback=35, latitude=-41), Recorder("uint32", 512, two_frequencies=True)),
        (Line(70, heading=90, turn=40, longitude=179.999), Recorder("float32", 512, range_change=1.3)),
        (Line(70, heading=140, layback=60, latitude=70, longitude=5), Recorder(samples=512, crs="EPSG:32632")),
    ],
)
def test_simulated_logs_give_their_wrecks_back(line, recorder, tmp_path):
    voyage = sail(line)
    hulls = sink_wrecks(np.random.default_rng(1), line, voyage)
    for hull in hulls:  # Level and loud, for the stand-in model.
        hull.relief = (hull.relief > 0) * hull.relief.max()
        hull.reflectivity = np.full_like(hull.reflectivity, 60)
    write_log(tmp_path / "line.xtf", line, voyage, hulls, recorder, seed=3)
    contacts = surveyed(tmp_path / "out", tmp_path / "line.xtf", crs=recorder.crs)
    assert len(hulls) == 2
    for latitude, longitude, length, _, height, orientation in truth_table(line, hulls).rows:
        contact = min(contacts, key=lambda contact: metres_between(contact, longitude, latitude))
        assert metres_between(contact, longitude, latitude) < 1
        assert contact.length_m == pytest.approx(length, rel=0.1)
        assert contact.height_m == pytest.approx(height, rel=0.2)
        assert abs((contact.orientation_deg - orientation + 90) % 180 - 90) < 6


def test_a_towed_fish_without_a_compass_turns_after_its_ship(tmp_path):
    line = Line(70, turn=45, layback=35)
    voyage = sail(line)
    hulls = sink_wrecks(np.random.default_rng(1), line, voyage)
    for hull in hulls:
        hull.reflectivity = np.full_like(hull.reflectivity, 60)
    write_log(tmp_path / "line.xtf", line, voyage, hulls, Recorder(samples=512), seed=3)
    contacts = surveyed(tmp_path / "out", tmp_path / "line.xtf", heading="course")
    for latitude, longitude, *_ in truth_table(line, hulls).rows:
        assert min(metres_between(contact, longitude, latitude) for contact in contacts) < 1


@given(st.floats(-180, 180), st.floats(-85, 85), st.floats(-5e4, 5e4), st.floats(-5e4, 5e4))
def test_the_local_frame_is_the_azimuthal_equidistant_projection(longitude, latitude, east, north):
    projection = Transformer.from_crs(
        4326, f"+proj=aeqd +lon_0={longitude:.12f} +lat_0={latitude:.12f} +datum=WGS84", always_xy=True
    )
    frame = LocalFrame(longitude, latitude)
    degrees = frame.degrees(np.array([[east, north]]))
    assert projection.transform(degrees[0][0], degrees[1][0]) == pytest.approx((east, north), abs=0.01)
    assert frame.metres(*degrees)[0] == pytest.approx((east, north), abs=0.01)


@given(st.floats(1, 179), st.floats(5, 100), st.floats(0.1, 0.7))
def test_the_axes_of_a_rectangle(bearing, length, slenderness):
    ahead = np.array([np.sin(np.radians(bearing)), np.cos(np.radians(bearing))])
    aside = ahead[::-1] * (1, -1) * slenderness
    corners = np.array([ahead + aside, ahead - aside, -ahead - aside, -ahead + aside]) * length / 2 + (300, -20)
    centre, *found = axes_of(corners)
    assert [*centre, *found] == pytest.approx([300, -20, length, length * slenderness, bearing], abs=0.01)
