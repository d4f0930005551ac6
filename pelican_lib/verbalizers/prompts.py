"""Write few-shot prompts, and make them fit a model's window."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import permutations

import pandas as pd

from pelican_lib.errors import PelicanError
from pelican_lib.files.columns import some_lines
from pelican_lib.verbalizers.datasets import Dataset

CONTENT_FREE = "N/A"  # the input that Zhao et al. (2021) calibrate on
_JOINT = 8  # more tokens than joining two texts can add to their separate counts

CountTokens = Callable[[str], int]


@dataclass(frozen=True)
class Prompt:
    """A template, a verbalizer for each class, and demonstrations as (input, class) pairs.

    With ``score_ending``, the template's words after the verbalizer are scored along with it.
    """

    template: str
    words: tuple[str, ...]
    demonstrations: tuple[tuple[str, int], ...] = ()
    separator: str = " "
    score_ending: bool = False

    @cached_property
    def prefix(self) -> str:
        """The demonstrations, written out."""
        return "".join(
            self.template.format(input=text, verbalizer=self.words[label]) + self.separator
            for text, label in self.demonstrations
        )

    def context(self, query: str) -> str:
        """All that the model reads before it gives the query's verbalizer."""
        opening, _ = self.template.split(" {verbalizer}")
        return self.prefix + opening.format(input=query)

    def continuations(self) -> list[str]:
        """What may follow, for each class."""
        _, ending = self.template.split(" {verbalizer}")
        # Without its ending, "good" would be at least as likely as "good enough" every time.
        nested = any(a.startswith(b) for a, b in permutations(self.words, 2))
        return [f" {word}{ending if self.score_ending or nested else ''}" for word in self.words]

    def pairs(self, query: str) -> list[tuple[str, str]]:
        """The (context, continuation) pairs that a model scores to classify the query."""
        context = self.context(query)
        return [(context, continuation) for continuation in self.continuations()]

    def without_first(self, count: int) -> "Prompt":
        """The same prompt with whole demonstrations dropped from the front."""
        return replace(self, demonstrations=self.demonstrations[count:]) if count else self


def examples(rows: pd.DataFrame) -> tuple[tuple[str, int], ...]:
    """A data set's rows as a prompt's demonstrations."""
    return tuple(zip(rows["text"].tolist(), rows["label"].tolist(), strict=True))


def drops_needed(
    prompt: Prompt, queries: Sequence[str], count_tokens: CountTokens, window: int
) -> list[int]:
    """For each query, the fewest demonstrations to drop so that it and every answer fit."""
    bare = replace(prompt, demonstrations=())
    answer = max(map(count_tokens, prompt.continuations()))
    prefixes: dict[int, int] = {}

    def fits(query: str, length: int, drop: int) -> bool:
        if drop not in prefixes:
            prefixes[drop] = count_tokens(prompt.without_first(drop).prefix)
        room = window - prefixes[drop] - length - answer
        if abs(room) > _JOINT:  # only a close call needs the whole prompt tokenised
            return room > 0
        pairs = prompt.without_first(drop).pairs(query)
        return all(count_tokens(context + ending) <= window for context, ending in pairs)

    drops = []
    for query in queries:
        length = count_tokens(bare.context(query))
        options = range(len(prompt.demonstrations) + 1)
        drop = next((drop for drop in options if fits(query, length, drop)), None)
        if drop is None:
            raise PelicanError(f"A sentence of {length} tokens can't fit a window of {window}.")
        drops.append(drop)
    return drops


def without_long_rows(dataset: Dataset, count_tokens: CountTokens, window: int) -> Dataset:
    """Leave out the sentences that fill the window alone, and say so. None is ever cut."""
    room = window - 2 * _JOINT - max(map(count_tokens, dataset.words))  # for any template

    def fits(text: str) -> bool:
        size = len(text.encode())  # a token is at least a byte, and far short of 100
        return size < room or (size < 100 * room and count_tokens(text) <= room)

    kept, notes = {}, list(dataset.notes)
    for part, rows in {"training": dataset.train, "test": dataset.test}.items():
        short = rows["text"].map(fits).astype(bool)
        kept[part] = rows[short]
        reason = f"too long for the model's window of {window} tokens"
        if not short.any():
            raise PelicanError(f"Every {part} sentence is {reason}.")
        if not short.all():
            notes.append(left_out(rows.index[~short].tolist(), part, reason))
    return replace(dataset, train=kept["training"], test=kept["test"], notes=tuple(notes))


def left_out(lines: Sequence[int], part: str, reason: str) -> str:
    """The note on rows that were not used."""
    plural = "s" if len(lines) > 1 else ""
    return f"Left out {len(lines)} {part} row{plural} ({some_lines(lines)}): {reason}."
