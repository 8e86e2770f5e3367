"""What decisions do to a survey, and what they survive."""

import json
import shutil
import zipfile
from pathlib import Path

import cv2
import gpxpy
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from review_support import (
    TWO_TARGETS,
    box_in_pixels,
    decide,
    draw,
    findings_of,
    saved_decisions,
    the_same_ground_again,
    two_targets,
    verdicts_in,
)
from sonar_support import (
    GEOD,
    START,
    TARGET,
    BrightIsWreck,
    metres_between,
    moved,
    plain_pings,
    rows_of,
    surveyed,
    with_model,
    write_xtf,
)
from support import cli

import mmseg_marine
from mmseg_marine import UserError
from mmseg_marine.inference.close_up import CloseUp
from mmseg_marine.sonar.review.changes import ChangedElsewhere, change
from mmseg_marine.sonar.review.lessons import is_marked, labelled_picture, lessons_of
from mmseg_marine.sonar.review.places import outline_of, place_of
from mmseg_marine.sonar.review.tiles import Tile, waterfall_tile
from mmseg_marine.sonar.review.views import View

FIRST, SECOND = 1125, 1235  # Pings.


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    root = tmp_path_factory.mktemp("review")
    surveyed(root / "out", two_targets(root / "line.xtf"))
    return root


@pytest.fixture(scope="module")
def stored(original):
    survey = findings_of(original / "out")[0].survey
    return survey.swath_of(survey.lines[0])


@pytest.fixture
def out(original, tmp_path):
    return shutil.copytree(original / "out", tmp_path / "out")


@pytest.fixture
def judged(out):
    decide(out, FIRST, verdict="accepted", kind="wreck", note="=SUM(A1) <b>bell</b>\x07")
    decide(out, SECOND, verdict="rejected", kind="rock")
    return out


class Blind(BrightIsWreck):
    def tiled_logits(self, image):
        return super().tiled_logits(image * 0)


def test_the_files_follow_the_decisions_and_keep_the_numbers(original, judged):
    contacts = surveyed(judged, original / "line.xtf")
    earlier = rows_of(original / "out/contacts.csv")
    assert [(row["id"], row["ping"]) for row in rows_of(judged / "contacts.csv")] == [
        (r["id"], r["ping"]) for r in earlier
    ]
    assert {row["review"] for row in earlier} == {"unreviewed"} and verdicts_in(judged) == ["accepted", "rejected"]
    assert len(contacts) == len(json.loads((judged / "contacts.geojson").read_text())["features"]) == 2
    (waypoint,) = gpxpy.parse((judged / "contacts.gpx").read_text()).waypoints
    assert waypoint.description.startswith("accepted wreck") and waypoint.comment.startswith("=SUM(A1) <b>")
    kml = zipfile.ZipFile(judged / "survey.kmz").read("doc.kml").decode()
    assert kml.count("<name>Contact ") == 1 and "&amp;lt;b&amp;gt;bell" in kml
    report = (judged / "report.html").read_text()
    assert "accepted 1 and rejected 1" in report and "<b>" not in report
    assert "'=SUM(A1)" in (judged / "contacts.csv").read_text()


@pytest.mark.parametrize("options", [dict(pixel=0.1), dict(layback=60), dict(min_confidence=1)])
def test_decisions_survive_other_options(original, judged, options):
    surveyed(judged, original / "line.xtf", **options)
    assert verdicts_in(judged) == ["accepted", "rejected"]


def test_decisions_survive_a_model_that_marks_nothing(original, judged):
    with with_model(Blind()):
        contacts = mmseg_marine.survey(original / "line.xtf", out=judged, model="water")
    (wreck,) = contacts.standing()
    assert verdicts_in(judged) == ["accepted", "rejected"] and wreck.confidence is None
    assert metres_between(wreck, *TARGET) < 0.5 and wreck.height_m == pytest.approx(2, abs=0.2)


def test_a_wreck_keeps_its_judged_outline_when_a_model_marks_a_part_of_it(original, judged):
    class HalfBlind(BrightIsWreck):
        def tiled_logits(self, image):
            return super().tiled_logits(cv2.erode(image, np.ones((43, 1))))

    with with_model(HalfBlind()):
        (wreck,) = mmseg_marine.survey(original / "line.xtf", out=judged, model="water", min_length=1).standing()
    assert wreck.confidence is not None and wreck.length_m == pytest.approx(10, abs=0.3)


def test_a_verdict_can_be_taken_back_and_given_again_after_a_new_search(original, judged):
    with with_model(Blind()):
        mmseg_marine.survey(original / "line.xtf", out=judged, model="water")
    findings, (found, _) = findings_of(judged)
    values = {name: getattr(found.decision, name) for name in ("verdict", "kind", "note")}
    change(findings, found.key, values, nothing := dict(verdict=None, kind=None, note=""))
    assert [each.is_listed for each in findings_of(judged)[1]] == [True, False]
    change(findings, found.key, nothing, values)
    assert [each.is_listed for each in findings_of(judged)[1]] == [True, True]


