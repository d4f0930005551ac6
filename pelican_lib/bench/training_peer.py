"""GPT-2 under transformers' Trainer and AdamW, given every advantage that costs no code."""

import tempfile
import time
from typing import Any

import numpy as np
import pandas as pd
import torch
from transformers import (
    GPT2LMHeadModel,
    PrinterCallback,
    Trainer,
    TrainerCallback,
    TrainingArguments,
)

from pelican_lib.experiments.calcutec.settings import Settings
from pelican_lib.training.data import IGNORED, Sequences
from pelican_lib.training.recipes import Paper


class Referee(TrainerCallback):
    """Times the steps but not the evaluations, and stops at the target loss or the time limit."""

    def __init__(self, target: float, limit: float) -> None:
        self.target, self.limit = target, limit
        self.rows: list[dict[str, float]] = []
        self.spent = self.lap = 0.0

    def on_train_begin(self, *_: Any, **__: Any) -> None:
        self.lap = time.process_time()

    def on_step_end(self, *_: Any, **__: Any) -> None:
        now = time.process_time()
        self.spent, self.lap = self.spent + now - self.lap, now

    def on_evaluate(self, _: Any, state: Any, control: Any, **found: Any) -> None:
        loss = found["metrics"]["eval_loss"]
        self.rows.append(
            {"step": state.global_step, "cpu_seconds": self.spent, "validation_loss": loss}
        )
        control.should_training_stop |= loss <= self.target or self.spent >= self.limit
        self.lap = time.process_time()


def train_peer(
    settings: Settings,
    data: Sequences,
    validation: Sequences,
    vocabulary_size: int,
    rate: float,
    target: float,
    limit: float,
) -> pd.DataFrame:
    """The peer's validation loss against its CPU time, until it reaches either bound."""
    config = Paper().config(settings, vocabulary_size, settings.context)
    # With fresh documents at every step, dropout would only slow it down. So would GPT-2's own
    # activation, which is this same function written out in several passes.
    config.update({"resid_pdrop": 0.0, "embd_pdrop": 0.0, "attn_pdrop": 0.0})
    config.update({"activation_function": "gelu_pytorch_tanh", "use_cache": False})
    referee = Referee(target, limit)
    with tempfile.TemporaryDirectory() as folder:
        arguments = TrainingArguments(
            folder,
            use_cpu=True,
            seed=settings.seed,
            max_steps=10 * settings.steps,
            per_device_train_batch_size=settings.batch_size,
            per_device_eval_batch_size=len(validation),  # one mean over all tokens, as ours is
            learning_rate=rate,
            lr_scheduler_type="constant_with_warmup",
            warmup_steps=settings.warmup_steps,
            eval_strategy="steps",
            eval_steps=2 * settings.eval_every,
            prediction_loss_only=True,
            logging_strategy="no",
            save_strategy="no",
            report_to="none",
            disable_tqdm=True,
        )
        trainer = Trainer(
            model_init=lambda: GPT2LMHeadModel(config),
            args=arguments,
            train_dataset=_documents(data),
            eval_dataset=_documents(validation),
            data_collator=_collate,
            callbacks=[referee],
        )
        trainer.remove_callback(PrinterCallback)
        trainer.train()
    return pd.DataFrame(referee.rows)


def _documents(data: Sequences) -> list[dict[str, np.ndarray]]:
    return [{"input_ids": tokens} for tokens in np.split(data.tokens, data.offsets[1:-1])]


def _collate(documents: list[dict[str, np.ndarray]]) -> dict[str, torch.Tensor]:
    """Pad on the right with no attention mask, which keeps the fast causal kernel."""
    rows = [torch.from_numpy(document["input_ids"]).long() for document in documents]
    labels = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=IGNORED)
    inputs = labels.clamp(min=0)
    labels[:, 0] = IGNORED  # Trainer would count this token, never predicted, in the loss's mean
    return {"input_ids": inputs, "labels": labels}
