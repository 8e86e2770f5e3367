"""Logs built by hand, and a stand-in model, so that geometry is tested apart from learning and from the simulator."""

import csv

import cv2
import numpy as np
import pyxtf
from pyproj import Geod

from mmseg_marine.sonar.job import Survey, SurveyOptions, survey_files
from mmseg_marine.sonar.navigation import NavigationOptions

GEOD = Geod(ellps="WGS84")
START = (10.0, 60.0)
PINGS, SAMPLES, RANGE, ALTITUDE = 300, 500, 50.0, 10.0


class BrightIsWreck:
    classes = ["seabed", "wreck"]

    def tiled_logits(self, image):
        bright = cv2.morphologyEx((image[..., 0] > 215).view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3)))
        return np.stack([1 - bright, bright]).astype(np.float32) * 8


def surveyed(out, *files, options=None, **navigation):
    survey = Survey(BrightIsWreck(), out, SurveyOptions(NavigationOptions(**navigation), **(options or {})))
    for name, path in survey_files(files).items():
        survey.add(name, path, 1)
    return survey.finish(), survey


def rows_of(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


def metres_between(contact, longitude, latitude):
    return GEOD.inv(contact.longitude, contact.latitude, float(longitude), float(latitude))[2]


def moved(place, bearing, metres):
    return GEOD.fwd(*place, bearing, metres)[:2]


def plain_pings(targets=((100, 150, 23.0, 26.0, 32.5),)):
    """Eastward at 2 m/s, ten pings a second. A target is on port: its pings, and the slant ranges of its near
    edge, its far edge and its shadow's end."""
    slant = (np.arange(SAMPLES) + 0.5) * RANGE / SAMPLES
    seabed = np.where(slant < ALTITUDE, 20, 1000).astype(np.uint16)
    pings = []
    for number in range(PINGS):
        port = seabed.copy()
        for first, last, near, far, end in targets:
            if first <= number < last:
                port[(slant >= near) & (slant < far)], port[(slant >= far) & (slant < end)] = 6000, 20
        ping = pyxtf.XTFPingHeader()
        ping.Year, ping.Month, ping.Day, ping.Hour, ping.PingNumber = 2026, 5, 4, 9, 1000 + number
        ping.Second, ping.HSeconds = number // 10, number % 10 * 10
        ping.SensorXcoordinate, ping.SensorYcoordinate = moved(START, 90, 0.2 * number)
        ping.SensorHeading, ping.data = 90, [port[::-1].copy(), seabed]
        ping.ping_chan_headers = [pyxtf.XTFPingChanHeader(), pyxtf.XTFPingChanHeader()]
        for channel, header in enumerate(ping.ping_chan_headers):
            header.ChannelNumber, header.SlantRange, header.NumSamples = channel, RANGE, SAMPLES
        pings.append(ping)
    return pings


def write_xtf(path, pings, **header_fields):
    header = pyxtf.XTFFileHeader()
    header.NavUnits, header.NumberOfSonarChannels = 3, 2
    for channel in range(2):
        header.ChanInfo[channel].TypeOfChannel, header.ChanInfo[channel].BytesPerSample = channel + 1, 2
    for name, value in header_fields.items():
        setattr(header, name, value)
    for ping in pings:
        ping.NumChansToFollow = len(ping.data)
        ping.NumBytesThisRecord = 256 + sum(64 + samples.nbytes for samples in ping.data)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(header.to_bytes() + b"".join(ping.to_bytes() for ping in pings))
    return path
