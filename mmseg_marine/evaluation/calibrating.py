"""The `calibrate` job: making a sonar model's confidences the chances that its contacts are targets."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..datasets.folder import inspect_folder
from ..datasets.samples import FolderOptions
from ..errors import UserError
from ..inference.run_folder import model_file
from ..inference.seen import seen_by
from ..inference.segmenter import Segmenter
from ..inference.stored import pack_model, require_packable
from ..progress import tell
from ..sonar.confidence import Calibration
from .boxes import BoxEvaluation
from .selection import select_images

_FEWEST_OF_EACH = 5
_BANDS = ((0.0, 0.2), (0.2, 0.5), (0.5, 0.8), (0.8, 0.95), (0.95, 1.0))


class Band(NamedTuple):
    """The contacts whose confidence is above `low` and up to `high`, and how many of them lie on a target."""

    low: float
    high: float
    contacts: int
    on_targets: int


def calibrate(model: str | Path, data: Sequence[Path], out: Path, options: FolderOptions) -> list[Band]:
    """Pack `model` into `out`, calibrated on each folder's validation images, or else on all that it has not seen."""
    require_packable(model, out)
    path, folders = model_file(model), [inspect_folder(root, options) for root in data]
    for folder in folders:
        folder.require_ok(for_training=False, takes_boxes=True)
        if not folder.holds_boxes:
            raise UserError(f"{folder.root} has masks. Calibrate on boxes, and on pictures with nothing in them.")
    segmenter, contacts = Segmenter.load(model), []
    for folder in folders:
        selection = select_images(folder.without_split("test"), None, seen_by(path, folder))
        tell(f"{folder.root}: {len(selection.samples)} images of the split {selection.split}")
        contacts += [c for picture in BoxEvaluation(segmenter, folder, selection).pictures for c in picture.contacts]
    are_targets = [contact.is_on_target for contact in contacts]
    true, false = sum(are_targets), len(contacts) - sum(are_targets)
    if min(true, false) < _FEWEST_OF_EACH:
        raise UserError(
            f"The model makes {true} contacts on targets and {false} elsewhere, and a calibration needs "
            f"{_FEWEST_OF_EACH} of each. Add images, also of rough ground."
        )
    calibration = Calibration.fitted([contact.odds for contact in contacts], are_targets)
    if calibration.slope <= 0:
        raise UserError("The model is no surer of the targets than of its other contacts. Train it further.")
    pack_model(model, out, calibration=list(calibration))
    judged = [(calibration.confidence(contact.odds), contact.is_on_target) for contact in contacts]
    inside = [[is_target for confidence, is_target in judged if low < confidence <= high] for low, high in _BANDS]
    return [Band(low, high, len(members), sum(members)) for (low, high), members in zip(_BANDS, inside)]
