from unittest import mock

import pytest
from review_support import decide, two_targets
from sonar_support import surveyed
from support import cli

from mmseg_marine.inference.stored import pack_model, packed_description
from mmseg_marine.training import learning


@pytest.mark.parametrize("fewest_held_out", [3, 1])
def test_a_short_review_gives_a_model_that_keeps_its_calibration(tmp_path, sonar_run, fewest_held_out):
    pack_model(sonar_run, start := tmp_path / "start.safetensors", calibration=[2.0, -6.0])
    surveyed(tmp_path / "out", two_targets(tmp_path / "line.xtf"))
    decide(tmp_path / "out", 1125, verdict="rejected")
    decide(tmp_path / "out", 1235, verdict="rejected")
    small = dict(_GENERATED=2, _VALIDATION=1, _MOST_OF_ONE=3, _HELD_OUT_SHARE=0.5, _FEWEST_HELD_OUT=fewest_held_out)
    with mock.patch.multiple(learning, **small):
        outcome = cli("learn", tmp_path / "out", "--out", tmp_path / "mine.safetensors", "--model", start, "--iters", 2)
    assert packed_description(tmp_path / "mine.safetensors")["calibration"] == [2.0, -6.0]
    assert f"of which {2 if fewest_held_out == 3 else 1} are trained on" in outcome.err
    assert ("too few rejected contacts (2)" if fewest_held_out == 3 else "marked before") in outcome.out


@pytest.fixture(scope="module")
def sonar_run(tmp_path_factory):
    root = tmp_path_factory.mktemp("sonar")
    cli("simulate", "sonar", "--out", root / "data", "--count", 10, "--size", 64)
    cli("train", "bhp_unet_narrow_generated", "--data", root / "data", "--out", root / "run", "--iters", 2)
    return root / "run"
