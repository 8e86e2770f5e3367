import os

import numpy as np
import pytest
import torch
from hypothesis import settings
from mmengine.registry import init_default_scope
from support import TINY, cli

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
# The networks here are so small that a second thread only waits.
torch.set_num_threads(1)
os.environ["OMP_NUM_THREADS"] = "1"
# Converting each of them would take longer than running it. test_engines.py tries the other engines.
os.environ["MMSEG_MARINE_ENGINE"] = "torch"


@pytest.fixture(autouse=True)
def seeded():
    np.random.seed(0)
    torch.manual_seed(0)
    init_default_scope("mmseg")


@pytest.fixture(scope="session")
def surface_data(tmp_path_factory):
    root = tmp_path_factory.mktemp("data") / "surface"
    cli("simulate", "surface", "--out", root, "--count", 20, "--size", "96x80")
    return root


@pytest.fixture(scope="session")
def trained_run(tmp_path_factory, surface_data):
    run = tmp_path_factory.mktemp("runs") / "surface"
    cli("train", TINY, "--data", surface_data, "--out", run, "--iters", 80, "--batch-size", 4)
    return run
