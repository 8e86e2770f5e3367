"""A survey under review: always as it is on the disk now, with files that follow the decisions."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...errors import UserError
from ..finished import SUMMARY, FinishedSurvey
from ..handover import Handover, Writer
from ..lines import record_name
from ..stored_swaths import own_file
from .changes import change
from .decisions import REVIEW, read_decisions
from .findings import Finding

_PAUSE_S = 2.0  # The KMZ and the report take seconds, so they wait for a pause in the work.


class Desk:
    """`problems` say which files could not be brought up to date. The decisions themselves are saved regardless."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.problems: list[str] = []
        self._failed: list[Writer] = []
        self._lock, self._writing = threading.RLock(), threading.Lock()
        self._open()
        self._found: tuple[str, list[Finding]] = "", []
        self.findings()
        self._written = ""  # An earlier review may have been stopped between a decision and its files.
        self._is_due, self._is_closed = threading.Event(), False
        self._is_due.set()
        threading.Thread(target=self._keep_files, daemon=True).start()

    @property
    def handover(self) -> Handover:
        """Opened again if a survey has changed the folder."""
        with self._lock:
            if not self._is_current():
                self._open()
            return self._handover

    @property
    def version(self) -> str:
        """Changes with every decision, in whichever process it was made."""
        return f"{self.edition}-{_stamp(self.root, [REVIEW])}"

    @property
    def edition(self) -> str:
        """Changes when the survey is run again."""
        return _stamp(self.root, self._records)

    @property
    def has_current_files(self) -> bool:
        return self._written == self.version and not self.problems

    def findings(self) -> tuple[str, list[Finding]]:
        """With the version that they are of."""
        with self._lock:
            findings, version = self.handover.findings, self.version
            if self._found[0] != version:
                self._found = version, findings.under(read_decisions(self.root))
            return self._found

    def change(self, key: str, before: Mapping[str, Any], after: Mapping[str, Any]) -> None:
        with self._lock:
            change(self.handover.findings, key, before, after)
        self._is_due.set()

    def write_files(self, waits_for_a_pause: bool = False) -> None:
        with self._writing:
            if self.has_current_files:
                return
            try:
                handover, version = self.handover, self.version

                def is_current() -> bool:
                    return handover is self._handover and self._is_current()

                if self._failed and self._written == version:
                    failed = handover.rewrite(self._failed, is_current)
                else:
                    failed = handover.rewrite(handover.lists, is_current)
                    if waits_for_a_pause and self._is_due.wait(_PAUSE_S):
                        return
                    failed.update(handover.rewrite(handover.documents, is_current))
                self._failed, self.problems, self._written = list(failed), list(failed.values()), version
            except (UserError, OSError) as error:
                self.problems = [str(error)]

    def close(self) -> None:
        self._is_closed = True
        self._is_due.set()
        self.write_files()

    def _keep_files(self) -> None:
        while not self._is_closed:
            # Also now and then, for a file that was in use, and for the decisions of another process.
            self._is_due.wait(5 * _PAUSE_S)
            self._is_due.clear()
            if not self._is_closed:
                self.write_files(waits_for_a_pause=True)

    def _open(self) -> None:
        survey = FinishedSurvey.read(self.root)
        for name in [*(name for line in survey.lines for name in line.files), *(area.name for area in survey.areas)]:
            own_file(self.root, name)
        self._records = [SUMMARY, *(record_name(line.stem) for line in survey.lines)]
        self._opened, self._handover = self.edition, Handover(survey)

    def _is_current(self) -> bool:
        return self._opened == self.edition


def _stamp(root: Path, names: list[str]) -> str:
    """Each is written under another name first, so a new one has a new inode too."""
    states = [(root / name).stat() for name in names if (root / name).exists()]
    return f"{abs(hash(tuple((each.st_mtime_ns, each.st_size, each.st_ino) for each in states))):x}"
