"""A survey's folder: the lines that it holds, and searching those that it lacks."""

from __future__ import annotations

import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from itertools import count
from pathlib import Path

from ..errors import UserError, abridge
from ..files import digest_of
from ..imaging.listing import fold
from ..inference.run_folder import model_digest
from ..inference.segmenter import Segmenter
from ..inference.targets import target_classes
from ..outputs import Outputs
from ..progress import tell
from ..reports.survey_pictures import waterfall_pictures
from .corrected_log import CorrectedLog
from .coverage import cover_of
from .detection import detect
from .disk import CannotWrite, scratch_raster, writing_to
from .geotiff import geotiff_names, write_geotiffs
from .inputs import Input
from .lines import Line, distinctly_named, read_lines, read_waterfall, record_name, write_line
from .options import SurveyOptions
from .search import find_sightings, find_water_column_echoes, open_swath, write_tiles
from .swaths import Waterfall
from .waterfall_files import waterfall_names, write_waterfall


class SurveyFolder:
    """`problems` name the inputs that could not be read, and `notes` what else the user should know of the whole."""

    def __init__(
        self,
        outputs: Outputs,
        options: SurveyOptions,
        dataset: bool,
        model: str | Path,
        device: str | None,
        engine: str | None,
    ) -> None:
        self.outputs, self.options, self.dataset = outputs, options, dataset
        self._model = model, device, engine
        # Through JSON, so that they compare equal to stored ones.
        self._settings = json.loads(json.dumps(dict(options.of_the_search(), model=model_digest(model), engine=engine)))
        earlier, self._damaged = read_lines(outputs)
        self._lines = {line.stem: line for line in earlier}
        self._given: set[str] = set()
        self.problems: list[str] = []
        self.notes: list[str] = []

    @cached_property
    def segmenter(self) -> Segmenter:
        """Loaded only if there is something to search."""
        segmenter = Segmenter.load(*self._model)
        target_classes(segmenter.classes)
        if not segmenter.facts.get("calibration"):
            tell("This model's confidences only rank its contacts. `mmseg-marine calibrate` makes them chances.")
        return segmenter

    def add(self, inputs: Sequence[Input]) -> None:
        sources = {str(item.path.resolve()) for item in inputs}
        for number, item in enumerate(inputs, start=1):
            tell(f"{item.name} ({number} of {len(inputs)})")
            try:
                contents = digest_of(item.files())
            except OSError as error:
                self.problems.append(f"{item.path} cannot be read ({error.strerror}).")
                continue
            earlier = self._earlier(item, contents, sources)
            if earlier is not None and self._is_current(earlier, contents):
                tell("  It is searched already.")
                line: Line | None = self._renamed(earlier, item)
            else:
                line = self._search(item, contents, earlier.stem if earlier else self._new_stem(item))
            if line is not None:
                self._lines[line.stem] = line
                self._given.add(line.stem)
                tell(*(f"  {note}" for note in line.notes))
        vars(self).pop("segmenter", None)  # The mosaics and the report need its memory.
        self._note_earlier_lines()

    def lines(self) -> list[Line]:
        return distinctly_named(self._lines.values())

    def _earlier(self, item: Input, contents: str, sources: set[str]) -> Line | None:
        """The line of the same file or, if that was moved or copied here, of the same contents."""
        free = [line for line in self._lines.values() if line.stem not in self._given]
        same_file = (line for line in free if line.source == str(item.path.resolve()))
        moved = (line for line in free if line.contents == contents and line.source not in sources)
        return next(same_file, None) or next(moved, None)

    def _is_current(self, line: Line, contents: str) -> bool:
        has_tiles = not self.dataset or (line.has_tiles and (self.outputs.root / "dataset").exists())
        return (line.contents, line.settings) == (contents, self._settings) and self._has_files(line) and has_tiles

    def _has_files(self, line: Line) -> bool:
        return all((self.outputs.root / name).exists() for name in line.files)

    def _renamed(self, earlier: Line, item: Input) -> Line:
        line = replace(earlier, name=item.name, source=str(item.path.resolve()))
        if (line.name, line.source) != (earlier.name, earlier.source):
            with writing_to(self.outputs.root):
                write_line(self.outputs, line, read_waterfall(self.outputs, earlier))
        return line

    def _new_stem(self, item: Input) -> str:
        stem, taken = Path(item.name).with_suffix("").as_posix(), set(map(fold, self._lines))
        return next(name for n in count(1) if fold(name := stem if n == 1 else f"{stem}-{n}") not in taken)

    def _search(self, item: Input, contents: str, stem: str) -> Line | None:
        outputs, segmenter = self.outputs, self.segmenter
        names = [*geotiff_names(stem), *waterfall_names(stem)]
        outputs.require_free(names)
        with writing_to(outputs.root):
            outputs.root.mkdir(parents=True, exist_ok=True)
        try:
            swath = open_swath(item, self.options, outputs.root)
        except CannotWrite:
            raise
        except (UserError, OSError) as error:
            self.problems.append(str(error))
            return None
        chances = scratch_raster(swath.picture.shape, outputs.root, item.path)
        regions = detect(segmenter, swath, chances)
        with writing_to(outputs.root):
            # From here on the earlier record would speak for files that it does not match.
            if record_name(stem) in outputs:
                (outputs.root / record_name(stem)).unlink(missing_ok=True)
            with ThreadPoolExecutor(1) as pool:
                sightings = pool.submit(find_sightings, swath, regions, self.options.min_length)
                pictures = pool.submit(waterfall_pictures, swath, chances, isinstance(swath, Waterfall))
                waterfall = pool.submit(write_waterfall, outputs, stem, swath, chances)
                is_mapped = write_geotiffs(outputs, stem, swath, chances)
            files = (geotiff_names(stem) if is_mapped else []) + waterfall.result()
            for name in set(names).difference(files):
                outputs.remove(name)
            if self.dataset:
                self._note(*write_tiles(outputs, stem, swath, chances))
            line = Line(
                stem=stem,
                name=item.name,
                source=str(item.path.resolve()),
                contents=contents,
                settings=self._settings,
                is_log=isinstance(swath, Waterfall),
                is_mapped=is_mapped,
                files=files,
                pixel_m=swath.pixel,
                cell_m=swath.echoes.cell if isinstance(swath, Waterfall) else None,
                reach_m=swath.half * swath.pixel if isinstance(swath, Waterfall) else 0.0,
                is_to_scale=not isinstance(swath, Waterfall) or swath.track.to_scale,
                has_tiles=self.dataset,
                notes=swath.notes,
                damage=swath.damage if isinstance(swath, CorrectedLog) else [],
                plan=swath.plan(),
                cover=cover_of(swath),
                sightings=sightings.result(),
                water_column=find_water_column_echoes(swath),
            )
            write_line(outputs, line, pictures.result())
        return line

    def _note_earlier_lines(self) -> None:
        kept = [line for line in self._lines.values() if line.stem not in self._given]
        if kept:
            self._note(
                f"The survey also keeps what was searched earlier: {abridge([line.source for line in kept])}. "
                f"To leave one out, delete its file in {self.outputs.root / 'lines'}."
            )
        if stale := [line.name for line in kept if line.settings != self._settings]:
            self._note(f"{abridge(stale)}: searched with another model or other options. Name it to search it again.")
        if bare := [line.name for line in kept if not self._has_files(line)]:
            self._note(f"{abridge(bare)}: some of its imagery was deleted. Name it to have that made again.")
        for name in set(self._damaged).difference(map(record_name, self._lines)):
            self.problems.append(
                f"{self.outputs.root / name} is damaged, so its line is left out. Name its input again, or delete it."
            )

    def _note(self, *notes: str) -> None:
        tell(*notes)
        self.notes += notes
