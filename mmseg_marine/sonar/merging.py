"""Telling which sightings, from different passes, are of one contact. Sightings go by their places in a list."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from scipy.spatial import KDTree

from .geodesy import LocalFrame
from .results import Contact

Group = list[int]
_SAME_PASS_M = 60.0


def near_pairs(sightings: Sequence[Contact], within_m: float) -> list[tuple[int, int]]:
    """Nearest first. A line that sees only part of a wreck places it up to half of the other's length off."""
    placed = [number for number, sighting in enumerate(sightings) if sighting.latitude is not None]
    if len(placed) < 2 or not within_m:
        return []
    facts = [(s.longitude, s.latitude, s.length_m, s.is_cut) for s in sightings if s.latitude is not None]
    longitude, latitude, length, cut = np.array(facts).T
    points = LocalFrame(longitude[0], latitude[0]).metres(longitude, latitude)
    first, second = KDTree(points).query_pairs(within_m + length.max(), output_type="ndarray").T
    distance = np.linalg.norm(points[first] - points[second], axis=1)
    reach = (cut[first] * length[second] + cut[second] * length[first]) / 2
    near = (pair for pair in np.argsort(distance) if distance[pair] <= within_m + reach[pair])
    return [(placed[first[pair]], placed[second[pair]]) for pair in near]


def joined(
    sightings: Sequence[Contact],
    groups: Iterable[Group],
    pairs: Iterable[tuple[int, int]],
    may_join: Callable[[Group, Group], bool] = lambda one, other: True,
) -> list[Group]:
    """The groups, joined pair by pair. Two sightings of one pass are two targets, however close."""
    group_of = {member: copy for copy in map(list, groups) for member in copy}
    for first, second in pairs:
        kept, other = group_of.get(first), group_of.get(second)
        if kept is None or other is None or kept is other:
            continue
        if may_join(kept, other) and not any(_same_pass(sightings[a], sightings[b]) for a in kept for b in other):
            kept += other
            group_of.update(dict.fromkeys(other, kept))
    return [group for member, group in sorted(group_of.items()) if member == group[0]]


def _same_pass(one: Contact, other: Contact) -> bool:
    apart = abs(one.along_track_m - other.along_track_m)
    return one.file == other.file and apart < _SAME_PASS_M + max(one.length_m or 0, other.length_m or 0)
