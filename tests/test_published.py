"""The published tables and OpenMMLab's index say what `compare` measured."""

import json
import runpy

import pytest
from modelindex import load
from support import REPOSITORY

PUBLISHING = runpy.run_path(str(REPOSITORY / "tools/publish_results.py"))


def test_the_pages_and_metafiles_are_current():
    for path, text in PUBLISHING["published_texts"](PUBLISHING["read_results"]()).items():
        assert path.read_text(encoding="utf-8") == text, f"{path} is stale: run tools/publish_results.py"


def test_the_index_lists_each_measured_model_with_its_config_and_score():
    indexed = {model.name: model for model in load(str(REPOSITORY / "model-index.yml")).models}
    for path in (REPOSITORY / "results").iterdir():
        results = json.loads(path.read_text(encoding="utf-8"))
        for measured in results["models"]:
            model = indexed.pop(measured["source"])
            assert (REPOSITORY / model.config).is_file()
            assert model.results[0].metrics[results["metric"]] == pytest.approx(measured["score"], abs=0.005)
    assert not indexed


def test_each_config_folder_has_a_readme():
    folders = [folder for folder in (REPOSITORY / "configs").iterdir() if not folder.name.startswith("_")]
    assert len(folders) >= 3 and all((folder / "README.md").is_file() for folder in folders)


def test_the_late_gain_is_what_the_last_quarter_adds():
    curve = [(100, dict(a=50, b=70)), (200, dict(a=70, b=80)), (300, dict(a=70, b=70)), (400, dict(a=74, b=80))]
    assert PUBLISHING["late_gain"](dict(history=dict(IoU=curve))) == 2
