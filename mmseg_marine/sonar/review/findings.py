"""From the sightings of a survey and a reviewer's decisions to its contacts.

A decision is tied to the sightings that it overlaps in its own lines, and reaches those of other lines by merging.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from ...errors import UserError
from ..finished import FinishedSurvey, search_of
from ..geojson import shapely
from ..lines import Line
from ..merging import Group, joined, near_pairs
from ..results import ACCEPTED, REJECTED, UNREVIEWED, Contact
from .decisions import Decision, Place
from .places import line_of, measured, outline_of

_INSIDE = 0.5  # A sighting's share inside a place.
_ALIKE, _AS_GOOD, _SAME = 0.3, 0.6, 0.8  # IoUs of the two.
_MUCH_LONGER = 2.0


class Sighting(NamedTuple):
    """The model's, or one that stands in for a decision. That has no `line` if the line has left the survey."""

    key: str
    line: Line | None
    contact: Contact
    is_likely: bool = False


class Finding(NamedTuple):
    """A contact with its sightings, of which the first gave its measurements. `judged` are those under the decision.

    One that is not listed is below the threshold, and nothing is decided about it.
    """

    key: str
    contact: Contact
    sightings: list[Sighting]
    judged: list[Sighting]
    decision: Decision | None
    is_listed: bool


class Findings:
    def __init__(self, survey: FinishedSurvey) -> None:
        self.survey = survey
        threshold = survey.summary.min_confidence
        self._sightings = [
            Sighting(f"{search_of(line)}-{number}", line, contact, (contact.confidence or 0) >= threshold)
            for line in survey.lines
            for number, contact in enumerate(line.sightings)
        ]
        self._numbers = self._numbered()
        self._overlapping, self.stand_in = cache(self._find_overlapping), cache(self._measure)
        self._shapes_in = cache(self._find_shapes)

    def under(self, decisions: Sequence[Decision]) -> list[Finding]:
        """The listed ones by their numbers, and then the others, best first."""
        sightings, owners = list(self._sightings), self._owners(decisions)
        for decision in decisions:
            overlaps = (pair for place in decision.places for pair in self._overlapping(place))
            # A new search may mark only a part of what was judged, or nothing.
            is_marked = any(iou >= _AS_GOOD and owners.get(member) is decision for member, iou in overlaps)
            if decision.drawn or not is_marked:
                owners[len(sightings)] = decision
                sightings.append(self._standing_in_for(decision))
        groups = _grouped(sightings, owners, self.survey.summary.merge_within)
        findings = [self._finding(group, sightings, owners) for group in groups]
        self._number_the_rest(findings, decisions)
        return sorted(findings, key=lambda f: (not f.is_listed, f.contact.id, -(f.contact.confidence or 0)))

    def next_number(self, decisions: Sequence[Decision]) -> int:
        return max([0, *self._numbers.values(), *(decision.number for decision in decisions)]) + 1

    def _number_the_rest(self, findings: Sequence[Finding], decisions: Sequence[Decision]) -> None:
        """Each keeps its decision's number, unless a new search has given that to a contact of its own."""
        taken, spare = {0, *self._numbers.values()}, count(self.next_number(decisions))
        for found in findings:
            if found.is_listed and not found.contact.id:
                wanted = found.decision.number if found.decision else 0
                found.contact.id = next(spare) if wanted in taken else wanted
                taken.add(found.contact.id)

    def _numbered(self) -> dict[int, int]:
        """The number of each contact that the model lists, at its best sighting. No decision changes them."""
        contacts = [sighting.contact for sighting in self._sightings]
        likely = [[member] for member, sighting in enumerate(self._sightings) if sighting.is_likely]

        def confidence(member: int) -> float:
            return contacts[member].confidence or 0

        groups = joined(contacts, likely, near_pairs(contacts, self.survey.summary.merge_within))
        best = sorted((max(group, key=confidence) for group in groups), key=confidence, reverse=True)
        return {member: number for number, member in enumerate(best, start=1)}

    def _owners(self, decisions: Sequence[Decision]) -> dict[int, Decision]:
        """In doubt a sighting is not rejected: where it covers two decisions, or is a small thing inside one."""
        claims = [
            ((overlap > _SAME, decision.verdict == ACCEPTED, overlap), member, decision)
            for decision in decisions
            for place in decision.all_places
            for member, overlap in self._overlapping(place)
            if overlap >= _ALIKE or decision.verdict != REJECTED or not self._sightings[member].is_likely
        ]
        return {member: decision for _, member, decision in sorted(claims, key=lambda claim: claim[0])}

    def _find_overlapping(self, place: Place) -> list[tuple[int, float]]:
        """The sightings that are the same thing as this place, each with its IoU."""
        if (found := self.outline(place)) is None:
            return []
        members, tree = self._shapes_in(found[0].stem)
        area, overlaps = _polygon(found[1]), []
        for index in tree.query(area):
            shape = tree.geometries[index]
            common = shapely.intersection(shape, area).area
            overlap = common / max(shape.area + area.area - common, 1)
            if overlap >= _ALIKE or common > _INSIDE * shape.area:
                overlaps.append((members[index], overlap))
        return [pair for pair in overlaps if pair[1] > _SAME] or overlaps

    def _find_shapes(self, stem: str) -> tuple[list[int], Any]:
        members = [member for member, each in enumerate(self._sightings) if each.line and each.line.stem == stem]
        return members, shapely.STRtree([_polygon(self._sightings[member].contact.outline_px) for member in members])

    def outline(self, place: Place) -> tuple[Line, np.ndarray] | None:
        """In the pixels of its line, if the survey still has that."""
        try:
            line = line_of(place, self.survey)
            return None if line is None else (line, outline_of(place, self.survey.swath_of(line).at(0)))
        except UserError:  # Such as for deleted imagery, which the survey has told of.
            return None

    def _measure(self, place: Place) -> Sighting:
        """Raises UserError for a place that is not in the survey, or that encloses nothing."""
        if (found := self.outline(place)) is None:
            raise UserError(f"{place.file} is no longer in the survey.")
        line, outline = found
        key = f"{search_of(line)}-{abs(hash(place.points)):x}"
        return Sighting(key, line, measured(outline, line, self.survey.swath_of(line).at(0)))

    def _standing_in_for(self, decision: Decision) -> Sighting:
        for place in [decision.drawn] if decision.drawn else decision.places:
            try:
                return self.stand_in(place)
            except UserError:
                continue
        return Sighting(f"remembered-{decision.id}", None, decision.remembered())

    def _finding(self, group: Group, sightings: Sequence[Sighting], owners: dict[int, Decision]) -> Finding:
        decision = next((owners[member] for member in group if member in owners), None)
        is_drawn = decision is not None and decision.drawn is not None
        parts = [sightings[member].contact for member in group if sightings[member].is_likely]
        at_least_m = max((part.length_m or 0 for part in parts if part.is_cut), default=0)

        def merit(member: int) -> tuple[bool, bool, bool, bool, bool, float]:
            _, line, contact, is_likely = sightings[member]
            is_own_outline = contact.confidence is None and line is not None
            return (
                is_own_outline,
                is_likely,
                member in owners and bool(line),
                (contact.length_m or 0) >= at_least_m / 2,
                not contact.is_cut,
                contact.confidence or 0,
            )

        group = sorted(group, key=merit, reverse=True)
        members = [sightings[member] for member in group]
        likely = sum(sighting.is_likely for sighting in members)
        confidences = [each.contact.confidence for each in members if each.contact.confidence is not None]
        contact = replace(
            members[0].contact,
            id=min((self._numbers[member] for member in group if member in self._numbers), default=0),
            confidence=max(confidences, default=None),
            sightings=likely or len(confidences) or 1,
        )
        if decision is None:
            return Finding(members[0].key, contact, members, [], None, bool(likely))
        contact.review = decision.verdict or UNREVIEWED
        contact.kind, contact.note = decision.kind, decision.note or None
        contact.outlined_by = "reviewer" if is_drawn else "model"
        judged = [sightings[member] for member in group if member in owners]
        return Finding(decision.id, contact, members, judged, decision, bool(likely) or not decision.is_empty)


