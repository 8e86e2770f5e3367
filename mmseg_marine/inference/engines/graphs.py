"""The engines that run a converted graph on the CPU, without torch. A graph takes any size."""

from __future__ import annotations

import io
import threading
from typing import Any

import numpy as np

from ...hardware import requested_threads
from ...parallel import usable_cores
from . import runtimes

_PRECISIONS = {"f32": "fp32", "f16": "fp16"}
_TILES_IN_A_BATCH = 16


class OpenVinoEngine:
    """`model` is a graph, or what `serialized` gave. Unless `exact`, it runs in the CPU's fastest precision.

    `tile_pixels` is the size of its tiles, if it works in tiles. One tile is too little work to share well between
    cores, so two run side by side, each on half of them.
    """

    def __init__(self, model: Any, exact: bool = False, tile_pixels: int = 0) -> None:
        # Unpinned, since decoding and writing share these cores. With 0 threads, OpenVINO chooses.
        options: dict[str, Any] = dict(INFERENCE_NUM_THREADS=requested_threads() or 0, ENABLE_CPU_PINNING=False)
        if exact:
            options["INFERENCE_PRECISION_HINT"] = "f32"
        core = runtimes.openvino().Core()
        start = core.import_model if isinstance(model, bytes) else core.compile_model
        self.exact, self.compiled = exact, start(model, "CPU", options)
        precision = self.compiled.get_property("INFERENCE_PRECISION_HINT").get_type_name()
        self.name = f"openvino {_PRECISIONS.get(precision, precision)}"
        self.request = self.compiled.create_infer_request()
        self.lock = threading.Lock()
        self.halves, self.batch_pixels = None, 1
        threads = self.compiled.get_property("INFERENCE_NUM_THREADS")
        if tile_pixels and threads % 2 == 0:
            halved = start(model, "CPU", dict(options, INFERENCE_NUM_THREADS=threads, NUM_STREAMS=2))
            # With more requests than streams, the next tile is ready when one ends.
            self.halves = runtimes.openvino().AsyncInferQueue(halved, 3)
            self.halves.set_callback(_keep_output)
            self.batch_pixels = _TILES_IN_A_BATCH * tile_pixels

    def __call__(self, batch: np.ndarray) -> np.ndarray:
        with self.lock:
            if self.halves is None or len(batch) == 1:
                return self.request.infer([batch], share_inputs=True, share_outputs=True)[0].copy()
            outputs: list[list[np.ndarray]] = [[] for _ in batch]
            for picture, output in zip(batch, outputs):
                self.halves.start_async([picture[None]], output)
            self.halves.wait_all()
            return np.concatenate([output.pop() for output in outputs])

    def serialized(self) -> bytes:
        """Compiled for this CPU and this release of OpenVINO."""
        stream = io.BytesIO()
        self.compiled.export_model(stream)
        return stream.getvalue()


def _keep_output(request: Any, kept: list[np.ndarray]) -> None:
    kept.append(request.get_output_tensor(0).data.copy())


class OnnxEngine:
    name = "onnxruntime fp32"
    batch_pixels = 1

    def __init__(self, model: bytes, output: int = 0) -> None:
        runtime = runtimes.onnxruntime()
        options = runtime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = requested_threads() or usable_cores(), 4
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self.session = runtime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        self.output = self.session.get_outputs()[output].name

    def __call__(self, batch: np.ndarray) -> np.ndarray:
        return self.session.run([self.output], {"image": batch})[0]
