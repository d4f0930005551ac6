"""A model with its optimizers, on one device or several: the arithmetic of one step."""

import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext

import numpy as np
import torch
from accelerate import Accelerator, DistributedDataParallelKwargs, PartialState
from accelerate.utils import reduce
from torch import Tensor
from torch.nn.functional import cross_entropy
from transformers import PreTrainedModel

from pelican_lib.hardware import (
    DTYPES,
    any_shape_attention,
    choose_device,
    choose_precision,
    has_quick_integers,
)
from pelican_lib.settings.hardware import InferencePrecision
from pelican_lib.training import kernel
from pelican_lib.training.data import IGNORED, Sequences
from pelican_lib.training.kernel.binding import library
from pelican_lib.training.muon import Muon
from pelican_lib.training.optimizers import make_optimizers, rate_share
from pelican_lib.training.recipes import RECIPES, blocks, recipe_of
from pelican_lib.training.settings import TrainingSettings

Pass = tuple[Tensor, Tensor]
"""A batch's inputs and targets, on the device."""

# Timing kernels takes long, and gives noise while other runs share the GPU.
_NO_TUNING = {"triton.autotune_pointwise": False, "shape_padding": False}
_MOST_PROGRAMS = 64  # torch's own limit of 8 is soon met by a process that trains many models


def processes(settings: TrainingSettings) -> tuple[PartialState, torch.device]:
    """The processes that ``accelerate launch`` started, or this one alone; and our device."""
    device = choose_device(settings.device)
    group = PartialState(cpu=device.type == "cpu")
    return group, group.device if group.num_processes > 1 else device


