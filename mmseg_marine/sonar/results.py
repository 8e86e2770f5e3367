"""What a survey gives back."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from ..errors import UserError

if TYPE_CHECKING:
    import numpy as np

UNREVIEWED, ACCEPTED, REJECTED = "unreviewed", "accepted", "rejected"


@dataclass(eq=False)
class Contact:
    """What is unknown is None. `orientation_deg` is the long axis from true north, from 0 to 180.

    `height_m` is the hull's and `highest_m` that of its highest point, both above the seabed, which is `depth_m` below
    the surface. `review` is `unreviewed`, `accepted` or `rejected`, and `outlined_by` is `model` or `reviewer`. A
    contact that the model does not mark has no `confidence`.
    """

    file: str
    confidence: float | None
    x_px: float
    y_px: float
    length_px: float
    outline_px: np.ndarray = field(repr=False)
    id: int = 0
    latitude: float | None = None
    longitude: float | None = None
    length_m: float | None = None
    width_m: float | None = None
    height_m: float | None = None
    orientation_deg: float | None = None
    side: str | None = None
    ping: int | None = None
    time: str | None = None
    highest_m: float | None = None
    highest_is_lower_bound: bool | None = None  # Its shadow leaves the swath.
    depth_m: float | None = None
    sightings: int = 1
    review: str = UNREVIEWED
    kind: str | None = None
    note: str | None = None
    outlined_by: str = "model"
    outline: np.ndarray | None = field(default=None, repr=False)  # Rows of (longitude, latitude).
    along_track_m: float = field(default=0.0, repr=False)
    is_cut: bool = False  # It reaches the edge of the data, so its size is only a lower bound.
    picture: bytes = field(default=b"", repr=False)  # A JPEG file.


class Gap(NamedTuple):
    """A stretch of a log that was not searched, on the `port` or the `starboard` side or on `both`."""

    file: str
    cause: str
    side: str
    first_ping: int
    last_ping: int
    length_m: float

    def __str__(self) -> str:
        side = "" if self.side == "both" else f" to {self.side}"
        return f"{self.length_m:g} m{side} from ping {self.first_ping} to {self.last_ping} ({self.cause})"


class WaterColumnEcho(NamedTuple):
    """Something large that echoes before the seabed does, and which the model does not see."""

    file: str
    side: str
    first_ping: int
    last_ping: int
    length_m: float
    height_m: float
    latitude: float | None
    longitude: float | None
    picture: bytes = b""  # A JPEG file.

    def __str__(self) -> str:
        side = "" if self.side == "both" else f" to {self.side}"
        size = f"{self.length_m:g} m long and up to {self.height_m:g} m high"
        return f"{size}{side}, from ping {self.first_ping} to {self.last_ping}"


class Contacts(list[Contact]):
    """Best first. `gaps` is what was not searched, `water_column` what stands in the water under the track, and
    `notes` what was assumed or skipped."""

    def __init__(
        self,
        contacts: Iterable[Contact] = (),
        gaps: Iterable[Gap] = (),
        water_column: Iterable[WaterColumnEcho] = (),
        notes: Iterable[str] = (),
    ) -> None:
        super().__init__(contacts)
        self.gaps, self.water_column, self.notes = list(gaps), list(water_column), list(notes)

    def standing(self) -> list[Contact]:
        """All that were not rejected."""
        return [contact for contact in self if contact.review != REJECTED]


def tally(contacts: Iterable[Contact]) -> str:
    counts = Counter(contact.review for contact in contacts)
    return ", ".join(f"{counts[verdict]} {verdict}" for verdict in (ACCEPTED, REJECTED, UNREVIEWED))


class IncompleteSurvey(UserError):
    """Some files were damaged or could not be read. All the rest was searched and written, and gave `contacts`."""

    def __init__(self, problems: list[str], contacts: Contacts) -> None:
        super().__init__(problems, contacts)
        self.problems, self.contacts = problems, contacts

    def __str__(self) -> str:
        return "\n".join(self.problems)