def test_decisions_stay_in_a_log_without_positions_that_grows(tmp_path):
    pings = plain_pings(TWO_TARGETS)
    for ping in pings:
        ping.SensorXcoordinate, ping.SensorYcoordinate, ping.SensorSpeed = 0, 0, 4
    surveyed(tmp_path / "out", write_xtf(tmp_path / "line.xtf", pings[:200]))
    decide(tmp_path / "out", FIRST, verdict="accepted")
    surveyed(tmp_path / "out", write_xtf(tmp_path / "line.xtf", pings))
    assert verdicts_in(tmp_path / "out") == ["accepted", "unreviewed"] and len(lessons_of(tmp_path / "out")) == 1


def test_a_rejection_leaves_a_contact_inside_its_outline_alone(out):
    draw(out, "around", along_m=(10, 40), starboard_m=(-30, -15), verdict="rejected")
    assert sorted(found.contact.review for found in findings_of(out)[1]) == ["rejected", "unreviewed", "unreviewed"]


def test_decisions_reach_an_added_line_and_outlast_their_own(judged, tmp_path):
    again = the_same_ground_again(tmp_path / "again.xtf")
    assert [contact.sightings for contact in surveyed(judged, again)] == [2, 2]
    assert verdicts_in(judged) == ["accepted", "rejected"]
    (judged / "lines/line.zip").unlink()
    assert {contact.file for contact in surveyed(judged, again)} == {"again.xtf"}
    assert verdicts_in(judged) == ["accepted", "rejected"]


def test_a_wreck_beside_a_rejected_rock_is_not_rejected_with_it(judged, tmp_path):
    contacts = surveyed(judged, the_same_ground_again(tmp_path / "again.xtf", [(180, 280, 35.0, 39.0, 44.0)]))
    assert [round(contact.length_m) for contact in contacts if contact.review == "unreviewed"] == [20]


def test_a_drawn_contact_is_measured_and_can_be_taken_back(out):
    draw(out, "new", along_m=(10, 22), starboard_m=(20, 24), verdict="accepted")
    findings, found = findings_of(out)
    added = found[-1].contact
    assert (added.id, added.confidence, added.outlined_by) == (3, None, "reviewer")
    assert (added.length_m, added.width_m, added.orientation_deg) == pytest.approx((12, 4, 90), abs=0.3)
    assert metres_between(added, *moved(moved(START, 90, 16), 180, 22)) < 0.2
    draw(out, "newer", along_m=(30, 40), starboard_m=(20, 24), verdict="accepted")
    drawn = saved_decisions(out)[0]["drawn"]
    change(findings, "new", dict(drawn=drawn, verdict="accepted"), dict(drawn=None, verdict=None))
    assert [found.contact.id for found in findings_of(out)[1]] == [1, 2, 4]


def test_a_corrected_outline_replaces_the_models(out):
    first = min(findings_of(out)[1], key=lambda found: found.contact.ping)
    draw(out, first.key, along_m=(15, 35), starboard_m=(-24, -20))
    contacts = {found.contact.id: found.contact for found in findings_of(out)[1]}
    assert len(contacts) == 2 and contacts[first.contact.id].length_m == pytest.approx(20, abs=0.3)


def test_a_doubtful_contact_is_listed_once_it_is_accepted(original, out):
    assert surveyed(out, original / "line.xtf", min_confidence=1) == []
    decide(out, SECOND, verdict="accepted")
    (contact,) = surveyed(out, original / "line.xtf", min_confidence=1)
    assert contact.id == 1 and contact.ping == pytest.approx(SECOND, abs=2)


def test_a_change_does_not_overwrite_what_it_has_not_seen(out):
    findings, (found, _) = findings_of(out)
    change(findings, found.key, dict(verdict=None), dict(verdict="accepted"))
    change(findings, found.key, dict(note=""), dict(note="from another tab"))
    with pytest.raises(ChangedElsewhere):
        change(findings, found.key, dict(verdict=None), dict(verdict="rejected"))
    assert [(each["verdict"], each["note"]) for each in saved_decisions(out)] == [("accepted", "from another tab")]


@pytest.mark.parametrize(
    ("text", "cause"), [('{"format": 1, "decisions": [{"id', "damaged"), ('{"format": 2}', "newer")]
)
def test_a_review_that_cannot_be_read_is_kept(original, out, text, cause):
    (out / "review.json").write_text(text)
    assert cause in cli("review", out, status=2).err
    with pytest.raises(UserError, match=cause):
        surveyed(out, original / "line.xtf")
    assert (out / "review.json").read_text() == text


