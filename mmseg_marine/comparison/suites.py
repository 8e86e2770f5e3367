"""The papers' experiments, as named lists of packaged configs."""

from __future__ import annotations

from ..training.catalog import packaged_configs

_BASELINES = ("fcn_r50", "unet", "deeplabv3_r50", "deeplabv3plus_r50")
_LIGHT_BASELINES = ("fcn_r18", "unet_narrow", "deeplabv3_r18", "deeplabv3plus_r18")
_ASSA_PARTS = ("no_gcsa", "no_aspp", "no_fpn", "backbone_only")
_SURFACE_SETS = ("beihai", "usvinland", "mastr1325")
_SONAR_SETS = ("shipwreck", "sdvd")


def _variants(model: str, *changes: str) -> list[str]:
    return [model, *(f"{model}_{change}" for change in changes)]


_EXPERIMENTS = {
    "assa_comparison": (["assa_r50", *_BASELINES], _SURFACE_SETS),
    "assa_ablation": (_variants("assa_r50", *_ASSA_PARTS), _SURFACE_SETS),
    "assa_classes": (_variants("assa_r50", "two_class"), _SURFACE_SETS),
    "bhp_comparison": (["bhp_unet", *_BASELINES], _SONAR_SETS),
    "bhp_ablation": (_variants("bhp_unet", "no_psa", "no_bhd", "no_bhd_no_psa"), _SONAR_SETS),
    # Networks that converge on a CPU.
    "assa_light_comparison": (["assa_r18", *_LIGHT_BASELINES], _SURFACE_SETS),
    "assa_light_ablation": (_variants("assa_mobilenetv3", *_ASSA_PARTS), _SURFACE_SETS),
    "bhp_light": ([*_variants("bhp_unet_narrow", "no_psa", "no_bhd", "no_bhd_no_psa"), "unet_narrow"], _SONAR_SETS),
}


def suites() -> dict[str, list[str]]:
    """An experiment is a suite for each dataset that has all of its configs."""
    known = set(packaged_configs())
    named = {
        f"{experiment}_{dataset}": [f"{model}_{dataset}" for model in models]
        for experiment, (models, datasets) in _EXPERIMENTS.items()
        for dataset in datasets
    }
    return {name: configs for name, configs in named.items() if known.issuperset(configs)}
