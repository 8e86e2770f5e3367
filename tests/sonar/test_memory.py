"""A long log is kept on the disk, and little of it in memory."""

import tracemalloc
from types import SimpleNamespace

import numpy as np
from sonar_support import PINGS, plain_pings, write_xtf

from mmseg_marine.sonar import search
from mmseg_marine.sonar.gain import Gain
from mmseg_marine.sonar.options import SurveyOptions


def test_fitting_the_gain_takes_no_more_than_its_profiles_again():
    kilometres, rng = 12, np.random.default_rng(0)
    tracemalloc.start()
    gain = Gain(reach=50)
    for side in ("port", "starboard"):
        for start in range(0, 1000 * kilometres, 200):
            distance = start + np.arange(0, 200, 4.0)
            cells = rng.rayleigh(size=(50, 100)).astype(np.float32)
            gain.learn(side, cells, 0.5, altitude=np.full(50, 8.0), reach=np.full(50, 50), distance=distance, setting=0)
    learned = tracemalloc.get_traced_memory()[0]
    gain.fit()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    # A profile is 384 floats, for each side and each 4 m. Fitting on 400 of them takes some 10 MB at any length.
    assert learned < 1.2 * kilometres * 250 * 2 * 384 * 4 and peak < 2 * learned + 10e6


def test_an_opened_log_keeps_less_than_its_table_of_pings(tmp_path):
    item = SimpleNamespace(is_picture=False, path=write_xtf(tmp_path / "line.xtf", plain_pings()))
    tracemalloc.start()
    swath = search.open_swath(item, SurveyOptions(), tmp_path)
    arrays = tracemalloc.take_snapshot().filter_traces([tracemalloc.DomainFilter(True, np.lib.tracemalloc_domain)])
    tracemalloc.stop()
    assert len(swath.pings.number) == PINGS and sum(trace.size for trace in arrays.traces) < 192 * PINGS
