"""Two ways to steer a local model. Each is a ``choose`` function for ``LocalModel.generate``."""

from dataclasses import dataclass

import numpy as np
import regex
import torch
from torch import Tensor

from pelican_lib.errors import PelicanError
from pelican_lib.experiments.markup.conditions import Condition
from pelican_lib.inference.local import LocalModel
from pelican_lib.markup.task import Task
from pelican_lib.markup.verifier import accepts

HALF_WRITTEN = "\N{REPLACEMENT CHARACTER}"  # what the first bytes of a character decode to


class FormGuide:
    """Takes the likeliest token that keeps the completion well formed. It never sees a problem.

    ``opened`` says that the model is given the condition's ``opened_prompts``.
    """

    def __init__(self, model: LocalModel, condition: Condition, opened: bool = False) -> None:
        explanation, output = condition.task.form(condition.variant)
        opening = rf"\n{explanation}Output:" if condition.variant.explains_first else ""
        opening = opening.removeprefix(r"\n") if opened and condition.opening else opening
        self.form = regex.compile(rf"{opening}{output}\n+")
        self.text, self.end = model.decode, model.tokenizer.eos_token_id

    def __call__(self, row: int, generated: list[int], logits: Tensor) -> int:
        text = self.text(generated)
        if self.form.fullmatch(text):
            return self.end

        def allowed(token: int) -> bool:
            if token == self.end:
                return bool(self.form.fullmatch(text + "\n"))
            longer = self.text([*generated, token])
            adds = longer != text or text.endswith(HALF_WRITTEN)
            return adds and bool(self.form.fullmatch(longer, partial=True))

        if allowed(best := int(logits.argmax())):  # nearly always, and it spares us the sort
            return best
        for token in logits.argsort(descending=True).tolist():
            if allowed(token):
                return token
        raise PelicanError(f"No token of this model keeps the form after {text[-40:]!r}.")


@dataclass
class Attempt:
    """The step that a row is writing: where it starts, the scores there, and its retries."""

    start: int
    logits: Tensor
    retries: int = 0


class VerifierGuide:
    """Keeps the form, and draws a step again if the verifier rejects it. It knows the answer."""

    def __init__(
        self,
        model: LocalModel,
        condition: Condition,
        retries: int,
        temperature: float,
        seed: int,
        opened: bool = False,
    ) -> None:
        self.form, self.condition = FormGuide(model, condition, opened), condition
        self.retries, self.temperature = retries, temperature
        # The default check knows one wording, so a step that it rejects may well be right.
        self._only_knows_wording = type(condition.task).check is Task.check
        rows = range(len(condition.problems))
        self.interventions = [0 for _ in rows]
        self._randoms = [np.random.default_rng([seed, row]) for row in rows]
        self._attempts: dict[int, Attempt] = {}
        self._given_up: set[int] = set()

    def __call__(self, row: int, generated: list[int], logits: Tensor) -> int:
        if row in self._given_up:
            return self.form(row, generated, logits)
        if row not in self._attempts:
            self._attempts[row] = Attempt(len(generated), logits.clone())
        attempt = self._attempts[row]
        token = self.form(row, generated, self._shaken(row, logits) if attempt.retries else logits)
        so_far = self.form.text(generated[: attempt.start])
        line = self.form.text([*generated, token])[len(so_far) :]
        if token == self.form.end:
            line = self.form.text(generated)[len(so_far) :] + "\n"
        if "\n" not in line:
            return token
        if not line.strip() or self._accepts(row, so_far, line):
            del self._attempts[row]
        elif attempt.retries == self.retries:
            self._given_up.add(row)
            if self._only_knows_wording:
                del generated[attempt.start :]
                return self.form(row, generated, attempt.logits)
        else:
            attempt.retries += 1
            self.interventions[row] += 1
            del generated[attempt.start :]
            return self.form(row, generated, self._shaken(row, attempt.logits))
        return token

    def _accepts(self, row: int, so_far: str, line: str) -> bool:
        label = "" if self.condition.variant.explains_first else "Output:"
        return accepts(self.condition.task, self.condition.problems[row], label + so_far, line)

    def _shaken(self, row: int, logits: Tensor) -> Tensor:
        """With Gumbel noise, the best allowed token is a sample from among the allowed ones."""
        noise = torch.from_numpy(self._randoms[row].gumbel(size=len(logits)))
        return logits + self.temperature * noise
