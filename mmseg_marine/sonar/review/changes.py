"""Changing a decision. A change says what it expects to replace, so that no tab overwrites what it has not seen."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, timezone
from typing import Any

from ...errors import UserError
from .decisions import Decision, Place, changing_decisions
from .findings import Finding, Findings
from .places import place_of, simplified

_FIELDS = ("verdict", "kind", "note", "drawn")


class ChangedElsewhere(UserError):
    """The contact is no longer as the change expects."""


def change(findings: Findings, key: str, before: Mapping[str, Any], after: Mapping[str, Any]) -> None:
    """Sets some of a contact's verdict, kind, note and drawn outline. An unknown `key` with an outline adds one."""
    before, after = _parsed(before), _parsed(after)
    with changing_decisions(findings.survey.root) as decisions:
        found = _with_key(findings.under(decisions), key)
        if found is None and not after.get("drawn"):
            raise ChangedElsewhere("It has changed or gone since the page showed it.")
        earlier = found.decision if found and found.decision else Decision(key)
        if any(getattr(earlier, name) not in (before.get(name), value) for name, value in after.items()):
            raise ChangedElsewhere("It was changed in another tab, and that is kept. Look at it again.")
        decision = replace(earlier, **after, changed=datetime.now(timezone.utc).isoformat(timespec="seconds"))
        if found and (not found.decision or "verdict" in after):
            decision.places = decision.places + _new_places(findings, found)
        if not (found and any(sighting.is_likely for sighting in found.sightings)):
            decision.number = (found.contact.id if found else 0) or earlier.number or findings.next_number(decisions)
        if after.get("drawn"):
            decision.remember(findings.stand_in(after["drawn"]).contact)
        elif found:
            decision.remember(found.contact)
        position = next((n for n, each in enumerate(decisions) if each.id == decision.id), len(decisions))
        decisions[position : position + 1] = [decision] if decision.all_places else []


def _parsed(values: Mapping[str, Any]) -> dict[str, Any]:
    parsed = {name: values[name] for name in _FIELDS if name in values}
    if parsed.get("drawn") is not None:
        parsed["drawn"] = Place.of(parsed["drawn"])
    return parsed


def _with_key(findings: list[Finding], key: str) -> Finding | None:
    """A tab may know a contact by a sighting that has since come under a decision."""
    by_sighting = {sighting.key: found for found in findings for sighting in found.sightings}
    return {**by_sighting, **{found.key: found for found in findings}}.get(key)


def _new_places(findings: Findings, found: Finding) -> list[Place]:
    """A doubtful sighting beside a likely one may be something else, so it is not judged along with it."""
    likely = [sighting for sighting in found.sightings if sighting.is_likely]
    judged = {sighting.key for sighting in found.judged}
    return [
        place_of(simplified(contact.outline_px), line, findings.survey.swath_of(line).at(0))
        for key, line, contact, _ in (likely if likely or judged else found.sightings)
        if line is not None and key not in judged
    ]
