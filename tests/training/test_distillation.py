from types import SimpleNamespace

import pytest
import torch
from mmengine.structures import PixelData
from mmseg.apis import init_model
from mmseg.registry import DATASETS
from mmseg.structures import SegDataSample
from support import TINY

import mmseg_marine
from mmseg_marine.training.catalog import find_config, load_config
from mmseg_marine.training.hooks.distillation import DistillationHook
from mmseg_marine.training.overrides import set_teacher


def taught_student(teacher, **options):
    student = init_model(find_config(TINY), device="cpu")
    dataset = SimpleNamespace(metainfo=dict(classes=["background", "water", "sky"]))
    runner = SimpleNamespace(model=student, train_dataloader=SimpleNamespace(dataset=dataset))
    DistillationHook(str(teacher), **options).before_train(runner)
    return student


def distillation_loss(student, inputs):
    label = PixelData(data=torch.zeros(1, *inputs.shape[2:], dtype=torch.long))
    samples = [SegDataSample(gt_sem_seg=label) for _ in inputs]
    return student(inputs=inputs, data_samples=samples, mode="loss")["loss_distillation"].item()


def test_the_loss_is_the_divergence_from_the_teacher(trained_run):
    student = taught_student(trained_run, weight=0.5, temperature=2)
    teacher = init_model(find_config(TINY), str(trained_run / "best.pth"), device="cpu")
    inputs = torch.randn(2, 3, 64, 96)
    wanted, learned = ((model(inputs) / 2).softmax(dim=1) for model in (teacher, student))
    divergence = (wanted * (wanted / learned).log()).sum(dim=1).mean().item()
    assert distillation_loss(student, inputs) == pytest.approx(0.5 * 2**2 * divergence, rel=0.05)


def test_unlabelled_pictures_get_the_teachers_mask_where_it_is_sure(trained_run, surface_data):
    folder, pipeline = surface_data / "img_dir/val", [dict(type="LoadImage"), dict(type="LoadLabel")]
    options = dict(type="ModelLabelledDataset", data_root=str(folder), teacher=str(trained_run), pipeline=pipeline)
    sample = DATASETS.build(options)[1]
    label, mask = sample["gt_seg_map"], mmseg_marine.load(trained_run).predict(sample["img_path"]).mask
    assert 0 < (label == 255).mean() < 0.5 and (label == mask)[label != 255].mean() > 0.99


def test_a_given_teacher_also_labels_the_unlabelled_pictures():
    cfg = load_config("water_lite_distilled")
    set_teacher(cfg, "runs/large")
    assert cfg.default_hooks.distillation["teacher"] == "runs/large"
    assert cfg.train_dataloader.dataset.datasets[-1]["dataset"]["teacher"] == "runs/large"