def _grouped(sightings: Sequence[Sighting], owners: dict[int, Decision], within_m: float) -> list[Group]:
    contacts = [sighting.contact for sighting in sightings]
    seeds: dict[object, Group] = defaultdict(list)
    for member in range(len(sightings)):
        seeds[owners[member].id if member in owners else member].append(member)

    def is_firm(group: Group) -> bool:
        return any(sightings[member].is_likely or member in owners for member in group)

    def longest(group: Group) -> float:
        return max(contacts[member].length_m or 0 for member in group)

    def agree(one: Group, other: Group) -> bool:
        decided = [(group, owners[member]) for group in (one, other) for member in group if member in owners]
        if len({decision.id for _, decision in decided}) > 1:
            return False
        # A new line may show a wreck beside a rejected rock.
        rejected = next((group for group, decision in decided if decision.verdict == REJECTED), None)
        return rejected is None or longest(one + other) <= _MUCH_LONGER * longest(rejected)

    def adds_a_view(one: Group, other: Group) -> bool:
        """A doubtful sighting is one more view of a contact, and never joins two."""
        return agree(one, other) and not (is_firm(one) and is_firm(other))

    pairs = near_pairs(contacts, within_m)
    firm_pairs = [pair for pair in pairs if is_firm([pair[0]]) and is_firm([pair[1]])]
    return joined(contacts, joined(contacts, seeds.values(), firm_pairs, agree), pairs, adds_a_view)


def _polygon(outline: np.ndarray) -> Any:
    return shapely.make_valid(shapely.Polygon(outline) if len(outline) > 2 else shapely.MultiPoint(outline))
