"""What the page can ask for. No part of a request ever becomes a path."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from http import HTTPStatus
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import UserError, gist, require
from ...local_server import Reply, Request
from ...reports.survey import REPORT
from ..contact_files import CONTACT_FILES
from ..finished import FinishedSurvey
from ..geodesy import WGS84
from ..geojson import shapely
from ..kmz import KMZ
from ..lines import Line
from ..stored_swaths import own_file
from .changes import ChangedElsewhere
from .desk import Desk
from .places import place_of
from .shown import shown_contacts, shown_line, shown_outlines, shown_survey
from .tiles import Tile, as_png, plan_tile, waterfall_tile
from .views import View

POLICY = "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
_REPORT_POLICY = (
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; form-action 'none'; frame-ancestors 'none'"
)
_PAGE = Path(__file__).with_name("page")
_ZOOMS, _GAINS = (-16, 26), (0.1, 10.0)

Query = Mapping[str, Any]


class Routes:
    def __init__(self, desk: Desk) -> None:
        self.desk = desk
        leaflet = Path(require("xstatic.pkg.leaflet", "The review page").BASE_DIR)
        self._files = {path.name: path for path in (*_PAGE.iterdir(), leaflet / "leaflet.js", leaflet / "leaflet.css")}
        self._files[""] = _PAGE / "index.html"
        self._read: dict[str, Callable[[Query], Any]] = {
            "status": self._status,
            "survey": lambda _: dict(shown_survey(self._survey), edition=desk.edition),
            "contacts": self._contacts,
            "line": lambda query: shown_line(self._survey, self._line(query)),
            "outlines": lambda query: shown_outlines(self._line(query), self._view(query), desk.findings()[1]),
            "axis": lambda query: self._view(query).axis(*_numbers([query["top"], query["bottom"]])),
            "cursor": lambda query: self._view(query).facts_at(_numbers([query["x"], query["y"]])),
            "find": self._find,
            "plan.png": lambda query: _png(plan_tile(self._survey, _tile(query)), query),
            "waterfall.png": self._waterfall_tile,
            "sighting.jpg": self._picture,
        }
        self._posted: dict[str, Callable[[Query], Any]] = {
            "change": self._change,
            "place": self._place,
            "measure": self._measure,
        }

    def __call__(self, request: Request) -> Reply | None:
        path, query, body = request
        try:
            if body is not None:
                answer = self._posted[path](body) if path in self._posted else None
            elif path in self._files:
                answer = Reply.of_file(self._files[path])
            elif path in (*CONTACT_FILES, KMZ, REPORT):
                self.desk.write_files()
                answer = Reply.of_file(own_file(self.desk.root, path))._replace(policy=_REPORT_POLICY)
            else:
                answer = self._read[path](query) if path in self._read else None
        except ChangedElsewhere as error:
            return Reply.of_json(dict(error=str(error)), HTTPStatus.CONFLICT)
        except (UserError, OSError) as error:
            return Reply.of_json(dict(error=str(error)), HTTPStatus.UNPROCESSABLE_ENTITY)
        except (ValueError, TypeError, LookupError, OverflowError) as error:
            return Reply.of_json(dict(error=f"That cannot be done: {gist(error)}."), HTTPStatus.BAD_REQUEST)
        return answer if answer is None or isinstance(answer, Reply) else Reply.of_json(answer)

    @property
    def _survey(self) -> FinishedSurvey:
        return self.desk.handover.survey

    def _line(self, query: Query) -> Line:
        survey = self._survey
        if query["edition"] != self.desk.edition:  # Its lines may have other numbers, and other pixels.
            raise ChangedElsewhere("The survey was run again since the page showed this.")
        return survey.lines[int(query["line"])]

    def _view(self, query: Query, line: Line | None = None) -> View:
        return View(self._survey.swath_of(line or self._line(query)).at(0), _is_raw(query))

    def _status(self, _: Query) -> dict[str, Any]:
        desk = self.desk
        return dict(version=desk.findings()[0], has_current_files=desk.has_current_files, problems=desk.problems)

    def _contacts(self, _: Query) -> dict[str, Any]:
        version, findings = self.desk.findings()
        return dict(version=version, edition=self.desk.edition, contacts=shown_contacts(self._survey, findings))

    def _find(self, query: Query) -> dict[str, Any]:
        """A place in the line that is shown or, if `any` and that does not have it, in the nearest that does."""
        longitude, latitude = _numbers([query["longitude"], query["latitude"]]).tolist()
        place, current = shapely.Point((longitude + 180) % 360 - 180, latitude), self._line(query)
        lines = [line for line in self._survey.lines if line is current or "any" in query]
        covering = [line for line in lines if line.plan is not None and line.cover.searched.intersects(place)]
        covering.sort(key=lambda line: (line is not current, shapely.multipoints(line.plan).distance(place)))
        for line in covering:
            near_row = float(*_numbers([query["row"]])) if line is current else None
            if (point := self._view(query, line).point_at(longitude, latitude, near_row)) is not None:
                number = next(number for number, each in enumerate(self._survey.lines) if each is line)
                return dict(line=number, point=point.tolist())
        return {}

    def _waterfall_tile(self, query: Query) -> Reply:
        return _png(waterfall_tile(self._survey.swath_of(self._line(query)), _tile(query), _is_raw(query)), query)

    def _picture(self, query: Query) -> Reply | None:
        pictures = (s.contact.picture for f in self.desk.findings()[1] for s in f.sightings if s.key == query["key"])
        return next((Reply(picture, "image/jpeg", is_lasting=True) for picture in pictures), None)

    def _change(self, body: Query) -> dict[str, Any]:
        self.desk.change(body["key"], body["before"], body["after"])
        return self._contacts(body)

    def _place(self, body: Query) -> dict[str, Any]:
        view = self._view(body)
        return place_of(view.on_seabed(_points(body)), self._line(body), view.swath)._asdict()

    def _measure(self, body: Query) -> dict[str, Any]:
        points = _points(body)
        if "line" not in body:
            return dict(value=WGS84.line_length(points[:, 1], points[:, 0]), unit="m")
        return self._view(body).height(points) if body["tool"] == "height" else self._view(body).length(points)


def _numbers(values: Any) -> np.ndarray:
    numbers = np.array(values, float)
    if not (np.abs(numbers) < 1e9).all():
        raise ValueError("a number is out of range")
    return numbers


def _points(body: Query) -> np.ndarray:
    return _numbers(body["points"]).reshape(-1, 2)


def _is_raw(query: Query) -> bool:
    return query.get("view") == "raw"


def _tile(query: Query) -> Tile:
    x, y = _numbers([query["x"], query["y"]]).astype(int).tolist()
    return Tile(int(np.clip(int(query["z"]), *_ZOOMS)), x, y, 2 if query.get("density") == "2" else 1)


def _png(grey: np.ndarray, query: Query) -> Reply:
    gain = float(_numbers(query["gain"]).clip(*_GAINS))
    return Reply(as_png(grey, gain, query["palette"]), "image/png", is_lasting=True)