def test_a_review_of_format_1_opens(original, out):
    shutil.copy(Path(__file__).with_name("review_format1.json"), out / "review.json")
    contacts = surveyed(out, original / "line.xtf")
    assert sorted((c.review, c.kind or "", c.outlined_by, round(c.length_m)) for c in contacts) == [
        ("accepted", "", "reviewer", 12),
        ("accepted", "wreck", "model", 10),
        ("rejected", "rock", "model", 6),
    ]


def test_other_folders_are_told_what_to_run(out, tmp_path):
    (out / "survey.json").unlink()
    assert "survey` again with the same --out" in cli("review", out, status=2).err
    (out / ".mmseg-marine.jsonl").unlink()
    assert "with another --out" in cli("review", out, status=2).err
    assert "holds no survey" in cli("review", tmp_path, status=2).err


def test_a_picture_is_reviewed_in_its_pixels(tmp_path):
    picture = np.full((300, 400), 100, np.uint8)
    picture[100:130, 200:300] = 255
    Image.fromarray(picture).save(tmp_path / "scan.png")
    surveyed(tmp_path / "out", tmp_path / "scan.png")
    findings, (found,) = findings_of(tmp_path / "out")
    change(findings, found.key, {}, dict(verdict="rejected"))
    assert [contact.review for contact in surveyed(tmp_path / "out", tmp_path / "scan.png")] == ["rejected"]
    tile = waterfall_tile(findings.survey.swath_of(findings.survey.lines[0]), Tile(-1, 0, 0, 1), is_raw=False)
    assert (tile[57, 125], tile[20, 20], tile[20, 220]) == (255, 101, 0)


@given(st.floats(1, 58), st.floats(1, 45), st.sampled_from([-1, 1]), st.booleans())
def test_the_cursor_and_the_plan_agree_with_the_geodesic(stored, along, abeam, side, is_raw):
    swath = stored.at(0)
    view, wanted = View(swath, is_raw), moved(moved(START, 90, along), 180, side * abeam)
    point = view.point_at(*wanted, near_row=None)
    across = np.hypot(abeam, 10) if is_raw else abeam
    assert (swath.across(point[0]), point[1] * 0.15) == pytest.approx((side * across, along), abs=0.12)
    facts = view.facts_at(point)
    assert GEOD.inv(facts["longitude"], facts["latitude"], *wanted)[2] < 0.05
    assert facts["ping"] == pytest.approx(1000 + along / 0.2, abs=1)


@given(st.floats(0, 50), st.floats(-45, 40))
def test_a_place_gives_its_outline_back(stored, along, abeam):
    outline = box_in_pixels(stored.at(0), (along, along + 8), (abeam, abeam + 3))
    assert outline_of(place_of(outline, stored.line, stored.at(0)), stored.at(0)) == pytest.approx(outline, abs=0.05)


def test_a_shadow_gives_the_height_in_either_view(stored):
    swath = stored.at(0)
    for is_raw, ranges in ((True, (26, 32.5)), (False, (24, np.sqrt(32.5**2 - 100)))):
        points = box_in_pixels(swath, (25, 25), np.negative(ranges))[:2]
        assert View(swath, is_raw).height(points)["value"] == pytest.approx(2, abs=0.05)


@pytest.mark.parametrize("zoom", [-3, -1, 1])
def test_tiles_show_the_target_in_its_place_at_every_zoom(stored, zoom):
    for is_raw, (bright, dark) in ((True, (24.5, 29.5)), (False, (22.4, 27.5))):
        values = []
        for metres in (-bright, -dark, bright):
            x, y = (int(value * 2**zoom) for value in (stored.at(0).half + metres / 0.15, 25 / 0.15))
            values.append(
                waterfall_tile(stored, Tile(zoom, x // 256, -1 - y // 256, 1), is_raw)[255 - y % 256, x % 256]
            )
        assert values[0] > 200 and values[1] < 30 and 80 < values[2] < 120


def test_lessons_label_only_what_was_judged(out):
    decide(out, FIRST, verdict="accepted")
    (lesson,) = lessons_of(out)
    whole = CloseUp(0, 0, 400)
    picture, mask = labelled_picture(lesson.examples[0], whole, 400, {lesson.name})
    # The two targets, the first one's shadow, and seabed far from both.
    places = (166, 185), (313, 100), (166, 160), (30, 30)
    assert [mask[place] for place in places] == [1, 255, 0, 255] and picture[313, 100] > 215
    decide(out, SECOND, verdict="rejected")
    wreck, rock = sorted(lessons_of(out), key=lambda each: not each.is_wreck)
    assert labelled_picture(rock.examples[0], whole, 400, {rock.name})[1][(166, 313), (185, 100)].tolist() == [255, 0]
    assert is_marked(wreck, BrightIsWreck()) and not is_marked(wreck, Blind())


def test_an_accepted_rock_teaches_nothing(out):
    decide(out, FIRST, verdict="accepted", kind="rock")
    assert "no contact has a verdict" in cli("learn", out, "--out", out / "model.safetensors", status=2).err
