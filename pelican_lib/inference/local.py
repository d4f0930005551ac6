"""A Hugging Face causal model on this machine: it generates, and scores continuations."""

import math
from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property
from itertools import takewhile
from typing import Self

import numpy as np
import torch
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from pelican_lib import hardware, thinking
from pelican_lib.errors import PelicanError
from pelican_lib.files.storage import digest
from pelican_lib.inference import layers, loading
from pelican_lib.inference.encoding import encode_all
from pelican_lib.inference.engine import engine_for, window_of
from pelican_lib.inference.interface import Completion, check_request
from pelican_lib.inference.protocols import Engine
from pelican_lib.inference.store import Store
from pelican_lib.inference.tokens import checked_ids
from pelican_lib.inference.tree import common_length
from pelican_lib.inference.writer import Choose, TextWriter, sampler
from pelican_lib.progress import progress
from pelican_lib.settings.hardware import Device, InferencePrecision, InferenceSettings

PAIRS_AT_ONCE = 2048  # bounds the memory taken, and what an interruption can lose


class LocalModel:
    """A Hugging Face causal model and its tokenizer. ``load`` makes one.

    Results are kept on disk under its name, revision and precision. Without a ``revision`` nothing
    says that the weights are the same, so nothing is kept.

    Example:
        >>> from pelican_lib.inference.local import LocalModel
        >>> model = LocalModel.load("HuggingFaceTB/SmolLM2-135M-Instruct")
        >>> start = "The capital of France is"
        >>> paris, rome = model.score([(start, " Paris"), (start, " Rome")])
        >>> print(paris > rome)
        True
        >>> [completion] = model.generate(["1, 2, 3,"], max_new_tokens=12, stop=["6"])
        >>> completion.text, completion.finish
        (' 4, 5, ', 'stop')
    """

    def __init__(
        self,
        model: PreTrainedModel,
        tokenizer: PreTrainedTokenizerBase,
        name: str = "",
        revision: str = "",
        *,
        cache: bool = True,
        batch_size: int | None = None,
        reasoning_budget: int = 0,
        int16: bool = False,
    ) -> None:
        self.model, self.tokenizer, self.name, self.revision = model, tokenizer, name, revision
        self.window, self.batch_size = window_of(model), batch_size
        self.reasoning_budget = reasoning_budget or thinking.ROOM
        self.precision = {dtype: name for name, dtype in hardware.DTYPES.items()}[model.dtype]
        if int16:
            _check_int16(model)
            self.precision = "int16"
        identity = {"model": name, "revision": revision, "precision": self.precision}
        self._store = Store(
            identity | {"device": model.device.type} if cache and revision else None
        )
        self._start = self._start_tokens()
        self._anchor = self._tokenise(["a"])[0]
        self._anchor_size = len(self._spell(self._anchor))

    @classmethod
    def load(
        cls,
        name: str,
        device: Device = "auto",
        precision: InferencePrecision = "auto",
        *,
        cache: bool = True,
        batch_size: int | None = None,
        reasoning_budget: int = 0,
    ) -> Self:
        """Load a model. Only safetensors are read, and none of the model's code is run.

        Args:
            name: Its name on the Hugging Face hub, or its folder.
            device: Where it runs. ``auto`` takes the best that there is.
            precision: ``fp32``, ``bf16``, ``fp16`` or ``int16``. ``auto`` goes by the device.
            cache: Whether to keep and reuse results under ``PELICAN_RUNS``.
            batch_size: The most rows that decode together.
            reasoning_budget: More tokens for a row that runs out after thinking. 0 gives 4,096.

        Returns:
            The model.

        Raises:
            UnavailableError: If it can't be had.
        """
        InferenceSettings(device=device, precision=precision)
        chosen = hardware.choose_device(device)
        floats = "fp32" if precision == "int16" else precision
        dtype = hardware.DTYPES[hardware.choose_precision(chosen, floats)]
        model, tokenizer, revision = loading.load(name, dtype)
        return cls(
            model.to(chosen),
            tokenizer,
            name,
            revision,
            cache=cache,
            batch_size=batch_size,
            reasoning_budget=reasoning_budget,
            int16=precision == "int16",
        )

    @cached_property
    def engine(self) -> Engine:
        """What runs the model. It is made at first use, which a resumed run may never reach."""
        return engine_for(self.model, self.batch_size, self.precision == "int16")

    def encode(self, texts: Sequence[str]) -> list[np.ndarray]:
        """Token ids, after any that start each of the model's texts. Special tokens stay text."""
        return [np.concatenate([self._start, ids]) for ids in encode_all(self._tokenise, texts)]

    def decode(self, ids: list[int]) -> str:
        """What the tokens spell when they continue a text.

        Some tokenizers drop the space that starts a text, so we decode them after a letter. The
        prompt's own last tokens would not do, since they can start inside a character.
        """
        return self._spell(self._anchor + ids)[self._anchor_size :]

    def count_tokens(self, text: str) -> int:
        """How much of ``window`` the text takes."""
        return len(self.encode([text])[0])

    def score(self, pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        """Score continuations. What the contexts share is computed once.

        Args:
            pairs: Each is a context and its continuation, which are tokenised together. A token
                that spans the join belongs to the continuation.

        Returns:
            Each continuation's log-probability, summed over its tokens.
        """
        keys = [digest("score", *pair) for pair in pairs]
        scores = self._store.find(keys)
        first = {key: index for index, key in reversed(list(enumerate(keys)))}
        missing = sorted(
            (i for key, i in first.items() if key not in scores), key=lambda i: pairs[i]
        )
        with progress(None, "Scoring", total=len(missing)) as bar:
            for start in range(0, len(missing), PAIRS_AT_ONCE):
                part = {index: pairs[index] for index in missing[start : start + PAIRS_AT_ONCE]}
                new = dict(zip((keys[index] for index in part), self._score(part), strict=True))
                self._store.keep(new)
                scores |= new
                bar.update(len(part))
        return np.array([scores[key] for key in keys], float)

    def generate(
        self,
        prompts: Sequence[str],
        *,
        max_new_tokens: int,
        stop: Sequence[str] = (),
        temperature: float = 0.0,
        seed: int = 0,
        choose: Choose | None = None,
    ) -> list[Completion]:
        """Complete each prompt. What the prompts share is computed once.

        Args:
            prompts: The texts. No chat template is applied.
            max_new_tokens: The most tokens in a completion. A row that runs out after thinking
                starts again, with ``reasoning_budget`` more.
            stop: A completion ends before the first of these strings.
            temperature: 0 decodes greedily, and more samples.
            seed: With the prompt, it decides a sample.
            choose: A function of ``(row, generated, logits)`` that returns each token's id. What it
                does can't be known from outside, so its completions are not kept on disk.

        Returns:
            A ``Completion`` for each prompt, in order.
        """
        check_request(prompts, max_new_tokens, stop)
        if not 0 <= temperature < math.inf:
            raise PelicanError(f"The temperature must be 0 or more, not {temperature}.")
        if temperature and choose:
            raise PelicanError("Give a temperature or `choose`, not both.")
        encoded = [ids if len(ids) else self._lone_start() for ids in self.encode(prompts)]
        arrays = checked_ids(self.model, encoded, max_new_tokens)
        sampling = [temperature, seed] if temperature else None
        limits = [max_new_tokens, self.reasoning_budget]
        keys = [digest("generate", p, limits, sorted(stop), sampling) for p in prompts]
        store = Store(None) if choose else self._store
        kept = store.find(keys)
        results = {row: Completion(**kept[key]) for row, key in enumerate(keys) if key in kept}
        rows, limit = [row for row in range(len(keys)) if row not in results], max_new_tokens
        room = self.window + 1 - max(map(len, arrays), default=0)
        most = limit if choose else min(limit + self.reasoning_budget, room)
        while rows:
            asked, again = [arrays[row] for row in rows], []
            chooser = sampler(asked, temperature, seed) if temperature else choose
            writer = TextWriter(len(asked), self.decode, limit, stop, self._end_ids(), chooser)
            finished = self.engine.write(asked, limit, writer)
            for place in progress(finished, "Generating", total=len(rows)):
                found = writer.completions[place]
                if found.thinking and found.finish == "length" and limit < most:
                    again.append(rows[place])
                else:
                    results[rows[place]] = found
                    store.keep({keys[rows[place]]: asdict(found)})
            rows, limit = again, most
        return [results[row] for row in range(len(keys))]

    def _score(self, pairs: dict[int, tuple[str, str]]) -> list[float]:
        contexts = self.encode([context for context, _ in pairs.values()])
        wholes = self.encode([context + continuation for context, continuation in pairs.values()])
        inputs, positions, targets = [], [], []
        for index, context, whole in zip(pairs, contexts, wholes, strict=True):
            split = common_length(context, whole)
            if split == len(whole):
                raise PelicanError(f"The continuation of pair {index} has no tokens.")
            if split == 0:
                whole, split = np.concatenate([self._lone_start(), whole]), 1
            if len(whole) - 1 > self.window:
                raise PelicanError(
                    f"Pair {index} has {len(whole)} tokens, but the model's window is "
                    f"{self.window}. Use fewer or shorter demonstrations."
                )
            inputs.append(whole[:-1])
            positions.append(np.arange(split - 1, len(whole) - 1))
            targets.append(whole[split:])
        owners = np.repeat(np.arange(len(pairs)), [len(at) for at in positions])
        sums, wanted = np.zeros(len(pairs)), np.concatenate(targets)
        for requests, rows, logits in self.engine.read(checked_ids(self.model, inputs), positions):
            tokens = torch.from_numpy(wanted[requests]).to(logits.device)
            np.add.at(sums, owners[requests], logits.log_softmax(-1)[rows, tokens].cpu().numpy())
        return sums.tolist()

    def _tokenise(self, texts: list[str]) -> list[list[int]]:
        options = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
        return self.tokenizer(texts, return_attention_mask=False, **options)["input_ids"]

    def _spell(self, ids: list[int]) -> str:
        return self.tokenizer.decode(ids, clean_up_tokenization_spaces=False)

    def _start_tokens(self) -> np.ndarray:
        """All that the tokenizer puts before a text: none, one or several special tokens."""
        whole = self.tokenizer("a", return_special_tokens_mask=True)
        count = len([*takewhile(bool, whole["special_tokens_mask"])])
        return np.array(whole["input_ids"][:count], np.int64)

    def _end_ids(self) -> set[int]:
        named = self.model.generation_config.eos_token_id
        ids = [self.tokenizer.eos_token_id, *(named if isinstance(named, list) else [named])]
        return {token for token in ids if token is not None}

    def _lone_start(self) -> np.ndarray:
        """What stands for an empty context."""
        for token in (self.tokenizer.bos_token_id, self.tokenizer.eos_token_id):
            if token is not None:
                return np.array([token])
        raise PelicanError("This model has no start token, so a prompt can't be empty.")


def _check_int16(model: PreTrainedModel) -> None:
    if (model.device.type, model.dtype) != ("cpu", torch.float32):
        raise PelicanError("The precision 'int16' is for fp32 weights on a CPU: set device=cpu.")
    if not layers.has_twin(model):
        raise PelicanError(f"The precision 'int16' can't serve this {type(model).__name__}.")
