"""The small decoder, and free generation with it."""

from collections.abc import Sequence

import torch
from transformers import PreTrainedModel, SmolLM3Config, SmolLM3ForCausalLM

from pelican_lib.experiments.markup_trained.settings import Settings
from pelican_lib.markup import terse

CONTEXT = 2048
ROWS_AT_ONCE = 200


def new_model(settings: Settings, symbols: Sequence[str]) -> PreTrainedModel:
    """A decoder whose layers take turns: one sees a few tokens back, the next sees them all.

    Only the local layers know positions. So no layer ever meets a distance that training didn't
    show, and whatever lies further back has to be found by what it says.
    """
    local = [layer % 2 == 0 for layer in range(settings.layers)]
    config = SmolLM3Config(
        vocab_size=len(symbols),
        hidden_size=settings.width,
        intermediate_size=2 * settings.width,
        num_hidden_layers=settings.layers,
        num_attention_heads=settings.heads,
        num_key_value_heads=settings.heads,
        max_position_embeddings=CONTEXT,
        layer_types=["sliding_attention" if near else "full_attention" for near in local],
        no_rope_layers=[int(near) for near in local],  # despite the name, 1 turns it on
        use_sliding_window=True,
        sliding_window=settings.window,
        rope_parameters={"rope_type": "default", "rope_theta": 100.0},
        tie_word_embeddings=False,
        bos_token_id=None,
        eos_token_id=None,
        pad_token_id=None,
    )
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(settings.seed)
        model = SmolLM3ForCausalLM(config)
        for name, weight in model.named_parameters():
            if weight.ndim == 1:
                continue
            torch.nn.init.normal_(weight, std=1 if "embed" in name else weight.shape[1] ** -0.5)
            if any(part in name for part in ("o_proj", "down_proj", "lm_head")):
                torch.nn.init.zeros_(weight)  # each block starts as the identity
    return model


def complete(
    model: PreTrainedModel, symbols: Sequence[str], prompts: Sequence[Sequence[str]], limit: int
) -> list[list[str]]:
    """Greedy completions, each as far as the sign that ends its output."""
    ids = {symbol: index for index, symbol in enumerate(symbols)}
    ends, completions = [ids[terse.END], ids[terse.EQUALS]], []
    for start in range(0, len(prompts), ROWS_AT_ONCE):
        batch = prompts[start : start + ROWS_AT_ONCE]
        width = max(map(len, batch))
        rows = [[-1] * (width - len(prompt)) + [ids[s] for s in prompt] for prompt in batch]
        padded = torch.tensor(rows, device=model.device)
        written = model.generate(
            padded.clamp(min=0),
            attention_mask=(padded >= 0).long(),
            max_new_tokens=limit,
            do_sample=False,
            eos_token_id=ends,
            pad_token_id=ends[0],
        )
        for row in written[:, width:].tolist():
            end = next((i + 1 for i, token in enumerate(row) if token in ends), len(row))
            completions.append([symbols[token] for token in row[:end]])
    return completions
