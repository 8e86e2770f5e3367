"""Everything that is measured on one finished run. Each part is stored in its folder, with all that it depends on."""

from __future__ import annotations

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from importlib.metadata import version
from typing import Any, NamedTuple

import numpy as np

from ..bench.engines import network_costs
from ..bench.worker import latencies
from ..datasets.folder import DataFolder
from ..evaluation.scoring import alignment_for, evaluate_model
from ..evaluation.selection import Selection
from ..files import read_text
from ..hardware import describe_hardware
from ..inference.engines.choosing import requested_engine
from ..inference.run_folder import HISTORY, model_digest
from ..inference.segmenter import Segmenter
from ..outputs import Outputs
from .plan import FORMAT, Run
from .robustness import spread, stress

THUMBNAILS = "thumbnails.npz"
_MOST_THUMBNAILS = 120
_TIMED_S = 1.0


class Exam(NamedTuple):
    """The images of a folder that models are scored on."""

    data: DataFolder
    selection: Selection

    @property
    def digest(self) -> str:
        content = [self.data.fingerprint, [sample.name for sample in self.selection.samples]]
        return hashlib.sha256(json.dumps(content).encode()).hexdigest()


class Measurements:
    """It holds an engine, so keep only what `take` returns."""

    def __init__(self, run: Run, outputs: Outputs, engine: str | None) -> None:
        self.run, self.outputs, self.engine = run, outputs, engine
        # The machine decides the engine's precision as well as its speed.
        self.conditions = dict(
            model=model_digest(run.model),
            engine=requested_engine(engine),
            machine=describe_hardware(),
            code=[FORMAT, version("mmseg-marine")],
        )

    def take(self, test: Exam, others: Sequence[Exam], in_full: bool) -> dict[str, Any]:
        """Speed, robustness and pictures hardly vary between seeds, so only a model's first run is taken in full."""
        if in_full and not self.outputs.is_intact(self._name(THUMBNAILS)):
            self.outputs.remove(self._name("test.json"))
        taken = dict(
            test=self._stored("test", test, lambda exam: self._test(exam, in_full)),
            others=[self._stored(f"other-{other.digest[:12]}", other, self._other) for other in others],
            history=self._history(),
        )
        if in_full:
            taken["speed"] = self._stored("speed", test, self._speed)
            taken["robustness"] = self._stored("robustness", test, self._robustness)
        return taken

    @cached_property
    def segmenter(self) -> Segmenter:
        return Segmenter.load(self.run.model, engine=self.engine)

    def _name(self, file: str) -> str:
        return (self.run.folder / file).relative_to(self.outputs.root).as_posix()

    def _stored(self, part: str, exam: Exam, measure: Callable[[Exam], Any]) -> Any:
        name, key = self._name(f"{part}.json"), dict(self.conditions, images=exam.digest)
        path = self.outputs.root / name
        if not self.outputs.is_intact(name) or json.loads(read_text(path))["of"] != key:
            self.outputs.require_free([name])
            self.outputs.remove(name)  # First, so that it cannot outlive a kill beside newer thumbnails.
            self.outputs.write_text(name, json.dumps(dict(of=key, measured=measure(exam))))
        return json.loads(read_text(path))["measured"]

    def _test(self, exam: Exam, with_thumbnails: bool) -> dict[str, Any]:
        samples = exam.selection.samples
        pictured = {sample.name for sample in spread(samples, _MOST_THUMBNAILS)} if with_thumbnails else set()
        evaluation = evaluate_model(self.segmenter, *exam, pictured)
        self.outputs.remove(self._name(THUMBNAILS))
        if with_thumbnails:
            masks: Any = {str(n): evaluation.thumbnails[s.name] for n, s in enumerate(samples) if s.name in pictured}
            with self.outputs.writing(self._name(THUMBNAILS)) as partial:
                np.savez_compressed(partial, **masks)
        return dict(
            classes=list(evaluation.alignment.classes),
            notes=evaluation.alignment.notes,
            scores=evaluation.scores,
            boat_counts=dict(sum((image.boat for image in evaluation.counts), Counter())),
            confusions={image.image: image.confusion.tolist() for image in evaluation.counts},
        )

    def _other(self, exam: Exam) -> dict[str, Any]:
        scores = evaluate_model(self.segmenter, *exam).scores
        return dict(classes=list(scores["classes"]), confusion=scores["confusion"])

    def _speed(self, exam: Exam) -> dict[str, Any]:
        image = exam.data.read(exam.selection.samples[0])[0]
        parameters, gmac, weight_mb = network_costs(self.run.model, (image.shape[1], image.shape[0]))
        latencies(self.segmenter.mask, image, _TIMED_S / 4)
        return dict(
            parameters=parameters,
            gmac=gmac,
            weight_mb=weight_mb,
            latency_ms=float(np.median(latencies(self.segmenter.mask, image, _TIMED_S))),
            engine=self.segmenter.engine.name,
            working_size=self.segmenter.resized(image).shape[1::-1],
        )

    def _robustness(self, exam: Exam) -> dict[str, Any]:
        return stress(self.segmenter, exam.data, exam.selection.samples, alignment_for(self.segmenter, exam.data))

    def _history(self) -> dict[str, list]:
        path = self.run.model.with_name(HISTORY)
        return json.loads(read_text(path)) if path.is_file() else {}
