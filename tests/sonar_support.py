"""Logs built by hand, and a stand-in model, so that geometry is tested apart from learning and from the simulator."""

import csv
from contextlib import contextmanager, nullcontext
from unittest import mock

import cv2
import numpy as np
import pyxtf
import rasterio
from pyproj import Geod, Transformer

import mmseg_marine
from mmseg_marine.inference.segmenter import Segmenter
from mmseg_marine.inference.tiling import TilingPolicy

GEOD = Geod(ellps="WGS84")
START = (10.0, 60.0)
PINGS, SAMPLES, RANGE, ALTITUDE = 300, 500, 50.0, 10.0
# Worked out on paper. From 10 m up, a top at a slant of 26 m with a shadow to 32.5 m is 10 × (1 − 26 / 32.5) = 2 m
# high. Its edges are then √(23² − 8²) = 21.56 and √(26² − 8²) = 24.74 m to port, which is north. Pings 100 to 149
# are 10 m long, around 24.9 m from the start.
TARGET = GEOD.fwd(*GEOD.fwd(*START, 90, 24.9)[:2], 0, 23.15)[:2]


class BrightIsWreck:
    classes = ["seabed", "wreck"]
    facts, tiling = {}, TilingPolicy(dict(crop_size=(256, 256), stride=(208, 208)))

    def tiled_logits(self, image):
        bright = cv2.morphologyEx((image[..., 0] > 215).view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3)))
        return np.stack([1 - bright, bright]).astype(np.float32) * 8

    def batched_logits(self, images):
        return [self.tiled_logits(image) for image in images]


@contextmanager
def with_model(model=None, plan=False):
    """Every model that is loaded is this one. Drawing the plan would take longer than all the rest."""
    without_plan = nullcontext() if plan else mock.patch("mmseg_marine.reports.survey.chart", return_value=b"")
    with mock.patch.object(Segmenter, "load", return_value=model or BrightIsWreck()), without_plan:
        yield


def surveyed(out, *files, plan=False, **options):
    with with_model(plan=plan):
        return mmseg_marine.survey(files, out=out, **options)


def rows_of(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


def value_at(path, place):
    with rasterio.open(path) as raster:
        return next(raster.sample([Transformer.from_crs(4326, raster.crs, always_xy=True).transform(*place)]))[0]


def metres_between(contact, longitude, latitude):
    return GEOD.inv(contact.longitude, contact.latitude, float(longitude), float(latitude))[2]


def moved(place, bearing, metres):
    return GEOD.fwd(*place, bearing, metres)[:2]


def plain_pings(targets=((100, 150, 23.0, 26.0, 32.5),), count=PINGS):
    """Eastward at 2 m/s, ten pings a second. A target is on port: its pings, and the slant ranges of its near
    edge, its far edge and its shadow's end."""
    slant = (np.arange(SAMPLES) + 0.5) * RANGE / SAMPLES
    seabed = np.where(slant < ALTITUDE, 20, 1000).astype(np.uint16)
    pings = []
    for number in range(count):
        port = seabed.copy()
        for first, last, near, far, end in targets:
            if first <= number < last:
                port[(slant >= near) & (slant < far)], port[(slant >= far) & (slant < end)] = 6000, 20
        ping = pyxtf.XTFPingHeader()
        ping.Year, ping.Month, ping.Day, ping.Hour, ping.PingNumber = 2026, 5, 4, 9, 1000 + number
        ping.Minute, ping.Second, ping.HSeconds = number // 600, number // 10 % 60, number % 10 * 10
        ping.SensorXcoordinate, ping.SensorYcoordinate = moved(START, 90, 0.2 * number)
        ping.SensorHeading, ping.data = 90, [port[::-1].copy(), seabed]
        ping.ping_chan_headers = [pyxtf.XTFPingChanHeader(), pyxtf.XTFPingChanHeader()]
        for channel, header in enumerate(ping.ping_chan_headers):
            header.ChannelNumber, header.SlantRange, header.NumSamples = channel, RANGE, SAMPLES
        pings.append(ping)
    return pings


def write_xtf(path, pings, channels=({}, {}), **header_fields):
    """`channels` has the fields in which each differs from port, starboard, port and so on."""
    header = pyxtf.XTFFileHeader()
    header.NavUnits, header.NumberOfSonarChannels = 3, len(channels)
    for number, (info, fields) in enumerate(zip(header.ChanInfo, channels)):
        for name, value in (dict(TypeOfChannel=1 + number % 2, BytesPerSample=2) | fields).items():
            setattr(info, name, value)
    for name, value in header_fields.items():
        setattr(header, name, value)
    for ping in pings:
        ping.NumChansToFollow = len(ping.data)
        ping.NumBytesThisRecord = 256 + sum(64 + samples.nbytes for samples in ping.data)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(header.to_bytes() + b"".join(ping.to_bytes() for ping in pings))
    return path
