"""A survey: from files to a folder with contacts, maps and a report."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path

from ..errors import UserError, abridge
from ..outputs import Outputs
from ..progress import reporting, tell
from ..reports.survey import REPORT
from .contact_files import CONTACT_FILES, WATER_COLUMN
from .coverage import COVERAGE
from .disk import writing_to
from .finished import SUMMARY, FinishedSurvey, Summary, is_of_first_version
from .folder import SurveyFolder
from .geodesy import parse_crs
from .handover import Handover, turn_at
from .inputs import find_inputs
from .kmz import KMZ
from .mosaics import MOSAIC
from .options import DEFAULT_MODEL, SurveyOptions
from .results import Contacts, IncompleteSurvey
from .review.decisions import read_decisions


def survey(
    files: str | Path | Iterable[str | Path],
    *,
    out: str | Path,
    model: str | Path = DEFAULT_MODEL,
    dataset: bool = False,
    frequency: str = SurveyOptions.frequency,
    pixel: float = SurveyOptions.pixel,
    crs: str | None = None,
    layback: float | None = None,
    offset: tuple[float, float] | None = None,
    heading: str = SurveyOptions.heading,
    min_length: float = SurveyOptions.min_length,
    min_confidence: float = SurveyOptions.min_confidence,
    merge_within: float = SurveyOptions.merge_within,
    device: str | None = None,
    engine: str | None = None,
    verbose: bool = False,
) -> Contacts:
    """Find wrecks in side-scan logs, mosaics or pictures, and write contacts, maps and a report.

    Args:
        files: Files, folders or patterns such as `logs/*.xtf`.
        out: The survey's folder. One that holds a survey is added to, and what it has searched is not searched again.
        model: `wreck`, a run folder or a model file.
        dataset: Also write tiles and masks, to correct and train on.
        frequency: `high` or `low`, for a log with two.
        pixel: The size in metres of the pixels that are searched.
        crs: The coordinate system of a log with projected positions, such as `EPSG:32619`.
        layback: Metres over ground from the tow point to the fish, in place of the log's.
        offset: Metres from the antenna to the tow point, forward and to starboard, in place of the log's.
        heading: `sensor`, or `course` to ignore the compass.
        min_length: Shorter regions are dropped, in metres.
        min_confidence: And so are more doubtful ones.
        merge_within: Sightings from different passes within so many metres are one contact.
        device: As for `load`.
        engine: As for `load`.
        verbose: Print notes and progress to standard error.

    Returns:
        A list of contacts, best first, with the columns of contacts.csv as attributes. Its `gaps` are the stretches
        that were not searched, its `water_column` lists large things in the water under the track, and its `notes`
        say what was assumed or skipped. If the survey was reviewed, each contact's `review` has the verdict.

    Raises:
        IncompleteSurvey: A file was damaged or could not be read. All the rest is searched and written first, and
            the error has its `contacts`, and the `problems`.
        UserError: Nothing could be searched, or the survey could not be written.

    Example:
        >>> contacts = mmseg_marine.survey(["line1.xtf", "line2.xtf"], out="survey")
        >>> [(contact.latitude, contact.longitude, contact.length_m) for contact in contacts]
    """
    options = SurveyOptions(
        frequency=frequency,
        pixel=pixel,
        crs=crs,
        layback=layback,
        offset=offset,
        heading=heading,
        min_length=min_length,
        min_confidence=min_confidence,
        merge_within=merge_within,
    )
    if crs is not None:
        parse_crs(crs)
    outputs = _open_outputs(Path(out))
    names = [files] if isinstance(files, (str, os.PathLike)) else files
    with reporting(verbose):
        inputs, skipped = find_inputs([Path(name) for name in names], outputs)
        tell(*skipped)
        # A finished survey may be under review, which rewrites these files.
        with writing_to(outputs.root), turn_at(outputs.root) if SUMMARY in outputs else nullcontext(outputs) as current:
            current.require_free([*CONTACT_FILES, WATER_COLUMN, COVERAGE, MOSAIC, KMZ, REPORT, SUMMARY])
        read_decisions(outputs.root)  # A damaged file is not to wait for the search.
        folder = SurveyFolder(outputs, options, dataset, model, device, engine)
        folder.add(inputs)
        lines = folder.lines()
        if not lines:
            raise UserError("\n".join(folder.problems))
        problems = folder.problems + [
            f"{line.name} is damaged {abridge(line.damage)}. Its other pings were searched."
            for line in lines
            if line.damage
        ]
        summary = Summary(options.min_confidence, options.merge_within, skipped + folder.notes, problems)
        with writing_to(outputs.root):
            contacts = Handover(FinishedSurvey(outputs.root, lines, summary)).write_all()
    if problems:
        raise IncompleteSurvey(problems, contacts)
    return contacts


def _open_outputs(out: Path) -> Outputs:
    if out.is_file():
        raise UserError(f"{out} is a file. Give --out a folder.")
    outputs = Outputs(out)
    if is_of_first_version(outputs):
        raise UserError(
            f"{out} holds a survey without a record of its lines, as version 0.1 wrote them, so it cannot be added "
            "to. It is kept as it is. Choose another --out."
        )
    return outputs
