"""A page on this machine that shows the newest result. It is drawn only while a browser asks for it."""

from __future__ import annotations

import base64
from pathlib import Path
from time import monotonic
from typing import Any

import cv2

from ..local_server import LocalServer, Reply, Request
from .result import LookoutResult

_PAGE = Path(__file__).with_name("page")
_FILES = {"": "index.html", "view.css": "view.css", "view.js": "view.js"}
_POLICY = "default-src 'self'; img-src data:; frame-ancestors 'none'"
_WIDEST = 960


class LiveView:
    def __init__(self, port: int) -> None:
        self._newest: tuple[LookoutResult, float] | None = None
        self._drawn: tuple[LookoutResult, dict[str, Any]] | None = None
        self._server = LocalServer(port, self._answer, _POLICY, "The live view")
        self.url = self._server.url

    def show(self, result: LookoutResult) -> None:
        self._newest = result, monotonic()

    def state(self) -> dict[str, Any]:
        if self._newest is None:
            return {}
        result, shown = self._newest
        drawn = self._drawn
        if drawn is None or drawn[0] is not result:
            drawn = self._drawn = result, dict(result=result.to_json(), picture=_picture(result))
        return dict(drawn[1], age_s=monotonic() - shown)

    def close(self) -> None:
        self._server.close()

    def _answer(self, request: Request) -> Reply | None:
        if request.body is not None:
            return None
        if request.path == "state":
            return Reply.of_json(self.state())
        return Reply.of_file(_PAGE / _FILES[request.path]) if request.path in _FILES else None


def _picture(result: LookoutResult) -> str:
    picture = result.overlay()
    if (scale := _WIDEST / picture.shape[1]) < 1:
        picture = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    jpeg = cv2.imencode(".jpg", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 80])[1]
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
