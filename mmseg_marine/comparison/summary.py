"""A comparison's results as plain data: the content of results.json, and of every table and picture."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from ..datasets.folder import DataFolder
from ..datasets.layouts.recordings import independent_groups
from ..imaging.roles import Roles
from ..metrics.boat import boat_scores
from ..metrics.pixels import mean, mean_iou, pixel_scores
from ..training.backbone_weights import named_weights
from ..training.typed import ABSENT, value_at
from .measuring import Exam
from .plan import Entry
from .statistics import FEWEST_GROUPS, WATER_METRIC, choose_metric, resampled_scores

# ASSA-ResNet's Table 1. USVInland is the only public dataset of the two papers.
_PAPER_MIOU = dict(
    fcn_r50_usvinland=97.54, unet_usvinland=98.27, deeplabv3_r50_usvinland=98.18, assa_r50_usvinland=98.39
)
_USVINLAND_TEST = ("1280_640_undistorted", 182)

Measured = tuple[Entry, list[dict[str, Any]]]


def summarise(measured: Sequence[Measured], data: DataFolder, others: Sequence[Exam]) -> dict[str, Any]:
    metric = choose_metric([runs[0]["test"]["classes"] for _, runs in measured])
    tested = {name for run in measured[0][1] for name in run["test"]["confusions"]}
    names = [sample.name for sample in data.samples if sample.name in tested]
    is_usvinland = len(names) == _USVINLAND_TEST[1] and all(_USVINLAND_TEST[0] in name for name in names)
    models, overlaps = [], []
    for entry, runs in measured:
        confusions, classes = _repeats(entry, runs, names), runs[0]["test"]["classes"]
        overlaps.append(metric.overlaps(confusions, classes))
        scores = mean_iou(overlaps[-1].sum(axis=1))
        models.append(
            dict(
                name=entry.label,
                source=entry.name,
                grid=entry.chosen or None,
                score=float(scores.mean()),
                score_of_each_repeat=scores.tolist(),
                paper_mIoU=_PAPER_MIOU.get(entry.name) if is_usvinland else None,
                **_averaged([pixel_scores(repeat.sum(axis=0), classes) for repeat in confusions]),
                boat=_boat_scores(runs),
                **_starting_point(entry),
                sonar=_target_counts(runs, len(confusions)),
                **runs[0]["speed"],
                **_training_cost(runs),
                robustness={
                    condition: {level: metric.of(confusion, classes) for level, confusion in levels.items()}
                    for condition, levels in runs[0]["robustness"].items()
                },
                other_data=[_other_score(other, [run["others"][n] for run in runs]) for n, other in enumerate(others)],
                history={key: runs[0]["history"].get(key, []) for key in ("loss", "IoU")},
            )
        )
    groups, unit = independent_groups(names, FEWEST_GROUPS)
    resampled = resampled_scores(overlaps, groups)
    differences = [
        _difference(models[a], models[b], resampled[b] - resampled[a], max(groups) + 1)
        for a, b in combinations(range(len(models)), 2)
    ]
    return dict(
        data=data.root.name,
        metric=metric.name,
        test_images=len(names),
        resampled=f"{max(groups) + 1} {unit}",
        models=models,
        differences=differences,
    )


def _repeats(entry: Entry, runs: Sequence[dict[str, Any]], names: Sequence[str]) -> np.ndarray:
    """(repeats, images, C, C + 1). Folds that each test a part of the images make one repeat together."""
    repeats: dict[Any, dict] = defaultdict(dict)
    for run, taken in zip(entry.runs, runs, strict=True):
        confusions = taken["test"]["confusions"]
        repeats[run.replicate if len(confusions) == len(names) else run.replicate.seed].update(confusions)
    return np.array([[repeat[name] for name in names] for repeat in repeats.values()])


def _averaged(scores: Sequence[Any]) -> Any:
    if isinstance(scores[0], dict):
        return {key: _averaged([each[key] for each in scores]) for key in scores[0]}
    return mean(scores)


def _boat_scores(runs: Sequence[dict[str, Any]]) -> dict[str, float | None] | None:
    """From the counts of all runs together."""
    if "boat" not in runs[0]["test"]["scores"]:
        return None
    scores = boat_scores(sum((Counter(run["test"]["boat_counts"]) for run in runs), Counter()), None)
    return {key: scores[key] for key in ("obstacle_F1", "waterline_error_px")}


def _starting_point(entry: Entry) -> dict[str, Any]:
    """What sets models apart beside their networks. It is not known of one that was trained before."""
    if (cfg := entry.runs[0].cfg) is None:
        return dict(backbone_weights=None, learning_rate=None, backbone_learning_rate=None)
    rate = value_at(cfg, "optim_wrapper.optimizer.lr")
    share = value_at(cfg, "optim_wrapper.paramwise_cfg.custom_keys.backbone.lr_mult")
    if share is ABSENT:
        is_pretrained = "model.backbone.init_cfg" in named_weights(cfg)
        share = cfg.optim_wrapper.get("pretrained_lr_mult", 1) if is_pretrained else 1
    # A report is passed on, so it names a file without its folder.
    weights = [source if "://" in source else Path(source).name for source in named_weights(cfg).values()]
    return dict(
        backbone_weights=", ".join(weights) or "random",
        learning_rate=None if rate is ABSENT else rate,
        backbone_learning_rate=None if rate is ABSENT else rate * share,
    )


def _target_counts(runs: Sequence[dict[str, Any]], repeats: int) -> dict[str, float] | None:
    counts = [run["test"]["scores"].get("sonar") for run in runs]
    keys = ("found", "missed", "false", "merged")
    return {key: sum(each[f"targets_{key}"] for each in counts) / repeats for key in keys} if all(counts) else None


def _training_cost(runs: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """The steps alone, at their median time, so that neither validation nor a pause counts."""
    costs = [cost for run in runs if (cost := run["history"].get("cost"))]
    minutes = [cost[-1][0] * float(np.median([point["step_seconds"] for _, point in cost])) / 60 for cost in costs]
    points = [point for cost in costs for _, point in cost]
    return dict(
        training_minutes=mean(minutes),
        training_peak_mb=max((point["peak_mb"] for point in points if point["peak_mb"] is not None), default=None),
        trained_on=list(dict.fromkeys(point.get("hardware", "a machine that was not recorded") for point in points)),
    )


def _other_score(other: Exam, runs: Sequence[dict[str, Any]]) -> dict[str, Any]:
    classes = runs[0]["classes"]
    metric = WATER_METRIC if Roles(classes).has_water else choose_metric([classes])
    score = mean([metric.of(run["confusion"], classes) for run in runs])
    return dict(data=other.data.root.name, split=other.selection.split, metric=metric.name, score=score)


def _difference(first: dict[str, Any], second: dict[str, Any], resampled: np.ndarray, groups: int) -> dict[str, Any]:
    low, high = np.percentile(resampled, [2.5, 97.5]).tolist()
    better = None if low <= 0 <= high or groups < FEWEST_GROUPS else (second if low > 0 else first)["name"]
    if better:
        verdict = f"{better} is better than {(first if low > 0 else second)['name']}"
    else:
        verdict = f"{first['name']} and {second['name']} cannot be told apart"
        if groups < FEWEST_GROUPS:
            verdict += " on so few images"
    gap = dict(difference=second["score"] - first["score"], low=low, high=high)
    return dict(model=second["name"], against=first["name"], **gap, better=better, verdict=verdict)
