"""A trained model that takes text."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from transformers import PreTrainedModel

from pelican_lib.errors import PelicanError
from pelican_lib.experiments import catalogue
from pelican_lib.files import textfiles
from pelican_lib.inference.engine import window_of
from pelican_lib.inference.tokens import greedy, log_probabilities
from pelican_lib.records import Record, model_folder
from pelican_lib.settings import plugins
from pelican_lib.testbed import registry
from pelican_lib.testbed.languages import Question, language_of
from pelican_lib.training import hooks, models

MOST_CHARACTERS = 100_000
MOST_FILE_BYTES = 10**7
MOST_LINES = 100_000


class Reply(NamedTuple):
    """``completion`` is all that the model wrote, and ``answer`` what that comes to."""

    input: str
    answer: str
    completion: str


class Model:
    """A trained model that takes text. ``load`` makes one.

    Attributes:
        network: The transformers model.
        words: Its vocabulary, in the order of the token ids.
        record: The run that trained it.

    Example:
        >>> import pelican_lib
        >>> model = pelican_lib.load("calcutec")
        >>> model.record.experiment, len(model.words)
        ('calcutec', 41)
    """

    def __init__(self, network: PreTrainedModel, record: Record, arm: str | None = None) -> None:
        self.network, self.record, self.arm = network, record, arm
        self.language = language_of(record, arm)
        self.words = list(self.language.words)
        self._ids = {word: token for token, word in enumerate(self.words)}

    def __repr__(self) -> str:
        return (
            f"<Model of {self.network.num_parameters():,} weights from {self.record.folder.name}>"
        )

    def ask(self, text: str) -> Reply:
        """Let the model answer, always with its likeliest token.

        Args:
            text: A sum, a SCAN command, an expression, or a Calcutec prompt up to its query's
                arrow: whichever the model was trained on.

        Returns:
            The ``input``, the ``completion`` that the model wrote, and the ``answer`` in it. The
            answer is empty if the model reaches none.

        Example:
            >>> import pelican_lib
            >>> model = pelican_lib.load("adder")
            >>> model.ask("4758 + 4742").answer
            '9500'
        """
        return self._replies([text], [self._question(text)])[0]

    def ask_all(self, texts: Iterable[str], places: Sequence[str] = ()) -> list[Reply]:
        """Answer several inputs in one batch. All are checked before any is answered.

        Args:
            texts: Inputs, as for ``ask``.
            places: What an error message calls each of them. By default its number.

        Returns:
            A reply for each input, in their order.

        Example:
            >>> import pelican_lib
            >>> model = pelican_lib.load("adder")
            >>> [reply.answer for reply in model.ask_all(["1 + 9", "2 + 9"])]
            ['10', '11']
        """
        if isinstance(texts, str):
            raise PelicanError("ask_all takes several inputs. For one, use ask.")
        texts, questions = list(texts), []
        for number, text in enumerate(texts):
            try:
                questions.append(self._question(text))
            except PelicanError as error:
                place = places[number] if places else f"Input {number + 1}"
                raise PelicanError(f"{place}: {error}") from None
        return self._replies(texts, questions)

    def next_tokens(self, text: str, count: int = 5, *, raw: bool = False) -> pd.Series:
        """The likeliest next words.

        Args:
            text: An input, as for ``ask``.
            count: How many words to give.
            raw: Read the text as the model's own symbols, which may stop anywhere.

        Returns:
            Their probabilities by word, the highest first.

        Example:
            >>> import pelican_lib
            >>> model = pelican_lib.load("calcutec")
            >>> prompt = "x6 x19 x7 -> r1 ; x27 x25 x19 -> r2 ; x4 x6 x31 ->"
            >>> model.next_tokens(prompt, count=3).shape
            (3,)
        """
        (scores,) = log_probabilities(self.network, [self.encode(text, raw=raw)], [[-1]])[0]
        return pd.Series(np.exp(scores), self.words, name="probability").nlargest(count)

    def log_probs(self, text: str, *, raw: bool = False) -> pd.Series:
        """The log-probability of each token of a text, given the tokens before it.

        Args:
            text: An input, as for ``ask``.
            raw: Read the text as the model's own symbols, which may stop anywhere.

        Returns:
            Natural logarithms, by position and word. Nothing predicts the first token, so its value
            is NaN, which ``sum`` skips.

        Example:
            >>> import pelican_lib
            >>> model = pelican_lib.load("calcutec")
            >>> log_probs = model.log_probs("x6 x19 -> r1", raw=True)
            >>> log_probs.index.tolist()
            [(0, 'x6'), (1, 'x19'), (2, '->'), (3, 'r1')]
        """
        tokens = self.encode(text, raw=raw)
        before = np.arange(len(tokens) - 1)
        (scores,) = log_probabilities(self.network, [tokens], [before])  # [position, vocabulary]
        values = [np.nan, *scores[before, tokens[1:]]]
        return pd.Series(values, self._labels(tokens), dtype=float, name="log_prob")

    def activations(self, text: str, *, raw: bool = False) -> dict[str, np.ndarray]:
        """The hidden states and the heads' outputs, at every layer and position.

        Args:
            text: An input, as for ``ask``.
            raw: Read the text as the model's own symbols, which may stop anywhere.

        Returns:
            Two arrays by name. ``residual``, indexed ``[layer, position, width]``, is the residual
            stream as it enters each layer. ``heads``, indexed ``[layer, position, head, head
            width]``, is each head's output, before the projection that mixes the heads.

        Example:
            >>> import pelican_lib
            >>> model = pelican_lib.load("calcutec")
            >>> activations = model.activations("x6 x19 ->", raw=True)
            >>> activations["residual"].shape, activations["heads"].shape
            ((4, 3, 64), (4, 3, 2, 32))
        """
        tokens = self.encode(text, raw=raw)
        return {
            "residual": hooks.read(self.network, "residual", tokens).cpu().numpy(),
            "heads": hooks.read(self.network, "heads", tokens).cpu().numpy(),
        }

    def attention(self, text: str, position: int = -1, *, raw: bool = False) -> pd.DataFrame:
        """Where the token at one position looks.

        Args:
            text: An input, as for ``ask``.
            position: The token that looks. By default the last.
            raw: Read the text as the model's own symbols, which may stop anywhere.

        Returns:
            Attention weights, with a row for each layer and head, and a column for each token.

        Example:
            >>> import pelican_lib
            >>> model = pelican_lib.load("calcutec")
            >>> weights = model.attention("x6 x19 ->", raw=True)
            >>> weights.columns.tolist()
            [(0, 'x6'), (1, 'x19'), (2, '->')]
        """
        tokens = self.encode(text, raw=raw)
        if not -len(tokens) <= position < len(tokens):
            raise PelicanError(f"There is no position {position} among {len(tokens)} tokens.")
        weights = hooks.attention(self.network, tokens)[:, :, position]
        heads = pd.MultiIndex.from_tuples(np.ndindex(weights.shape[:2]), names=["layer", "head"])
        return pd.DataFrame(weights.reshape(len(heads), -1), heads, self._labels(tokens))

    def proof(self, text: str) -> str:
        """What the model should write. Its weights have no part in this.

        Args:
            text: An input, as for ``ask``.

        Returns:
            The true proof of a Calcutec query, or the right completion of any other input. If a
            prompt fits several tasks, a line says so, and each one's proof follows.

        Example:
            >>> import pelican_lib
            >>> model = pelican_lib.load("adder")
            >>> model.proof("47 + 85") == model.ask("47 + 85").completion
            True
        """
        self._question(text)
        return self.language.proof(text)

    def check(self, text: str) -> pd.DataFrame:
        """Let the model answer, and judge each step that it writes.

        Args:
            text: An input, as for ``ask``.

        Returns:
            A row for each step. Its ``status`` is ``rule``, ``leap`` (to something that does
            follow) or ``wrong``. A verbalizer is ``undecided`` if the prompt has no one answer.

        Example:
            >>> import pelican_lib
            >>> model = pelican_lib.load("adder")
            >>> set(model.check("47 + 85")["status"])
            {'rule'}
        """
        return pd.DataFrame(self.language.check(text, self.ask(text).completion.split()))

    def patch(
        self, source: str, target: str, words: Sequence[str] = (), *, raw: bool = False
    ) -> pd.DataFrame:
        """Activation patching: run one prompt with a single hidden state taken from another.

        Args:
            source: The prompt that the states come from.
            target: The prompt that is run. It must have as many tokens.
            words: The two next words whose log-odds are measured. By default those that gain and
                lose most from ``target`` to ``source``.
            raw: Read both prompts as the model's own symbols, which may stop anywhere.

        Returns:
            How far each state moves the log-odds, with a row for each layer and a column for each
            token. 0 is no effect, and 1 is as far as ``source`` itself. One state may go further
            than that, or below 0, where others pull the opposite way.

        Example:
            >>> import pelican_lib
            >>> model = pelican_lib.load("calcutec")
            >>> prompt = "x6 x19 x7 -> r1 ; x27 x25 x19 -> r2 ; x4 x6 x31 ->"
            >>> effects = model.patch(prompt, prompt.replace("x31", "x30"), ["r1", "r2"])
            >>> effects.loc[0].idxmax()[1]  # only the token that differs matters at first
            'x30'
        """
        given, run = self.encode(source, raw=raw), self.encode(target, raw=raw)
        if len(given) != len(run):
            raise PelicanError(
                f"The prompts must be as long, not {len(given)} and {len(run)} tokens."
            )
        if len(words) not in (0, 2):
            raise PelicanError("Name two words to compare, or none.")
        after, before = np.exp(log_probabilities(self.network, [given, run], [[-1], [-1]]))
        chosen = [self._ids[word] for word in self.language.known([*words])]
        first, second = chosen or [int(np.argmax(after - before)), int(np.argmin(after - before))]
        effects = hooks.patch(self.network, given, run, (first, second))
        return pd.DataFrame(effects, columns=self._labels(run)).rename_axis("layer")

    def play(self, *others: "Model") -> Any:
        """The book's playground for this model, which runs in the browser.

        Args:
            *others: Models to show beside it, of the same task and world.

        Returns:
            A playground. A notebook shows it if it is a cell's last value.

        Example:
            >>> import pelican_lib
            >>> model = pelican_lib.load("adder")
            >>> playground = model.play(pelican_lib.load("adder-no-markup"))
        """
        from pelican_lib.testbed.playgrounds import playground

        return playground(self, *others)

    def encode(self, text: str, *, raw: bool = False) -> list[int]:
        """The token ids that the model is given."""
        words = (
            self._fits(self.language.split(_typed(text))) if raw else self._question(text).prompt
        )
        return [self._ids[word] for word in words]

    def _question(self, text: str) -> Question:
        question = self.language.question(_typed(text))
        left = window_of(self.network) + 1 - len(self._fits(question.prompt))
        return question._replace(room=min(question.room, left))

    def _fits(self, words: list[str]) -> list[str]:
        if len(words) > (window := window_of(self.network)):
            raise PelicanError(f"The input has {len(words):,} tokens, and the limit is {window:,}.")
        return words

    def _replies(self, texts: Sequence[str], questions: list[Question]) -> list[Reply]:
        alike = defaultdict(list)
        written: dict[int, list[str]] = {}
        for number, (_, room, ends, choices) in enumerate(questions):
            alike[room, tuple(ends), tuple(choices)].append(number)
        for (room, ends, choices), numbers in alike.items():
            prompts = [[self._ids[word] for word in questions[n].prompt] for n in numbers]
            if ids := [self._ids[word] for word in choices]:
                scores = log_probabilities(self.network, prompts, [[-1]] * len(prompts), ids)
                tokens = [[ids[each.argmax()]] for each in scores]
            else:
                stops = [self._ids[word] for word in ends]
                tokens = greedy(self.network, prompts, max_new_tokens=room, stop_ids=stops)
            written |= {n: [self.words[t] for t in x] for n, x in zip(numbers, tokens, strict=True)}
        return [
            Reply(text, self.language.answer(written[number]), " ".join(written[number]))
            for number, text in enumerate(texts)
        ]

    def _labels(self, tokens: list[int]) -> pd.MultiIndex:
        pairs = [(position, self.words[token]) for position, token in enumerate(tokens)]
        return pd.MultiIndex.from_tuples(pairs, names=["position", "word"])


def load(
    name: str | Path | Record | list[Record], arm: str | None = None, *, recipe: Any = None
) -> Model:
    """Open a shipped model, or the model of any run.

    Args:
        name: A name that ``pelican models`` lists, a run's folder, or its record. Of the list that
            ``run(seeds=...)`` gives, this opens the first seed's model.
        arm: Which model, if the run trained several. By default its first.
        recipe: Your recipe, if the model has classes of your own. Nothing that a record names is
            ever imported.

    Returns:
        The model, ready to take text.

    Example:
        >>> import pelican_lib
        >>> pelican_lib.load("scan").ask("jump left twice").answer
        'LEFT JUMP LEFT JUMP'
    """
    run = name[0] if isinstance(name, list) and name else name
    if not isinstance(run, str | Path | Record):
        raise PelicanError(f"Can't load {name!r:.80}. Give a model's name, a folder or a record.")
    record, arm = registry.locate(run.folder if isinstance(run, Record) else run, arm)
    folder = model_folder(record, arm)
    if recipe is None:
        if record.facts.get("own_classes"):
            raise PelicanError(
                f"The model in {folder} has code of its own. Open it in Python with "
                "pelican_lib.load(FOLDER, recipe=YOUR_RECIPE)."
            )
        return Model(models.load(folder), record, arm)
    values = record.settings | {"recipe": plugins.name_of(recipe)}
    settings = catalogue.settings_for(record.experiment, values)
    size = len(language_of(record, arm).words)
    context = catalogue.find(record.experiment).stages.context(settings)
    network = models.untrained(settings, size, context, seed=0)
    models.load_into(network, folder)
    network.name_or_path = str(folder.resolve())  # `examine` finds the model's world by it
    return Model(network, record, arm)


def ask_file(
    model: Model, path: Path, encoding: str | None = None
) -> tuple[list[Reply], list[str]]:
    """The replies to each line that isn't blank, and any note on how the file was read."""
    text, notes = textfiles.read_text(path, MOST_FILE_BYTES, encoding)
    lines = {n: line.strip() for n, line in enumerate(text.split("\n"), 1) if line.strip()}
    if len(lines) > MOST_LINES:
        raise PelicanError(f"{path} has over {MOST_LINES:,} lines.")
    return model.ask_all([*lines.values()], [f"{path}, line {n}" for n in lines]), [*notes]


def _typed(text: str) -> str:
    if not isinstance(text, str):
        raise PelicanError(f"An input is text, not {text!r:.80}.")
    if not text.strip():
        raise PelicanError("The input is empty.")
    if len(text) > MOST_CHARACTERS:
        raise PelicanError(f"The input is too long: the limit is {MOST_CHARACTERS:,} characters.")
    return text.strip()
