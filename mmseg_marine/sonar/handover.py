"""Writing all that is made from a survey's lines together, and from the decisions about its contacts."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from ..errors import UserError, require
from ..outputs import Outputs
from ..reports.survey import Plan, ShownLine, shown_lines, write_survey
from .contact_files import write_csv, write_geojson, write_gpx, write_water_column
from .coverage import square_metres, write_coverage
from .finished import FinishedSurvey
from .geojson import polygons_in
from .kmz import Overlay, overlays_of, write_kmz
from .lines import read_waterfall
from .mosaics import Area, MapPicture, overview, write_mosaics
from .results import Contacts
from .review.decisions import read_decisions
from .review.findings import Findings

Writer = Callable[[Outputs, Contacts], None]
_LOCK = ".handover.lock"


@contextmanager
def turn_at(root: Path) -> Iterator[Outputs]:
    """A survey and a review may run at once. Each reads what the other has written only when it is its turn."""
    with require("filelock", "A survey").FileLock(root / _LOCK):
        yield Outputs(root)


class Handover:
    """It keeps the pictures that no decision changes, so the files can be written again and again."""

    def __init__(self, survey: FinishedSurvey) -> None:
        self.survey, self.findings = survey, Findings(survey)
        self.lists: list[Writer] = [write_gpx, write_csv, write_geojson]
        self.documents: list[Writer] = [self._write_kmz, self._write_report]

    def write_all(self) -> Contacts:
        survey = self.survey
        with turn_at(self.survey.root) as outputs:
            contacts = self.contacts()
            for write in self.lists:
                write(outputs, contacts)
            write_water_column(outputs, contacts.water_column)
            write_coverage(outputs, survey.cover)
            write_mosaics(outputs, survey.areas)
            for write in self.documents:
                write(outputs, contacts)
            survey.write_summary(outputs)
        return contacts

    def rewrite(self, writers: Sequence[Writer], is_current: Callable[[], bool]) -> dict[Writer, str]:
        """Returns why each that failed did. A spreadsheet that holds one file open must not hold up the others."""
        problems = {}
        with turn_at(self.survey.root) as outputs:
            if not is_current():  # A survey has had its turn, with other lines.
                return {}
            contacts = self.contacts()
            for write in writers:
                try:
                    write(outputs, contacts)
                except (UserError, OSError) as error:
                    problems[write] = str(error).replace(", or choose another --out", "")
        return problems

    def contacts(self) -> Contacts:
        survey = self.survey
        return Contacts(
            [found.contact for found in self.findings.under(read_decisions(survey.root)) if found.is_listed],
            gaps=[gap for gap, _ in survey.cover.gaps],
            water_column=[echo for line in survey.lines for echo in line.water_column],
            notes=survey.summary.notes + [f"{line.name}: {note}" for line in survey.lines for note in line.notes],
        )

    def _write_kmz(self, outputs: Outputs, contacts: Contacts) -> None:
        write_kmz(outputs, contacts, self.survey.lines, self._overlays, self.survey.cover)

    def _write_report(self, outputs: Outputs, contacts: Contacts) -> None:
        plans = (self._plan_of(area, mosaic, contacts) for area, mosaic in zip(self.survey.areas, self._overviews))
        notes, problems = self.survey.summary.notes, self.survey.summary.problems
        write_survey(outputs, contacts, plans=plans, lines=self._waterfalls, notes=notes, problems=problems)

    def _plan_of(self, area: Area, mosaic: MapPicture, contacts: Contacts) -> Plan:
        names = {line.name for line in area.lines}
        return Plan(
            mosaic_name=area.name,
            mosaic=mosaic,
            hectares=square_metres(area.searched) / 10**4,
            tracks=[line.plan for line in area.lines if line.is_log and line.plan is not None],
            gaps=[part for gap, shape in self.survey.cover.gaps if gap.file in names for part in polygons_in(shape)],
            contacts=[c for c in contacts.standing() if c.file in names and c.outline is not None],
        )

    @cached_property
    def _overlays(self) -> list[Overlay]:
        return overlays_of(self.survey.root, self.survey.areas)

    @cached_property
    def _overviews(self) -> list[MapPicture]:
        return [overview(self.survey.root / area.name) for area in self.survey.areas]

    @cached_property
    def _waterfalls(self) -> list[ShownLine]:
        outputs, lines = Outputs(self.survey.root), self.survey.lines
        return shown_lines(
            (ShownLine(line.name, line.notes, read_waterfall(outputs, line)) for line in lines), len(lines)
        )
