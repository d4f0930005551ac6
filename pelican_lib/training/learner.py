"""A model with its optimizers, on one device or several: the arithmetic of one step."""

import math
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

import numpy as np
import torch
from accelerate import PartialState
from accelerate.utils import reduce
from torch.nn.functional import cross_entropy
from transformers import PreTrainedModel, SmolLM3Config

from pelican_lib.hardware import DTYPES, choose_device, choose_precision
from pelican_lib.training import attention
from pelican_lib.training.data import IGNORED, Batch, Sequences
from pelican_lib.training.models import blocks
from pelican_lib.training.optimizers import make_optimizers, rate_share
from pelican_lib.training.settings import TrainingSettings


def processes(settings: TrainingSettings) -> tuple[PartialState, torch.device]:
    """The processes that ``accelerate launch`` started, or this one alone; and our device."""
    device = choose_device(settings.device)
    group = PartialState(cpu=device.type == "cpu")
    return group, group.device if group.num_processes > 1 else device


class Learner:
    """Takes optimizer steps. How a batch is split over devices and passes doesn't change one."""

    def __init__(self, model: PreTrainedModel, settings: TrainingSettings) -> None:
        self.settings = settings
        self.group, self.device = processes(settings)
        self.precision = choose_precision(self.device, settings.precision)
        self.model = model.to(self.device).train()
        self.optimizers = make_optimizers(self.model, settings)
        self.scaler = torch.amp.GradScaler(self.device.type, enabled=self.precision == "fp16")
        # A CPU is fastest when a pass fits its cache; a GPU, when it is kept full.
        default_tokens = 1536 if self.device.type == "cpu" else 8192
        self.max_tokens = settings.micro_batch_tokens or default_tokens
        self.compiled = False
        self._use_attention(attention.NAME)

    def step(self, data: Sequences, rows: np.ndarray, step: int) -> float:
        """Learn from these rows. Returns their mean loss for each predicted token."""
        batches = self._own_batches(data, rows)
        predicted = self._count_predicted(batches)
        total = torch.zeros((), device=self.device)
        with self._stance(self.compiled):
            for batch in batches:
                loss = self._summed_loss(batch) / predicted
                self.scaler.scale(loss).backward()
                total += loss.detach()
        self._share_gradients()
        for optimizer in self.optimizers:
            self.scaler.unscale_(optimizer)
        if self.settings.recipe == "paper":  # as transformers' Trainer does; Muon needs none
            torch.nn.utils.clip_grad_norm_(self.model.parameters(), 1.0)
        for optimizer in self.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = group["peak_lr"] * rate_share(step, self.settings)
            self.scaler.step(optimizer)
        self.scaler.update()
        self.model.zero_grad()
        return self._sum(total)

    def mean_loss(self, data: Sequences) -> float:
        """The loss for each predicted token of all of ``data``."""
        batches = self._own_batches(data, np.arange(len(data)))
        with self.evaluating():
            total = math.fsum(self._summed_loss(batch).item() for batch in batches)
        return self._sum(total) / self._count_predicted(batches)

    @contextmanager
    def evaluating(self) -> Iterator[PreTrainedModel]:
        """The model without dropout, gradients or compiled code, which new shapes would redo."""
        self._use_attention("sdpa")  # ours knows no padding on the left, and no cache
        try:
            with torch.no_grad(), self._stance(compiled=False):
                yield self.model.eval()
        finally:
            self.model.train()
            self._use_attention(attention.NAME)

    def compile(self, data: Sequences) -> None:
        """Fuse the blocks' small operations, unless that fails here, as without a C++ compiler.

        The blocks share one compiled program, which is several times quicker to build than the
        whole model's.
        """
        # The pool of compiler processes takes longer to start than our few kernels to build.
        os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")
        rows = np.arange(min(self.settings.batch_size, len(data)))
        try:
            for block in blocks(self.model):
                block.compile(dynamic=True)
            self._summed_loss(data.batches(rows, self.max_tokens)[0]).backward()
            self.compiled = True
        except RuntimeError:
            self.compiled = False
        self.model.zero_grad()

    def _use_attention(self, name: str) -> None:
        if isinstance(self.model.config, SmolLM3Config):
            self.model.set_attn_implementation(name)

    def _stance(self, compiled: bool) -> AbstractContextManager[None]:
        return torch.compiler.set_stance("default" if compiled else "force_eager")

    def _own_batches(self, data: Sequences, rows: np.ndarray) -> list[Batch]:
        own = rows[self.group.process_index :: self.group.num_processes]
        return data.batches(own, self.max_tokens)

    def _count_predicted(self, batches: list[Batch]) -> float:
        return max(self._sum(sum(int((batch.targets != IGNORED).sum()) for batch in batches)), 1)

    def _summed_loss(self, batch: Batch) -> torch.Tensor:
        inputs, targets = (torch.from_numpy(part).to(self.device) for part in batch)
        with torch.autocast(self.device.type, DTYPES[self.precision], self.precision != "fp32"):
            mask = torch.ones_like(inputs)  # or transformers searches each row for packed sequences
            logits = self.model(inputs, attention_mask=mask, use_cache=False).logits
        return cross_entropy(logits.flatten(0, 1).float(), targets.flatten(), reduction="sum")

    def _sum(self, value: torch.Tensor | float) -> float:
        """The sum of a number over the processes."""
        if self.group.num_processes > 1:
            value = reduce(torch.as_tensor(value, device=self.device), "sum")
        return float(value)

    def _share_gradients(self) -> None:
        if self.group.num_processes == 1:
            return
        weights = list(self.model.parameters())
        own = [torch.zeros_like(w) if w.grad is None else w.grad for w in weights]
        summed = reduce(torch.cat([gradient.flatten() for gradient in own]), "sum")
        for weight, part in zip(weights, summed.split([w.numel() for w in weights]), strict=True):
            weight.grad = part.view_as(weight)
