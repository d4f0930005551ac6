"""What a researcher might write."""

from pathlib import Path

import torch
from transformers import LlamaConfig, LlamaForCausalLM

from pelican_lib.markup.task import Task
from pelican_lib.training.recipes import Recipe


class Llama(Recipe):
    def config(self, settings, vocabulary_size, context):
        sizes = {"hidden_size": 16, "intermediate_size": 32, "num_attention_heads": 2}
        return LlamaConfig(
            vocab_size=vocabulary_size,
            max_position_embeddings=context,
            num_hidden_layers=1,
            **sizes,
        )


class Reader(Llama):
    def optimizers(self, model, settings):
        rate = float(Path(__file__).with_name("rate.txt").read_text())
        return super().optimizers(model, settings.replace(learning_rate=rate))


class Shy(LlamaForCausalLM):
    def forward(self, input_ids, **options):
        output = super().forward(input_ids, **options)
        output.logits = output.logits + 100 * torch.eye(output.logits.shape[-1])[5]
        return output


class Altered(Llama):
    def build(self, settings, vocabulary_size, context):
        return Shy(self.config(settings, vocabulary_size, context))


class Copy(Task):
    markup_pattern = r"\d+"

    def draw(self, length, rng):
        return rng.choices("ab.=", k=length)

    def instruction(self, items, markup):
        return " ".join(f"{i} {item}" if markup else item for i, item in enumerate(items))

    output = instruction

    def parse(self, instruction):
        return self.strip(instruction)


def drop_last(document, world, rng):
    return document.tokens[: -1 - rng.integers(3)]
