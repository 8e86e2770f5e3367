"""Where the fixes fail, a contact has no coordinates. It is neither lost nor put in the wrong place."""

import json

import numpy as np
import pytest
from sonar_support import START, TARGET, metres_between, moved, plain_pings, surveyed, write_xtf


def place(ping, east, north=0):
    ping.SensorXcoordinate, ping.SensorYcoordinate = moved(moved(START, 90, east), 0, north)


def lose_fixes(pings):
    for ping in pings:
        ping.SensorXcoordinate = ping.SensorYcoordinate = 0


def survey_of(pings, tmp_path):
    """The contacts, and the square metres that are said to be searched."""
    contacts = surveyed(tmp_path / "out", write_xtf(tmp_path / "line.xtf", pings))
    return contacts, json.loads((tmp_path / "out/coverage.geojson").read_text())["features"][0]["properties"]["area_m2"]


@pytest.mark.parametrize("is_frozen", [False, True])
def test_a_turn_without_fixes_is_not_a_wait(is_frozen, tmp_path):
    """The boat comes back to within 10 m of where its receiver lost the signal 80 s before."""
    pings = plain_pings([(500, 550, 23, 26, 32.5)], count=1050)
    for number, ping in enumerate(pings):
        ping.SensorSpeed, ping.SensorHeading = 3.9, np.interp(number, [560, 700], [90, 270])
        if number >= 920:
            place(ping, 0.2 * (1040 - number), -10)
        elif number >= 120 and is_frozen:
            place(ping, 24)
        elif number >= 120:
            lose_fixes([ping])
    (contact,), _ = survey_of(pings, tmp_path)
    assert contact.latitude is None and contact.length_m == pytest.approx(10, rel=0.1)


@pytest.mark.parametrize(("first_fix", "is_placed"), [(180, True), (302, False)])
def test_fixes_in_whole_metres_that_begin_late(first_fix, is_placed, tmp_path):
    pings = plain_pings(count=500)
    for number, ping in enumerate(pings):
        place(ping, round(0.2 * number + 0.45), number == first_fix)
    lose_fixes(pings[:first_fix])
    (contact,), _ = survey_of(pings, tmp_path)
    assert contact.length_m == pytest.approx(10, rel=0.1)
    assert metres_between(contact, *TARGET) < 1.5 if is_placed else contact.latitude is None


def test_no_track_is_made_up_for_a_boat_that_stops_at_the_end(tmp_path):
    pings = plain_pings((), count=600)
    for ping in pings[300:]:
        place(ping, 60)
    assert survey_of(pings, tmp_path)[1] == pytest.approx(60 * 98, rel=0.03)


def test_a_wreck_just_before_a_pause_is_not_drawn_out(tmp_path):
    pings = plain_pings([(250, 300, 23, 26, 32.5)], count=400)
    for number, ping in enumerate(pings[300:]):
        ping.Minute = 20
        place(ping, 3000 + 0.2 * number)
    (contact,), area = survey_of(pings, tmp_path)
    assert metres_between(contact, *moved(TARGET, 90, 30)) < 0.3 and contact.length_m == pytest.approx(10, abs=0.3)
    assert area == pytest.approx(80 * 98, rel=0.03)


def test_a_compass_that_errs_both_ways_is_named(tmp_path):
    pings = plain_pings(())
    for number, ping in enumerate(pings):
        ping.SensorHeading += 25 if number < 150 else -25
    assert any("25° off the course" in note for note in survey_of(pings, tmp_path)[0].notes)
