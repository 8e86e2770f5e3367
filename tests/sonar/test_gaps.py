"""What the sonar did not see is no data: it is shown, reported, and never a contact."""

import json

import cv2
import numpy as np
import pytest
import shapely
from sonar_support import (
    START,
    TARGET,
    BrightIsWreck,
    metres_between,
    moved,
    plain_pings,
    surveyed,
    value_at,
    with_model,
    write_xtf,
)
from support import cli

import mmseg_marine


def missing(pings):
    del pings[200:240]


def silent(pings):
    for ping in pings[200:240]:
        ping.data = [np.zeros_like(samples) for samples in ping.data]


def bottomless(pings):
    rng = np.random.default_rng(0)
    for ping in pings[200:240]:
        ping.data = [rng.integers(2500, 3500, len(samples), np.uint16) for samples in ping.data]


@pytest.mark.parametrize(
    ("change", "cause"), [(missing, "missing pings"), (silent, "no echo"), (bottomless, "no bottom")]
)
def test_a_gap_is_no_data_and_is_reported(change, cause, tmp_path):
    change(pings := plain_pings())
    contacts = surveyed(tmp_path / "out", write_xtf(tmp_path / "line.xtf", pings))
    assert len(contacts) == 1 and metres_between(contacts[0], *TARGET) < 0.3
    (gap,) = contacts.gaps
    assert (gap.file, gap.cause, gap.side) == ("line.xtf", cause, "both")
    assert gap.length_m == pytest.approx(8, abs=1.2)
    inside, beside = (moved(moved(START, 90, metres), 0, 20) for metres in (44, 54))
    assert [value_at(tmp_path / "out/masks/line.tif", place) for place in (inside, beside)] == [255, 0]
    assert [value_at(tmp_path / "out/imagery/line.tif", place) > 0 for place in (inside, beside)] == [False, True]
    features = json.loads((tmp_path / "out/coverage.geojson").read_text())["features"]
    areas = {feature["properties"]["kind"]: shapely.geometry.shape(feature["geometry"]) for feature in features}
    assert shapely.contains_xy(areas["gap"], *inside) and not shapely.contains_xy(areas["searched"], *inside)
    # 60 m less the gap, by twice √(50² − 10²).
    assert features[0]["properties"]["area_m2"] == pytest.approx(52 * 98, rel=0.04)
    assert cause in (tmp_path / "out/report.html").read_text(encoding="utf-8")


def test_water_that_is_mostly_deeper_than_the_range_is_not_searched(tmp_path):
    pings, rng = plain_pings([(60, 90, 23, 26, 32.5)], count=1800), np.random.default_rng(0)
    for ping in pings[160:]:
        ping.data = [rng.rayleigh(20, len(samples)).astype(np.uint16) for samples in ping.data]
    contacts = surveyed(tmp_path / "out", write_xtf(tmp_path / "line.xtf", pings))
    assert [contact.height_m for contact in contacts] == pytest.approx([2], abs=0.3)
    assert sum(gap.length_m for gap in contacts.gaps if gap.cause == "no bottom") == pytest.approx(328, abs=3)


def test_the_ground_that_delayed_samples_skip_is_not_searched(tmp_path):
    pings, rng = plain_pings(()), np.random.default_rng(0)
    for ping in pings:
        ping.SensorPrimaryAltitude, ping.data = 10, list(rng.integers(800, 1200, (2, 300), np.uint16))
        for header in ping.ping_chan_headers:
            header.NumSamples, header.TimeDelay = 300, 2 * 20 / 1500
    surveyed(tmp_path / "out", write_xtf(tmp_path / "line.xtf", pings))
    searched = json.loads((tmp_path / "out/coverage.geojson").read_text())["features"][0]["properties"]
    # On each side, from √(20² − 10²) to √(50² − 10²).
    assert searched["area_m2"] == pytest.approx(60 * 2 * (49 - 17.3), rel=0.03)


def test_a_wreck_with_a_gap_in_it_is_one_contact_that_is_cut(tmp_path):
    pings = plain_pings([(80, 170, 23, 26, 32.5)])
    del pings[110:140]
    with with_model():
        said = cli("survey", write_xtf(tmp_path / "line.xtf", pings), "--out", tmp_path / "out").out
    assert "Contacts: 1," in said and "Not searched: 6 m" in said.replace("5.9 m", "6 m").replace("6.1 m", "6 m")
    (contact,) = surveyed(tmp_path / "out", tmp_path / "line.xtf")
    assert contact.is_cut and contact.length_m == pytest.approx(18, abs=0.4)


def test_another_line_fills_a_gap(tmp_path):
    missing(pings := plain_pings())
    surveyed(tmp_path / "out", write_xtf(tmp_path / "a.xtf", pings), write_xtf(tmp_path / "b.xtf", plain_pings()))
    features = json.loads((tmp_path / "out/coverage.geojson").read_text())["features"]
    assert sum(f["properties"]["area_m2"] for f in features if f["properties"]["kind"] == "gap") < 10


