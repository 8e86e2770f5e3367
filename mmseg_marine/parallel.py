"""Running a function over many files, on all cores and in bounded memory."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from .progress import with_progress

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_in_threads(
    function: Callable[[Item], Outcome],
    items: Sequence[Item],
    chunk: int = 1,
    label: str | None = None,
    workers: int = 0,
) -> Iterable[Outcome]:
    """Like `map`, a little ahead of the caller. Decoders release the GIL, so threads are enough."""
    workers = workers or usable_cores()

    def outcomes() -> Iterator[Outcome]:
        pending: deque[Future[list[Outcome]]] = deque()
        with ThreadPoolExecutor(workers) as pool:
            for start in range(0, len(items), chunk):
                pending.append(pool.submit(list, map(function, items[start : start + chunk])))
                if len(pending) > workers:
                    yield from pending.popleft().result()
            while pending:
                yield from pending.popleft().result()

    return with_progress(outcomes(), label, len(items)) if label else outcomes()
