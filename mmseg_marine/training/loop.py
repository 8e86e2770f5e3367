from __future__ import annotations

from typing import Any

import torch
from mmengine.dist import broadcast, get_rank
from mmengine.runner import IterBasedTrainLoop, Runner
from mmseg.registry import LOOPS
from torch import nn

from ..datasets.sampler import ResumableSampler
from ..parallel import usable_cores


@LOOPS.register_module()
class ResumableTrainLoop(IterBasedTrainLoop):
    """Resumes at once, where mmengine's loop loads every earlier batch again, and ends as if never stopped."""

    _iter: int

    def __init__(self, runner: Runner, dataloader: Any, *args: Any, **kwargs: Any) -> None:
        if isinstance(dataloader, dict):
            # On a CPU, a loading process that shares a core with the network stalls all of its threads.
            spare = usable_cores() if torch.cuda.is_available() else usable_cores() // 8
            workers = min(dataloader.get("num_workers", 0), spare)
            dataloader = {**dataloader, "num_workers": workers, "persistent_workers": workers > 0}
            dataloader.setdefault("pin_memory", torch.cuda.is_available())
        super().__init__(runner, dataloader, *args, **kwargs)

    def run(self) -> nn.Module:
        runner = self.runner
        runner.call_hook("before_train")
        runner.call_hook("before_train_epoch")
        if self._iter:
            if isinstance(self.dataloader.sampler, ResumableSampler):
                self.dataloader.sampler.start = self._iter * self.dataloader.batch_size
                self.dataloader_iterator: Any = iter(self.dataloader)
            # The checkpoint is written before its validation, which the interruption may have cut short.
            self._validate_if_due()
        while self._iter < self._max_iters and not self.stop_training:
            runner.model.train()
            batch = next(self.dataloader_iterator)
            torch.manual_seed(hash((runner.seed, get_rank(), self._iter)) % 2**31)  # For dropout.
            self.run_iter(batch)
            self._validate_if_due()
        runner.call_hook("after_train_epoch")
        runner.call_hook("after_train")
        return runner.model

    def _validate_if_due(self) -> None:
        self._decide_current_val_interval()
        due = self._iter % self.val_interval == 0 or self._iter == self._max_iters
        if self.runner.val_loop is not None and self._iter >= self.val_begin and due:
            # Every process must score the model that is saved, which has the first one's BN statistics.
            for buffer in self.runner.model.buffers():
                broadcast(buffer)
            self.runner.val_loop.run()