def test_a_boat_that_waits_adds_no_seabed(tmp_path):
    pings = plain_pings()
    waiting = [ping for _ in range(3) for ping in plain_pings([(0, 300, 30, 33, 40)])[:100]]
    for ping in waiting:
        ping.SensorXcoordinate, ping.SensorYcoordinate = pings[219].SensorXcoordinate, pings[219].SensorYcoordinate
    pings[220:220] = waiting
    for number, ping in enumerate(pings):
        ping.PingNumber, ping.Second, ping.HSeconds = number, number // 10, number % 10 * 10
    contacts = surveyed(tmp_path / "out", write_xtf(tmp_path / "line.xtf", pings))
    assert len(contacts) == 1 and metres_between(contacts[0], *TARGET) < 0.3


def test_a_boat_that_planes_leaves_a_gap(tmp_path):
    """Two pings a second, and from ping 200 to 240 at 8 m/s in place of 0.4."""
    pings = plain_pings()
    for number, ping in enumerate(pings):
        ping.Minute, ping.Second, ping.HSeconds = number // 120, number // 2 % 60, number % 2 * 50
        metres = 0.2 * number + 3.8 * np.clip(number - 200, 0, 40)
        ping.SensorXcoordinate, ping.SensorYcoordinate = moved(START, 90, metres)
    contacts = surveyed(tmp_path / "out", write_xtf(tmp_path / "line.xtf", pings))
    assert len(contacts) == 1 and metres_between(contacts[0], *TARGET) < 0.3
    (gap,) = contacts.gaps
    assert gap.cause == "too fast" and gap.length_m == pytest.approx(160, rel=0.1)


def test_a_range_that_changes_by_itself_leaves_no_mark(tmp_path):
    pings = plain_pings()
    for number, ping in enumerate(pings):
        kept = (500, 350, 420)[number // 45 % 3]
        stretched = np.arange(500) * kept // 500
        ping.data = [ping.data[0][::-1][stretched][::-1].copy(), ping.data[1][stretched]]
        for header in ping.ping_chan_headers:
            header.SlantRange = kept / 10
    contacts = surveyed(tmp_path / "out", write_xtf(tmp_path / "line.xtf", pings))
    assert len(contacts) == 1 and metres_between(contacts[0], *TARGET) < 0.3 and not contacts.gaps
    beyond_and_within = (moved(moved(START, 90, 13), 180, metres) for metres in (38, 30))
    shown = [int(value_at(tmp_path / "out/mosaic.tif", place)) for place in beyond_and_within]
    assert shown == pytest.approx([0, 100], abs=3)


def test_two_passes_in_one_recording_give_one_contact(tmp_path):
    """The recording pauses while the boat turns. It comes back with the target to port again."""
    back = plain_pings([(150, 200, 23, 26, 32.5)])
    for number, ping in enumerate(back):
        ping.SensorXcoordinate, ping.SensorYcoordinate = moved(moved(START, 0, 46.3), 90, 0.2 * (299 - number))
        ping.PingNumber, ping.Minute, ping.SensorHeading = 1300 + number, 3, 270
    (contact,) = surveyed(tmp_path / "out", write_xtf(tmp_path / "line.xtf", plain_pings() + back))
    assert contact.sightings == 2 and metres_between(contact, *TARGET) < 0.4
    assert value_at(tmp_path / "out/mosaic.tif", TARGET) > 215


class AlsoMarksBlackEdges(BrightIsWreck):
    """As real models do, it takes the seabed beside a wide black area for something that casts a shadow."""

    def tiled_logits(self, image):
        black = cv2.morphologyEx((image[..., 0] == 0).view(np.uint8), cv2.MORPH_OPEN, np.ones((9, 9)))
        logits = super().tiled_logits(image)
        logits[1][cv2.dilate(black, np.ones((15, 15))) > 0] = 16
        return logits


def test_a_surveys_own_imagery_gives_the_same_contacts(tmp_path):
    missing(pings := plain_pings())
    for ping in pings:
        ping.SensorXcoordinate, ping.SensorYcoordinate = moved(START, 50, 0.2 * (ping.PingNumber - 1000))
        ping.SensorHeading = 50
    with with_model(AlsoMarksBlackEdges()):
        (first,) = mmseg_marine.survey(write_xtf(tmp_path / "line.xtf", pings), out=tmp_path / "first")
        (again,) = mmseg_marine.survey((tmp_path / "first/imagery").glob("*.tif"), out=tmp_path / "again")
    assert metres_between(again, first.longitude, first.latitude) < 1
    assert again.length_m == pytest.approx(first.length_m, abs=0.6)


def test_a_turning_line_covers_one_area_without_cracks(tmp_path):
    pings = plain_pings(())
    for number, ping in enumerate(pings):
        ping.SensorHeading = 90 + number / 30
    surveyed(tmp_path / "out", write_xtf(tmp_path / "line.xtf", pings))
    (area,) = json.loads((tmp_path / "out/coverage.geojson").read_text())["features"]
    shape = shapely.geometry.shape(area["geometry"])
    assert shape.geom_type == "Polygon" and shape.length < 1.02 * shape.convex_hull.length
