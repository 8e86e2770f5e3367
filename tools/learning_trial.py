"""Reviews one generated survey by its truth, learns from it, and counts the contacts of another on the same seabed.

Usage: python tools/learning_trial.py FOLDER
"""

from __future__ import annotations

import csv
import sys
from pathlib import Path

import mmseg_marine
from mmseg_marine.cli.main import main
from mmseg_marine.sonar.finished import FinishedSurvey
from mmseg_marine.sonar.geodesy import WGS84
from mmseg_marine.sonar.results import ACCEPTED, REJECTED, Contact
from mmseg_marine.sonar.review.changes import change
from mmseg_marine.sonar.review.findings import Findings

_ON_TARGET_M = 5


def is_wreck(contact: Contact, log: Path) -> bool:
    targets = csv.DictReader((log / "targets.csv").read_text().splitlines())
    places = ((float(target["longitude"]), float(target["latitude"])) for target in targets)
    return any(WGS84.inv(contact.longitude, contact.latitude, *place)[2] < _ON_TARGET_M for place in places)


def run_trial(folder: Path) -> None:
    first, second, model = folder / "log1", folder / "log2", folder / "learned.safetensors"
    for layout, log in enumerate((first, second), start=1):
        if not log.exists():
            line = ["--minutes=8", "--seed=3", f"--layout={layout}", f"--heading={70 * layout}"]
            main(["simulate", "sonar", "--xtf", "--clutter", *line, f"--out={log}"])
    mmseg_marine.survey(first, out=folder / "reviewed")
    findings = Findings(FinishedSurvey.read(folder / "reviewed"))
    for found in (found for found in findings.under([]) if found.is_listed):
        change(findings, found.key, {}, dict(verdict=ACCEPTED if is_wreck(found.contact, first) else REJECTED))
    main(["learn", str(folder / "reviewed"), f"--out={model}"])
    for name, searching in (("before", "wreck"), ("after", str(model))):
        contacts = mmseg_marine.survey(second, out=folder / name, model=searching)
        wrecks = sum(is_wreck(contact, second) for contact in contacts)
        print(f"The second survey, {name}: {wrecks} wrecks and {len(contacts) - wrecks} false contacts")


if __name__ == "__main__":
    run_trial(Path(sys.argv[1]))
