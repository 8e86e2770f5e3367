"""Parts of a Runner that several hooks need."""

from __future__ import annotations

from mmengine.model import BaseTTAModel, is_model_wrapper
from mmengine.runner import BaseLoop, Runner
from mmseg.models import EncoderDecoder


def segmentor_of(runner: Runner) -> EncoderDecoder:
    model = runner.model
    while is_model_wrapper(model) or isinstance(model, BaseTTAModel):
        model = model.module
    return model


def is_training_run(runner: Runner) -> bool:
    # Reading `runner.train_loop` would build it, and the training data with it.
    return isinstance(runner._train_loop, BaseLoop)
