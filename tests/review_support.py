"""A small survey to review, and decisions made without the page."""

import json

import numpy as np
from sonar_support import START, moved, plain_pings, rows_of, write_xtf

from mmseg_marine.sonar.finished import FinishedSurvey
from mmseg_marine.sonar.review.changes import change
from mmseg_marine.sonar.review.decisions import read_decisions
from mmseg_marine.sonar.review.findings import Findings
from mmseg_marine.sonar.review.places import place_of

# The first is the target that sonar_support works out on paper.
TWO_TARGETS = ((100, 150, 23.0, 26.0, 32.5), (220, 250, 35.0, 38.0, 42.0))


def two_targets(path):
    return write_xtf(path, plain_pings(TWO_TARGETS))


def the_same_ground_again(path, targets=TWO_TARGETS):
    """From 2 m further east."""
    pings = plain_pings(targets)
    for number, ping in enumerate(pings):
        ping.SensorXcoordinate, ping.SensorYcoordinate = moved(START, 90, 2 + 0.2 * number)
    return write_xtf(path, pings)


def findings_of(out):
    findings = Findings(FinishedSurvey.read(out))
    return findings, findings.under(read_decisions(out))


def decide(out, near_ping, **values):
    findings, found = findings_of(out)
    nearest = min(found, key=lambda each: abs(each.contact.ping - near_ping))
    change(findings, nearest.key, dict(verdict=None, kind=None, note=""), values)


def box_in_pixels(swath, along_m, starboard_m):
    (first, last), (near, far) = np.divide(along_m, swath.pixel), np.divide(starboard_m, swath.pixel) + swath.half - 0.5
    return np.array([(near, first), (far, first), (far, last), (near, last)])


def draw(out, key, along_m, starboard_m, **values):
    findings, _ = findings_of(out)
    line = findings.survey.lines[0]
    swath = findings.survey.swath_of(line).at(0)
    place = place_of(box_in_pixels(swath, along_m, starboard_m), line, swath)
    change(findings, key, {}, dict(values, drawn=place._asdict()))


def verdicts_in(out):
    """From the CSV, in the order of the pings."""
    return [row["review"] for row in sorted(rows_of(out / "contacts.csv"), key=lambda row: int(row["ping"]))]


def saved_decisions(out):
    return json.loads((out / "review.json").read_text(encoding="utf-8"))["decisions"]
