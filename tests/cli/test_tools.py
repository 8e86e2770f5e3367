"""Our launchers and MMSeg's own scripts, as separate processes."""

import json
import os
import re
import socket
import subprocess
import sys
import zipfile
from pathlib import Path
from shutil import copytree, ignore_patterns

import mmseg
import pytest
import torch
from mmengine import Config
from support import REPOSITORY, TINY, cli

from mmseg_marine.ready import ready_models
from mmseg_marine.training.catalog import find_config, packaged_configs

OURS, STOCK = REPOSITORY / "tools", Path(mmseg.__file__).parent / ".mim/tools"


def run(*command, cwd, status=0, **environment):
    program = [] if str(command[0]).endswith(".sh") else [sys.executable]
    environment = {
        **os.environ,
        "PYTHON": sys.executable,
        "OMP_NUM_THREADS": "1",
        "CUDA_VISIBLE_DEVICES": "",
        **environment,
    }
    done = subprocess.run([*program, *map(str, command)], cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == status, done.stdout[-2000:] + done.stderr[-3000:]
    return done.stdout + done.stderr


def miou(output):
    return float(re.findall(r" mIoU: ([\d.]+)", output)[-1])


def test_assa_r50_trains_and_tests_on_beihais_layout(surface_data, tmp_path):
    config, data = REPOSITORY / "configs/assa_resnet/assa_r50_beihai.py", ("--data", surface_data)
    small = ["--cfg-options", "train_dataloader.batch_size=1", "train_dataloader.dataset.pipeline.3.crop_size=(64,64)"]
    small += [f"{loader}_dataloader.dataset.pipeline.1.scale=(64,64)" for loader in ("val", "test")]
    run(OURS / "train.py", config, *data, "--iters", 2, "--pretrained", "none", "--amp", *small, cwd=tmp_path)
    checkpoint = tmp_path / "work_dirs/assa_r50_beihai/iter_2.pth"
    assert 0 < miou(run(OURS / "test.py", config, checkpoint, *data, "--out", "masks", *small, cwd=tmp_path)) <= 100
    assert len(list((tmp_path / "masks").iterdir())) == 4


def test_the_training_script_takes_a_teacher(trained_run, surface_data, tmp_path):
    options = "--data", surface_data, "--iters", 1, "--teacher", trained_run
    assert "loss_distillation" in run(OURS / "train.py", TINY, *options, cwd=tmp_path)


def test_stock_scripts_run_a_saved_config_and_agree_with_evaluate(trained_run, surface_data, tmp_path):
    config = trained_run / "config.py"
    run(STOCK / "train.py", config, "--work-dir", "again", "--cfg-options", "train_cfg.max_iters=2", cwd=tmp_path)
    assert (tmp_path / "again/iter_2.pth").exists()
    expected = cli("evaluate", trained_run / "best.pth", "--data", surface_data, "--json").json["mIoU"]
    assert miou(run(STOCK / "test.py", config, trained_run / "best.pth", cwd=tmp_path)) == pytest.approx(
        expected, abs=0.01
    )


def test_two_cpu_processes_train_and_score_as_one_would(surface_data, tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = str(probe.getsockname()[1])
    options = (
        "--data",
        surface_data,
        "--iters",
        4,
        "--work-dir",
        "run",
        "--cfg-options",
        "train_dataloader.batch_size=2",
    )
    assert "GPU number: 2" in run(OURS / "dist_train.sh", find_config(TINY), 2, *options, cwd=tmp_path, PORT=port)
    alone = cli("evaluate", tmp_path / "run/best.pth", "--data", surface_data, "--split", "val", "--json").json
    assert torch.load(tmp_path / "run/best.pth")["meta"]["score"] == pytest.approx(alone["mIoU"], abs=0.01)


def test_benchmark_needs_few_images_and_a_real_checkpoint(trained_run, surface_data, tmp_path):
    run(
        OURS / "benchmark.py", TINY, trained_run, "--data", surface_data, "--images", 6, "--work-dir", ".", cwd=tmp_path
    )
    assert json.loads(next(tmp_path.glob("fps_*.json")).read_text())["average_fps"] > 0
    message = run(OURS / "benchmark.py", TINY, "typo.pth", "--data", surface_data, cwd=tmp_path, status=2)
    assert "typo.pth" in message and "Traceback" not in message


def test_get_flops(tmp_path):
    assert "Params: 10.95M" in run(OURS / "get_flops.py", "bhp_unet_sdvd", "--shape", 300, cwd=tmp_path)


def test_a_printed_config_is_the_same_config(tmp_path):
    (tmp_path / "mine.py").write_text(cli("config", "bhp_unet_shipwreck").out)
    assert (
        Config.fromfile(tmp_path / "mine.py").to_dict() == Config.fromfile(find_config("bhp_unet_shipwreck")).to_dict()
    )
    assert "Did you mean bhp_unet_sdvd" in cli("config", "bhp_unet_sdv", status=2).err
    assert "  unet_sdvd\n" in cli("list").out


def test_check_does_not_import_torch(surface_data, tmp_path):
    output = run(
        "-X", "importtime", Path(sys.executable).with_name("mmseg-marine"), "check", surface_data, cwd=tmp_path
    )
    assert "Ready to train" in output and not re.search(r"\| +torch$", output, re.MULTILINE)


def test_the_wheel_holds_the_configs_and_the_ready_models(tmp_path):
    for folder in ("mmseg_marine", "configs"):
        copytree(REPOSITORY / folder, tmp_path / folder, ignore=ignore_patterns("__pycache__"))
    for name in ("setup.py", "pyproject.toml", "README.md", "LICENSE"):
        (tmp_path / name).write_bytes((REPOSITORY / name).read_bytes())
    run("-m", "build", "--wheel", "--no-isolation", cwd=tmp_path)
    names = zipfile.ZipFile(next(tmp_path.glob("dist/*.whl"))).namelist()
    assert {*packaged_configs(), *ready_models(), "runtime", "segmentor"} <= {Path(name).stem for name in names}
    assert all(name.startswith("mmseg_marine") for name in names)
