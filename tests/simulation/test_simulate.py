import numpy as np
import pytest
from support import cli

from mmseg_marine.simulation.sonar import sonar_scene


@pytest.mark.parametrize(
    ("kind", "classes"), [("sonar", ["seabed", "wreck"]), ("surface", ["background", "water", "sky"])]
)
def test_a_generated_folder_passes_the_check_and_repeats(tmp_path, kind, classes):
    for name in "ab":
        cli("simulate", kind, "--out", tmp_path / name, "--count", 5, "--size", "64x40")
    first, second = (cli("check", tmp_path / name, "--json").json for name in "ab")
    assert first["classes"] == classes and not first["problems"] and first["splits"] == second["splits"]
    cli("simulate", kind, "--out", tmp_path / "a", status=2)


def test_hulls_are_bright_and_their_shadows_are_not_labelled():
    image, mask = sonar_scene(np.random.default_rng(0), 200, 200)
    assert image[mask == 1].mean() > 1.3 * image[mask == 0].mean()
    assert (image[mask == 0] < 15).sum() > 0.2 * mask.sum()
