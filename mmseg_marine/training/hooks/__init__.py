from .checkpoints import SafeCheckpointHook
from .distillation import DistillationHook
from .guards import FiniteLossHook, SingleSampleNormHook
from .progress import ProgressBarHook, ProgressPictureHook
from .weights import BackboneWeightsHook, CheckpointFitHook, FineTuneHook

__all__ = [
    "BackboneWeightsHook",
    "CheckpointFitHook",
    "DistillationHook",
    "FineTuneHook",
    "FiniteLossHook",
    "ProgressBarHook",
    "ProgressPictureHook",
    "SafeCheckpointHook",
    "SingleSampleNormHook",
]