class Learner:
    """Takes optimizer steps. How a batch is split over devices and passes doesn't change one."""

    def __init__(self, model: PreTrainedModel, settings: TrainingSettings) -> None:
        self.settings, self.recipe = settings, recipe_of(settings)
        self.group, self.device = processes(settings)
        self.precision = choose_precision(self.device, settings.precision)
        self.products: InferencePrecision = self.precision  # until the kernel chooses its own
        self.model = model.to(self.device).train()
        self.optimizers = make_optimizers(self.model, settings)
        self.scaler = torch.amp.GradScaler(self.device.type, enabled=self.precision == "fp16")
        self.max_tokens = settings.micro_batch_tokens or _tokens_in_a_pass(self.device)
        self.compiled = False
        self.kernel: kernel.Kernel | None = None
        self._use_attention(self.recipe.attention)
        self.accelerator: Accelerator | None = None
        self.replica: torch.nn.Module = self.model  # among several, it shares gradients
        if self.group.num_processes > 1:
            self.accelerator = _accelerator(self.device)
            self.replica = self.accelerator.prepare_model(self.model)

    def step(self, data: Sequences, rows: np.ndarray, step: int) -> float:
        """Learn from these rows. Returns their mean loss for each predicted token."""
        share = rate_share(step, self.settings)
        if self.kernel is None or self.kernel.data is not data:
            return float(self.update(self._own_passes(data, rows), share))
        loss = self.kernel.backward(rows)
        self._descend(share)
        return loss

    def update(self, passes: Sequence[Pass], share: float | Tensor) -> Tensor:
        """One step at this share of the peak rate. Nothing here waits for the device."""
        predicted = self._count_predicted(passes)
        total = torch.zeros((), device=self.device)
        passes = passes or [self._empty_pass()]  # a process with no rows must still join the others
        with self._stance(self.compiled):
            for number, each in enumerate(passes, 1):
                with self._sharing(number == len(passes)):
                    loss = self._summed_loss(each) / predicted
                    # Accelerate takes the mean of the processes' gradients, and we want their sum.
                    self.scaler.scale(loss * self.group.num_processes).backward()
                total += loss.detach()
        self._descend(share)
        return self._sum(total)

    def mean_loss(self, data: Sequences) -> float:
        """The loss for each predicted token of all of ``data``."""
        passes = self._own_passes(data, np.arange(len(data)))
        total = torch.zeros((), dtype=torch.float64, device=self.device)
        with self.evaluating():
            for each in passes:
                total += self._summed_loss(each)
        return float(self._sum(total) / self._count_predicted(passes))

    @contextmanager
    def evaluating(self) -> Iterator[PreTrainedModel]:
        """The model without dropout, gradients or compiled code, which new shapes would redo."""
        self._use_attention("sdpa")  # ours knows no padding on the left, and no cache
        try:
            with torch.no_grad(), self._stance(compiled=False), any_shape_attention():
                yield self.model.eval()
        finally:
            self.model.train()
            self._use_attention(self.recipe.attention)

    def use_kernel(self, data: Sequences, products: InferencePrecision | None = None) -> bool:
        """Take the steps on ``data`` with our C++ kernel, if it serves this model and machine."""
        alone_on_cpu = self.device.type == "cpu" and self.group.num_processes == 1
        ours = type(self.recipe) in RECIPES.values()  # a subclass may change anything
        if not (alone_on_cpu and ours and kernel.fits(self.model)):
            return False
        free = self.settings.precision == "auto" and self.precision == "fp32"
        products = products or ("int16" if free and has_quick_integers() else self.precision)
        if (functions := library(products)) is None:
            return False
        self.products = products
        self.kernel = kernel.Kernel(self.model, data, functions)
        for optimizer in self.optimizers:
            if isinstance(optimizer, Muon):
                optimizer.orthogonalise = self.kernel.orthogonalise
        return True

    def compile(self, data: Sequences) -> None:
        """Compile for batches of any shape."""
        rows = np.arange(min(self.settings.batch_size, len(data)))
        inputs, targets = map(self._tensor, data.batches(rows, self.max_tokens)[0])
        self.compile_for((inputs, targets), dynamic=True)

    def compile_for(self, example: Pass, dynamic: bool) -> None:
        """Fuse the blocks' small operations, unless that fails here, as without a C++ compiler.

        The blocks share one compiled program, which is several times quicker to build than the
        whole model's.
        """
        # The pool of compiler processes takes longer to start than our few kernels to build.
        os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")
        torch._dynamo.config.recompile_limit = _MOST_PROGRAMS
        try:
            for block in blocks(self.model):
                block.compile(dynamic=dynamic, options=_NO_TUNING)
            with self._sharing(False):
                self._summed_loss(example).backward()
            self.compiled = True
        except RuntimeError:
            self.compiled = False
        self.model.zero_grad()

    def release(self) -> None:
        """Leave the model as plain as it came."""
        self.accelerator, self.replica = None, self.model
        self._use_attention("sdpa")
        for block in blocks(self.model):
            block._compiled_call_impl = None

    def _descend(self, share: float | Tensor) -> None:
        for optimizer in self.optimizers:
            self.scaler.unscale_(optimizer)
        if self.recipe.clip:
            torch.nn.utils.clip_grad_norm_(self.model.parameters(), self.recipe.clip)
        for optimizer in self.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = group["peak_lr"] * share
            self.scaler.step(optimizer)
        self.scaler.update()
        self.model.zero_grad()

    def _use_attention(self, name: str | None) -> None:
        if self.recipe.attention:
            self.model.set_attn_implementation(name)

    def _stance(self, compiled: bool) -> AbstractContextManager[None]:
        return torch.compiler.set_stance("default" if compiled else "force_eager")

    def _own_passes(self, data: Sequences, rows: np.ndarray) -> list[Pass]:
        own = rows[self.group.process_index :: self.group.num_processes]
        return [(self._tensor(x), self._tensor(y)) for x, y in data.batches(own, self.max_tokens)]

    def _empty_pass(self) -> Pass:
        inputs = torch.zeros((1, 1), dtype=torch.long, device=self.device)
        return inputs, torch.full_like(inputs, IGNORED)

    def _tensor(self, values: np.ndarray) -> Tensor:
        return torch.from_numpy(values).to(self.device)

    def _count_predicted(self, passes: Sequence[Pass]) -> Tensor:
        count = torch.zeros((), device=self.device)
        for _, targets in passes:
            count += (targets != IGNORED).sum()
        return self._sum(count).clamp(min=1)

    def _summed_loss(self, batch: Pass) -> Tensor:
        inputs, targets = batch
        with torch.autocast(self.device.type, DTYPES[self.precision], self.precision != "fp32"):
            mask = torch.ones_like(inputs)  # or transformers searches each row for packed sequences
            logits = self.replica(inputs, attention_mask=mask, use_cache=False).logits
        # Summing in the loss's own kernel would leave all but one of a GPU's cores idle.
        return cross_entropy(
            logits.flatten(0, 1).float(), targets.flatten(), reduction="none"
        ).sum()

    def _sum(self, value: Tensor) -> Tensor:
        """The sum of a number over the processes."""
        return reduce(value, "sum") if self.group.num_processes > 1 else value

    def _sharing(self, share: bool) -> AbstractContextManager[object]:
        """Only a step's last pass shares gradients, as processes may differ in their passes."""
        if share or self.accelerator is None:
            return nullcontext()
        return self.accelerator.no_sync(self.replica)


def _accelerator(device: torch.device) -> Accelerator:
    """It only shares gradients: the precision and the compiling are those of our settings."""
    # A researcher's recipe may have weights that a pass doesn't use.
    options = DistributedDataParallelKwargs(find_unused_parameters=True, broadcast_buffers=False)
    return Accelerator(
        cpu=device.type == "cpu",
        mixed_precision="no",
        dynamo_backend="no",
        kwargs_handlers=[options],
    )


def _tokens_in_a_pass(device: torch.device) -> int:
    """A CPU is fastest when a pass fits its cache; a GPU, when it is kept full."""
    if device.type == "cpu":
        return 1536
    return min(512 * (torch.cuda.get_device_properties(device).total_memory // 2**30), 2**15)
