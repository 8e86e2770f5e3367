"""What `mmseg_marine.load` returns."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, overload

import numpy as np
from PIL import Image

from ..errors import UserError
from ..inference.segmenter import Segmenter
from ..lookout.job import Lookout
from ..surface.camera import Camera
from ..surface.hull import Hull
from ..surface.hull_finding import find_hull
from ..surface.result import Result
from ..surface.watching import Picture, Watcher, as_picture
from .decoding import Frame
from .frames import frames_of_each
from .sources import Source, expand_sources

if TYPE_CHECKING:
    from torch import nn


class Model:
    """A trained network with its own preprocessing, on the engine that `mmseg_marine.load` chose for it.

    Attributes:
        classes: The names that a mask's values stand for.

    Example:
        >>> model = mmseg_marine.load("water-lite")
        >>> model.predict("photo.jpg").obstacles
    """

    def __init__(self, segmenter: Segmenter) -> None:
        self.segmenter = segmenter
        self.classes = segmenter.classes

    @property
    def engine(self) -> str:
        """What runs the network, and in which precision."""
        return self.segmenter.engine.name

    @property
    def module(self) -> nn.Module:
        """MMSeg's segmentor with the trained weights, on the CPU and in eval mode.

        It is a copy: changing it does not change what `predict` gives. An export has none.
        """
        return self.segmenter.module

    @overload
    def predict(self, image: Picture, camera: Camera | None = None, hull: Picture | None = None) -> Result: ...  # type: ignore[overload-overlap]

    @overload
    def predict(
        self, image: Sequence[Picture], camera: Camera | None = None, hull: Picture | None = None
    ) -> list[Result]: ...

    def predict(
        self, image: Picture | Sequence[Picture], camera: Camera | None = None, hull: Picture | None = None
    ) -> Result | list[Result]:
        """Segment a picture, or each of a list of pictures.

        Args:
            image: A path, an RGB or grey array, or a Pillow image; or a list or tuple of them, in any sizes. A list
                is run in batches where that is faster.
            camera: Gives obstacles a bearing and a range.
            hull: A picture of the same shape that is white where the boat's own hull is.

        Returns:
            A `Result`, or for a list a list of them in the same order.

        Example:
            >>> first, second = model.predict(["a.jpg", "b.jpg"], camera=Camera(height_m=1.2, fov_deg=90))
            >>> [obstacle.range_m for obstacle in first.obstacles]
        """
        if not isinstance(image, (list, tuple)):
            return self.predict([image], camera, hull)[0]  # type: ignore[list-item]
        watcher = Watcher(self.segmenter, camera, read_hull(hull))
        results = watcher.each([watcher.read(picture) for picture in image])
        for picture, result in zip(image, results, strict=True):
            result.source = _path_of(picture)
        return results

    def stream(
        self,
        source: str | Path | int | Iterable[Picture],
        camera: Camera | None = None,
        hull: Picture | None = None,
        steady: bool | None = None,
    ) -> Iterator[Result]:
        """Segment one frame after another, in constant memory.

        Args:
            source: A file, folder, glob, camera number or URL, or any iterable of what `predict` takes. An iterable
                is read no further than the result that was asked for.
            camera, hull: As in `predict`.
            steady: Calms flicker between frames. It is on for video. Turn it on for a folder or an iterable whose
                pictures are consecutive frames.

        Returns:
            An iterator with a `Result` for each image or frame. A live source drops the frames that it is late for.

        Example:
            >>> for result in model.stream("trip.mp4"):
            ...     print(result.time, result.water_share)
        """
        watcher = Watcher(self.segmenter, camera, read_hull(hull), steady=bool(steady))
        if isinstance(source, (str, Path, int)):
            for single, frames in frames_of_each(expand_sources([source]), self.segmenter.bit_depth):
                for _, result in results_of(single, frames, watcher, steady_video=steady is not False):
                    yield result
            return
        if isinstance(source, Image.Image) or (isinstance(source, np.ndarray) and _is_one_picture(source)):
            raise UserError("`stream` takes many pictures, and this is one. Use `predict`, or put it in a list.")
        for number, picture in enumerate(source):
            result = watcher.next(watcher.read(picture))
            result.source, result.frame = _path_of(picture), number
            yield result

    def lookout(
        self,
        camera: Camera,
        *,
        hull: Picture | None = None,
        mavlink: str | None = None,
        telemetry: str | Path | None = None,
        telemetry_start_s: float = 0.0,
        delay_s: float = 0.0,
        max_range_m: float | None = None,
        view_port: int | None = None,
    ) -> Lookout:
        """Keep watch through one camera: free water by bearing, and obstacles that are followed over time.

        Args:
            camera: Its lens and its mounting.
            hull: As in `predict`.
            mavlink: The autopilot's address, such as `udpout:127.0.0.1:14550` or `/dev/ttyAMA0,921600`. Ranges go
                there, and the boat's roll and pitch come from there.
            telemetry: A ground station's .tlog, for the roll and pitch of a recording.
            telemetry_start_s: The moment of the frames' time 0: a Unix time, or seconds into that log.
            delay_s: How long a frame takes to arrive. It is matched with the autopilot's attitude that much earlier.
            max_range_m: Claim nothing beyond this, even where the geometry reaches further.
            view_port: Serves the live view on this port of 127.0.0.1. With 0, on any that is free.

        Returns:
            A `Lookout`, whose `push` takes the frames.

        Example:
            >>> lookout = model.lookout(Camera(height_m=1.2, fov_deg=90))
            >>> lookout.push(frame, time=0.1, roll_deg=2, pitch_deg=-1).free_range.range_m
        """
        return Lookout(
            Watcher(self.segmenter, None, read_hull(hull)),
            camera,
            mavlink=mavlink,
            telemetry=telemetry,
            telemetry_start_s=telemetry_start_s,
            delay_s=delay_s,
            max_range_m=max_range_m,
            view_port=view_port,
        )

    def find_hull(self, clip: str | Path | int | Iterable[Picture]) -> tuple[np.ndarray, np.ndarray]:
        """Find the boat's own hull, which stands still in the picture while the water goes by.

        Args:
            clip: What `stream` takes, recorded under way. Its first 300 frames are used.

        Returns:
            A picture for `hull=`, white over the hull; and a frame with that part tinted, to check it by.

        Example:
            >>> hull, preview = model.find_hull("under_way.mp4")
        """
        return find_hull(self.stream(clip, steady=False))


def results_of(
    source: Source, frames: Generator[Frame, None, None], watcher: Watcher, steady_video: bool
) -> Iterator[tuple[Frame, Result]]:
    """`watcher` goes on from one image file to the next. A video gets one of its own."""
    if source.kind != "image":
        watcher = Watcher(watcher.segmenter, watcher.camera, watcher.hull, steady_video)
    with closing(frames):
        for frame in frames:
            result = watcher.next(frame.image, None if frame.time is None else round(float(frame.time), 6))
            result.source, result.frame = source.shown, frame.number
            yield frame, result


def read_hull(picture: Picture | None) -> Hull | None:
    return None if picture is None else Hull(as_picture(picture, 8))


def _path_of(picture: Picture) -> str | None:
    return str(picture) if isinstance(picture, (str, Path)) else None


def _is_one_picture(array: np.ndarray) -> bool:
    return array.ndim < 3 or (array.ndim == 3 and array.shape[2] <= 4)
