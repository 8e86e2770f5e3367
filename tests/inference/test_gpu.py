"""The GPU's engine and its fallbacks, with CUDA faked on the CPU."""

import itertools
import time
from contextlib import contextmanager, nullcontext
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from support import IMAGES_OF_MIXED_SIZES, agreement

from mmseg_marine import UserError, load
from mmseg_marine.inference.engines import pytorch, starting

CPU = torch.device("cpu")


class Stream:
    def __init__(self, device=None):
        self.device = device

    def wait_stream(self, other):
        pass


class FakeCuda:
    """A graph replays the call that the engine's network got during its capture, into the same output."""

    def __init__(self, monkeypatch):
        self.captures, self.replays, self.replay_works = [], 0, True
        fakes = dict(is_available=lambda: True, device_count=lambda: 1, Stream=Stream, current_stream=Stream)
        fakes |= dict(device=nullcontext, stream=nullcontext, CUDAGraph=SimpleNamespace, graph=self.graph)
        fakes |= dict(get_rng_state=torch.get_rng_state, set_rng_state=torch.set_rng_state)  # torch.export calls them.
        for name, fake in fakes.items():
            monkeypatch.setattr(torch.cuda, name, fake)
        monkeypatch.setenv("MMSEG_MARINE_ENGINE", "auto")

    @contextmanager
    def graph(self, graph, **options):
        calls = []
        hook = torch.nn.modules.module.register_module_forward_hook(lambda *call: calls.append(call))
        self.captures.append(dict(options, locked=pytorch._capturing.locked()))
        yield
        hook.remove()
        network, inputs, output = calls[-1]

        def replay():
            self.replays += 1
            if self.replay_works:
                output.copy_(network(*inputs))

        graph.replay = replay


class Channels(torch.nn.Module):
    def forward(self, pixels):
        return pixels.permute(0, 3, 1, 2).float()


@pytest.fixture
def cuda(monkeypatch):
    return FakeCuda(monkeypatch)


def feed(engine, frames):
    rng = np.random.default_rng(0)
    for batch in rng.integers(256, size=(frames, 1, 6, 8, 3), dtype=np.uint8):
        np.testing.assert_array_equal(engine(batch), batch.transpose(0, 3, 1, 2))


def test_a_long_feed_is_captured_once_on_its_own_stream_and_never_compiled(cuda, monkeypatch):
    monkeypatch.setattr(time, "perf_counter", itertools.count(step=60).__next__)
    monkeypatch.setattr(torch, "compile", lambda *arguments, **options: pytest.fail("compiled in mid-stream"))
    feed(pytorch.CudaEngine(Channels(), CPU), 30)
    (capture,) = cuda.captures
    assert capture["stream"].device == CPU and capture["capture_error_mode"] == "thread_local" and capture["locked"]
    assert cuda.replays > 25


def test_a_graph_that_replays_stale_logits_is_never_used(cuda, caplog):
    cuda.replay_works = False
    feed(pytorch.CudaEngine(Channels(), CPU), 12)
    assert len(cuda.captures) == 1 and "without CUDA graphs" in caplog.text


def test_a_card_without_kernels_gives_way_to_the_cpu_unless_it_was_asked_for(trained_run, cuda, monkeypatch, caplog):
    def without_kernels(network, device):
        if device.type == "cuda":
            raise RuntimeError("CUDA error: no kernel image is available\nCompile with TORCH_USE_CUDA_DSA")
        return pytorch.TorchEngine(network, device)

    monkeypatch.setattr(starting, "TorchEngine", without_kernels)
    monkeypatch.setattr(pytorch.CudaEngine, "__init__", lambda self, *arguments: without_kernels(*arguments))
    assert load(trained_run).engine.startswith("openvino")
    assert "no kernel image" in caplog.text
    with pytest.raises(UserError, match=r"no kernel image.*--device cpu"):
        load(trained_run, device="cuda")


@pytest.mark.parametrize("fault", [np.negative, lambda logits: logits * np.nan])
def test_half_precision_that_is_wrong_gives_way_to_float32(trained_run, cuda, monkeypatch, caplog, fault):
    start = pytorch.TorchEngine.__init__
    monkeypatch.setattr(pytorch.TorchEngine, "__init__", lambda self, network, device: start(self, network, CPU))
    monkeypatch.setattr(pytorch.CudaEngine, "in_half_precision", lambda self, batch: fault(self.exact(batch)))
    model = load(trained_run)
    assert model.engine == "torch fp32" and "other results" in caplog.text
    assert agreement(model, load(trained_run, "cpu", "torch"), IMAGES_OF_MIXED_SIZES[:1]) == 1
