"""The `review` job: a page on this machine in which a survey's contacts are judged."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from ...local_server import LocalServer
from .desk import Desk
from .routes import POLICY, Routes


class Review(NamedTuple):
    url: str
    desk: Desk


@contextmanager
def reviewing(survey: Path, port: int = 0) -> Iterator[Review]:
    """Serves the page. On the way out, the survey's files are brought up to date."""
    with closing(Desk(survey)) as desk:
        server = LocalServer(port, Routes(desk), POLICY, "The review", is_private=True)
        with closing(server):
            yield Review(server.url, desk)
