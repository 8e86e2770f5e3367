"""Rewrites the tables, plots and metafiles that come from results/*.json, each a results.json of `compare`.

In a Markdown page, it fills the space between `<!-- NAME -->` and `<!-- end -->` from results/NAME.json.
"""

from __future__ import annotations

import argparse
import json
import re
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from mmseg_marine.files import read_text, write_text
from mmseg_marine.reports.comparison import comparison_tables
from mmseg_marine.reports.figures import figure_at
from mmseg_marine.reports.tables import Table

Results = dict[str, Any]

ROOT = Path(__file__).parents[1]
DATASETS = dict(usvinland="USVInland", outlined="Real wrecks, model-labelled masks", dasha="Dasha", garda="Garda")
# The comparison that each paper's plot and its row in the README are from.
HEADLINES = {"assa_baselines": "ASSA-ResNet", "bhp_wrecks": "BHP-UNet"}
_BLOCK = re.compile(r"(<!-- (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
_SCORES = ("mIoU", "target IoU", "SD of repeats", "difference (95% interval)", "mPA", "paper's mIoU")


def store(name: str, comparison: Path) -> None:
    """Without the loss curves, which are most of the file."""
    results = json.loads(read_text(comparison / "results.json"))
    for model in results["models"]:
        del model["history"]["loss"]
    write_text(ROOT / "results" / f"{name}.json", json.dumps(results, indent=1) + "\n")


def read_results() -> dict[str, Results]:
    return {path.stem: json.loads(read_text(path)) for path in sorted(ROOT.glob("results/*.json"))}


def published_texts(experiments: dict[str, Results]) -> dict[Path, str]:
    """What each page and metafile should hold."""
    blocks = {name: _tables(results) for name, results in experiments.items()}
    blocks["headlines"] = _headlines(experiments)
    pages = [ROOT / "README.md", *ROOT.glob("configs/*/README.md")]
    texts = {page: _BLOCK.sub(lambda found: found[1] + blocks[found[2]] + found[3], read_text(page)) for page in pages}
    return {**texts, **{path: _metafile(path, experiments) for path in ROOT.glob("configs/*/metafile.yaml")}}


def validation_curve(model: Results) -> tuple[np.ndarray, np.ndarray]:
    """The iterations, and the mIoU at each."""
    steps, classes = zip(*model["history"]["IoU"])
    return np.array(steps), np.array([np.mean(list(each.values())) for each in classes])


def late_gain(model: Results) -> float:
    """How much the last quarter of the schedule added to the best validation mIoU."""
    steps, scores = validation_curve(model)
    return float(scores.max() - scores[steps <= 0.75 * steps[-1]].max())


def _tables(results: Results) -> str:
    compared = {name: _by_row(table) for name, table in comparison_tables(results).items()}
    scores, rest = [], []
    for row, model in enumerate(results["models"]):
        name = {"model": model["name"]}
        own = {key: value for key, value in compared["scores"][row].items() if key in _SCORES}
        scores.append({**name, **own, **{DATASETS[other["data"]]: other["score"] for other in model["other_data"]}})
        costs = {key: compared["costs"][row][key] for key in ("M parameters", "GMAC")}
        training = {"validation mIoU": float(validation_curve(model)[1].max()), "late gain": late_gain(model)}
        rest.append({**name, **costs, **training, **_on_sonar(model)})
    return "\n".join(Table(list(rows[0]), [list(row.values()) for row in rows]).markdown() for rows in (scores, rest))


def _by_row(table: Table) -> list[dict[str, object]]:
    return [dict(zip(table.heading, row)) for row in table.rows]


def _on_sonar(model: Results) -> dict[str, object]:
    if not model["sonar"]:
        return {}
    (noise,) = model["robustness"].values()
    return {"wreck Dice": model["classes"]["wreck"]["Dice"], "clean": noise["0"], "σ = 60": noise["60"]}


def _headlines(experiments: dict[str, Results]) -> str:
    rows = []
    for name, paper in HEADLINES.items():
        results = experiments[name]
        ours = results["models"][0]
        stock = [model for model in results["models"] if _config_of(model).parent.name == "baselines"]
        for (data, metric), score in _scores(results, ours).items():
            spread = sorted(_scores(results, model)[data, metric] for model in stock)
            ends = dict.fromkeys(f"{end:.2f}" for end in (spread[0], spread[-1]))
            rows.append([f"{paper}, as {ours['name']}", data, metric, score, " to ".join(ends)])
    return Table(["Network", "Scored on", "Measure", "Score", "Stock networks"], rows).markdown()


def _scores(results: Results, model: Results) -> dict[tuple[str, str], float]:
    """By dataset and metric."""
    others = {(DATASETS[other["data"]], other["metric"]): other["score"] for other in model["other_data"]}
    return {(DATASETS[results["data"]], results["metric"]): model["score"], **others}


def _config_of(model: Results) -> Path:
    return next(ROOT.glob(f"configs/**/{model['source']}.py"))


def _metafile(path: Path, experiments: dict[str, Results]) -> str:
    """Its collection is kept, and its models are listed anew."""
    (collection,) = yaml.safe_load(read_text(path))["Collections"]
    models = [
        {
            "Name": model["source"],
            "In Collection": collection["Name"],
            "Config": _config_of(model).relative_to(ROOT).as_posix(),
            "Metadata": {
                "Training Data": DATASETS[results["data"]],
                "Schedule": results["recipe"],
                "Working Size": "{}x{}".format(*model["working_size"]),
                "Parameters": model["parameters"],
                "Training Resources": ", ".join(model["trained_on"]),
            },
            "Results": [
                {"Task": "Semantic Segmentation", "Dataset": data, "Metrics": {metric: round(score, 2)}}
                for (data, metric), score in _scores(results, model).items()
            ],
        }
        for results in experiments.values()
        for model in results["models"]
        if path.parent in _config_of(model).parents
    ]
    return yaml.safe_dump(dict(Collections=[collection], Models=models), sort_keys=False, allow_unicode=True, width=120)


def plot(results: Results, path: Path) -> None:
    """Validation during training, beside the scores on other water or under noise."""
    with figure_at(path, 9, 3.6) as figure:
        training, testing = figure.subplots(1, 2)
        for number, model in enumerate(results["models"]):
            style = dict(color=f"C{number}", marker="osD^v"[number], ms=4, lw=1.2)
            training.plot(*validation_curve(model), label=model["name"], **style)
            if model["sonar"]:
                ((condition, levels),) = model["robustness"].items()
                testing.plot(list(map(int, levels)), list(levels.values()), **style)
                testing.set(xlabel=condition)
            else:
                datasets, scores = zip(*((data, score) for (data, _), score in _scores(results, model).items()))
                testing.plot(np.arange(len(scores)) + (number - 2) / 12, scores, **dict(style, ms=6, lw=0))
                testing.set_xticks(range(len(datasets)), datasets)
        training.set(xlabel="iteration", ylabel="validation mIoU, %")
        testing.set(ylabel=f"{results['metric']}, %")
        for axes in (training, testing):
            axes.grid(alpha=0.25)
        figure.legend(loc="outside lower center", ncols=3, frameon=False)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", nargs=2, metavar=("NAME", "FOLDER"), help="first take the results of a comparison")
    if given := parser.parse_args().store:
        store(given[0], Path(given[1]))
    stored = read_results()
    for file, text in published_texts(stored).items():
        write_text(file, text)
    for headline in HEADLINES:
        plot(stored[headline], ROOT / "docs" / "images" / f"{headline}.png")
