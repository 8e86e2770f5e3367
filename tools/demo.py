"""Trains and tests a small version of each model on generated scenes, and compares one with a stock baseline."""

import argparse
import sys
import tempfile
from pathlib import Path

from mmseg_marine.cli.main import main

DEMOS = {
    "surface": ("assa_r18_generated", ["--size", "160x128"]),
    "sonar": ("bhp_unet_narrow_generated", ["--size", "96x96", "--dense", "--count", "400"]),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("demo"), help="each demo gets a new folder in here")
    parser.add_argument("--iters", default="200")
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix="run-", dir=args.out))
    for kind, (config, scenes) in DEMOS.items():
        data, run = str(folder / kind), str(folder / config)
        print(f"\n== {config}, on generated {kind} scenes ==", flush=True)
        for command in (
            ["simulate", kind, "--out", data, *scenes],
            ["train", config, "--data", data, "--out", run, "--iters", args.iters],
            ["evaluate", run, "--data", data],
        ):
            if status := main(command):
                sys.exit(status)
        print(f"Predictions: {Path(run, 'progress.png')}")
    print("\n== The first model against MMSeg's own UNet ==", flush=True)
    runs = [DEMOS["surface"][0], "unet_narrow_generated"]
    options = ["--data", str(folder / "surface"), "--out", str(folder / "comparison"), "--iters", args.iters]
    sys.exit(main(["compare", *runs, *options]))
