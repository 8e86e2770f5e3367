import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from mmseg.apis import inference_model, init_model
from mmseg.registry import MODELS
from support import TINY, exif, save, scenes

from mmseg_marine import UserError
from mmseg_marine.bench.networks import build_segmentor, count_operations
from mmseg_marine.models import ASSANeck, DINOv2Pyramid, PSAUNetHead
from mmseg_marine.training.catalog import find_config, load_config, packaged_configs

NARROW = "bhp_unet_narrow_generated"
SMALL_VIT = dict(embed_dims=32, num_layers=4, num_heads=2, feedforward_channels=64)


@pytest.mark.parametrize("name", packaged_configs())
def test_every_config_builds_and_runs(name):
    cfg = load_config(name)
    with torch.device("meta"):
        segmentor = build_segmentor(cfg)
        logits = segmentor(torch.zeros(1, 3, 64, 96))
    dataset = cfg.train_dataloader.dataset
    two = any(word in name for word in ("usvinland", "wreck", "sdvd", "two_class", "bhp"))
    assert logits.shape[1] == (2 if two else 3)
    assert not segmentor.with_auxiliary_head or segmentor.auxiliary_head.num_classes == logits.shape[1]
    parts = [part.get("dataset", part) for part in dataset.get("datasets", [dataset])]
    assert all(part["type"] == "ModelLabelledDataset" or part["split"] == "train" for part in parts)


@pytest.mark.parametrize("data", ["beihai", "usvinland", "mastr1325", "shipwreck", "sdvd"])
def test_baselines_are_stock_and_share_the_data_and_recipe(data):
    ours = load_config(f"{'bhp_unet' if data in ('shipwreck', 'sdvd') else 'assa_r50'}_{data}")
    for network in ("fcn_r50", "unet", "deeplabv3_r50", "deeplabv3plus_r50"):
        baseline = load_config(f"{network}_{data}")
        for key in ("train_dataloader", "test_dataloader", "optim_wrapper", "param_scheduler", "train_cfg"):
            assert baseline[key] == ours[key]
        assert baseline.model.decode_head.loss_decode == ours.model.decode_head.loss_decode
        parts = baseline.model, baseline.model.backbone, baseline.model.decode_head
        assert all(MODELS.get(part.type).__module__.startswith("mmseg.") for part in parts)


def test_assa_r50_is_the_size_that_the_paper_states():
    parameters, operations = count_operations(build_segmentor(load_config("assa_r50_beihai")), 480, 480)
    assert parameters == pytest.approx(35.4e6, rel=0.05)
    assert operations == pytest.approx(71.2e9, rel=0.05)


@pytest.mark.parametrize("name", [TINY, NARROW])
@settings(max_examples=12)
@given(height=st.integers(1, 70), width=st.integers(1, 70), grey=st.booleans())
def test_any_size_in_grey_or_colour(name, height, width, grey):
    model = init_model(find_config(name), device="cpu")
    image = np.zeros((height, width) if grey else (height, width, 3), np.uint8)
    assert inference_model(model, image).pred_sem_seg.data.shape == (1, height, width)
    assert model(torch.zeros(1, 3, height, width)).isfinite().all()


def test_stock_unet_takes_a_size_that_16_does_not_divide():
    model = init_model(find_config("unet_sdvd"), device="cpu")
    assert inference_model(model, np.zeros((23, 37, 3), np.uint8)).pred_sem_seg.data.shape == (1, 23, 37)


def test_inference_model_reads_a_file_upright(tmp_path):
    path = save(tmp_path / "photo.jpg", scenes(1)[0][0], exif=exif(6))
    assert inference_model(init_model(find_config(TINY), device="cpu"), str(path)).pred_sem_seg.data.shape == (
        1,
        64,
        48,
    )


@pytest.mark.parametrize(("name", "width", "level", "size"), [(TINY, 32, 0, 16), (NARROW, 64, 3, 8)])
def test_our_parts_work_under_the_stock_fcn_head(name, width, level, size):
    cfg = load_config(name)
    cfg.model.decode_head = dict(type="FCNHead", in_channels=width, in_index=level, channels=8, num_classes=5)
    assert build_segmentor(cfg)(torch.zeros(2, 3, 64, 64)).shape == (2, 5, size, size)


def test_the_neck_adds_each_level_to_the_finer_ones():
    neck = ASSANeck([4, 4, 4], out_channels=4, use_gcsa=False, use_aspp=False)
    neck.levels = torch.nn.ModuleList([torch.nn.Identity()] * 3)
    levels = neck([torch.full((1, 4, side, side), value) for side, value in ((9, 1.0), (5, 10.0), (3, 100.0))])
    assert [round(level.mean().item()) for level in levels] == [111, 110, 100]


def test_one_output_channel_is_refused():
    with pytest.raises(ValueError, match="inverts the Dice loss"):
        PSAUNetHead([8, 16], 8, num_classes=2, out_channels=1)


def test_init_model_refuses_the_wrong_checkpoint(trained_run):
    init_model(find_config(TINY), str(trained_run / "best.pth"), device="cpu")
    with pytest.raises(UserError, match="does not fit"):
        init_model(find_config(NARROW), str(trained_run / "best.pth"), device="cpu")


def test_merging_the_adapters_changes_no_output():
    backbone = DINOv2Pyramid(SMALL_VIT, out_layers=(0, 1, 2, 3), rank=2, first_adapted=1).eval()
    for name, parameter in backbone.vit.named_parameters():
        assert parameter.requires_grad == ("lora_" in name)
        torch.nn.init.normal_(parameter, std=0.3)
    x = torch.randn(1, 3, 50, 70)
    before = backbone(x)
    assert [level.shape[2:] for level in before] == [(13, 18), (7, 9), (4, 5), (2, 3)]
    backbone.prepare_for_prediction()
    torch.testing.assert_close(backbone(x), before, atol=1e-4, rtol=1e-4)


def test_coarser_tokens_keep_the_levels_sizes():
    backbone = DINOv2Pyramid(SMALL_VIT, out_layers=(0, 1, 2, 3), token_stride=24, detail_levels=2).eval()
    assert [level.shape[2:] for level in backbone(torch.randn(1, 3, 50, 70))] == [(13, 18), (7, 9), (4, 5), (2, 3)]
