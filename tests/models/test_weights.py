import os
import subprocess
import sys

import huggingface_hub
import numpy as np
import pytest
import torch
import torchvision
from mmengine import Config
from mmengine.logging import HistoryBuffer
from mmseg.models import ResNet
from safetensors.torch import save_file

from mmseg_marine import UserError
from mmseg_marine.models.pretrained import load_backbone
from mmseg_marine.models.weights import read_checkpoint


def test_imagenet_weights_give_torchvisions_features(tmp_path):
    reference, backbone = torchvision.models.resnet18().eval(), ResNet(18)
    save_file(reference.state_dict(), tmp_path / "model.safetensors")
    load_backbone(backbone, str(tmp_path / "model.safetensors"))
    backbone.eval()
    x = torch.randn(1, 3, 32, 32)
    torch.testing.assert_close(backbone(x)[-1], torch.nn.Sequential(*list(reference.children())[:-2])(x))
    with pytest.raises(UserError, match="does not fit"):
        load_backbone(ResNet(34), str(tmp_path / "model.safetensors"))


def test_offline_says_how_to_supply_the_file(monkeypatch):
    def offline(*args):
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", offline)
    with pytest.raises(UserError, match="fetch --from FILE"):
        load_backbone(ResNet(18), "hf://timm/not-in-the-cache")


def test_mmengines_own_checkpoints_load(tmp_path):
    torch.save({"log": HistoryBuffer([1.0, 3.0], [1, 1]), "score": np.float64(2)}, tmp_path / "stock.pth")
    assert torch.load(tmp_path / "stock.pth")["log"].mean() == 2


@pytest.mark.parametrize("attack", ["call", "getattr"])
def test_a_checkpoint_cannot_run_code(tmp_path, attack):
    class Payload:
        def __reduce__(self):
            return (os.mkdir, (str(tmp_path / "ran"),)) if attack == "call" else (getattr, (HistoryBuffer, "__init__"))

    torch.save({"state_dict": Payload()}, tmp_path / "bad.pth")
    with pytest.raises(UserError, match="could run code"):
        read_checkpoint(tmp_path / "bad.pth")
    assert not (tmp_path / "ran").exists()


def test_a_config_can_inherit_from_mmsegs(tmp_path):
    (tmp_path / "mine.py").write_text('_base_ = ["mmseg::_base_/models/fcn_r50-d8.py"]')
    assert Config.fromfile(tmp_path / "mine.py").model.decode_head.type == "FCNHead"


def test_the_plugin_replaces_nothing_in_mmsegs_registries():
    program = """
import mmseg_marine, mmseg.registry as r
for registry in (r.MODELS, r.TRANSFORMS, r.DATASETS, r.METRICS, r.HOOKS, r.LOOPS):
    ours = {name for name, part in registry.module_dict.items() if part.__module__.startswith("mmseg_marine")}
    assert ours and not any(registry.root.get(name) for name in ours), registry.name
"""
    subprocess.run([sys.executable, "-c", program], check=True)
