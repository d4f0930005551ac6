"""Accuracies and paired differences from a record."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from scipy import stats

from pelican_lib.errors import PelicanError
from pelican_lib.experiments.verbalizers import trials
from pelican_lib.experiments.verbalizers.plan import STANDARD
from pelican_lib.experiments.verbalizers.study import STUDY
from pelican_lib.records import Record
from pelican_lib.studies import estimates
from pelican_lib.studies.intervals import Estimate
from pelican_lib.verbalizers.datasets import TITLES
from pelican_lib.verbalizers.own_data import NAME as OWN
from pelican_lib.verbalizers.schemes import CROSSED, FOO_BAR, PRONOUN

Arm = str | dict[str, Any]  # a scheme's name, or the keywords of ``Results.trials``

_FOO_BAR_IN_PRONOUN_TEMPLATE, _PRONOUNS_IN_DIRECT_TEMPLATES = (each.name for each in CROSSED)
HALVES = {
    "words": (
        (PRONOUN.name, _PRONOUNS_IN_DIRECT_TEMPLATES),
        (_FOO_BAR_IN_PRONOUN_TEMPLATE, FOO_BAR.name),
    ),
    "template": (
        (PRONOUN.name, _FOO_BAR_IN_PRONOUN_TEMPLATE),
        (_PRONOUNS_IN_DIRECT_TEMPLATES, FOO_BAR.name),
    ),
}
"""Of the four crossed schemes: those that have the pronouns' words, or template, and the others."""


@dataclass(frozen=True)
class Results:
    """Each data set's record, and their trials. Scores are in points."""

    records: dict[str, Record]
    answers: pd.DataFrame

    @classmethod
    def of(cls, *records: Record) -> Self:
        """The results of runs that differ in their data sets. Of two on one, the larger counts."""
        found: dict[str, tuple[Record, pd.DataFrame]] = {}
        for record in records:
            for name, rows in trials.read(record).groupby("dataset"):
                if name not in found or len(rows) > len(found[str(name)][1]):
                    found[str(name)] = record, rows
        if len({(record.facts["model"], record.settings["shots"]) for record in records}) > 1:
            folders = ", ".join(record.folder.name for record in records)
            raise PelicanError(f"The records {folders} differ in their model or their shots.")
        names = sorted(found, key=[*TITLES, OWN].index)
        answers = pd.concat([found[name][1] for name in names], ignore_index=True)
        return cls({name: found[name][0] for name in names}, answers)

    @classmethod
    def recorded(cls, variant: str) -> Self:
        """The results of one of the study's variants."""
        return cls.of(*STUDY.runs(variant))

    @property
    def record(self) -> Record:
        """The first data set's record."""
        return self.records[self.datasets[0]]

    @property
    def datasets(self) -> list[str]:
        """The data sets' names."""
        return list(self.records)

    @property
    def schemes(self) -> list[str]:
        """The schemes' names."""
        return list(self.answers["scheme"].unique())

    @property
    def chance(self) -> float:
        """The accuracy of a guess."""
        return trials.chance(self.record)

    def setting(self, dataset: str) -> str:
        """The model and the size of a data set's sample, in words."""
        record = self.records[dataset]
        return (
            f"{record.facts['model']} on {TITLES.get(dataset, 'your data')}: "
            f"{self.majority(dataset).n} test sentences, {len(record.settings['draws'])} draws of "
            f"{record.settings['shots']} demonstrations"
        )

    def select(
        self,
        scheme: str | Sequence[str],
        dataset: str | None = None,
        condition: str = STANDARD,
        shots: int | None = None,
    ) -> pd.DataFrame:
        """One scheme's answers: by default on all data sets, with the run's own count of shots."""
        shots = self.record.settings["shots"] if shots is None else shots
        wanted = {"scheme": scheme, "condition": condition, "shots": shots, "dataset": dataset}
        return estimates.where(self.answers, wanted)

    def trials(
        self,
        scheme: str | Sequence[str],
        dataset: str | None = None,
        rule: str = "predicted",
        **which: Any,
    ) -> pd.DataFrame:
        """A scheme's answers, with the credit that a rule gives them.

        ``rule`` is ``predicted`` or ``calibrated``. With two classes it can be ``ranking``: the
        mean credit is then the area under the ROC curve, which a taste for one word can't change.
        """
        rows = self.select(scheme, dataset, **which)
        if rule != "ranking":
            return rows.assign(credit=rows[rule] == rows["label"])
        prompts = rows.groupby(["dataset", "prompt"])
        return rows.assign(credit=pd.concat(_placements(part) for _, part in prompts))

    def accuracy(self, scheme: str, dataset: str | None = None, **which: Any) -> Estimate:
        """The mean over templates, assignments, draws and data sets."""
        return estimates.accuracy(self.trials(scheme, dataset, **which))

    def difference(
        self, first: Arm, second: Arm, dataset: str | None = None, **both: Any
    ) -> Estimate:
        """The lead of one arm over another, on the same sentences and demonstrations."""
        arms = [{"scheme": arm} if isinstance(arm, str) else arm for arm in (first, second)]
        one, other = (self.trials(dataset=dataset, **both, **arm) for arm in arms)
        return estimates.lead(one, other)

    def effect(self, of: Literal["words", "template"], **which: Any) -> Estimate:
        """What he/she add to foo/bar, or the pronoun template to the direct ones, in the crossing.

        Each is averaged over the other, so the two sum to the pronoun scheme's lead over foo/bar.
        """
        having, lacking = (self.trials(schemes, **which) for schemes in HALVES[of])
        return estimates.lead(having, lacking)

    def majority(self, dataset: str) -> Estimate:
        """The accuracy of always naming the training file's commonest class."""
        sentences = self.answers[self.answers["dataset"] == dataset].drop_duplicates("line")
        commonest = self.records[dataset].facts["datasets"][dataset]["majority_label"]
        return estimates.accuracy(
            sentences[["problem"]].assign(credit=sentences["label"] == commonest)
        )

    def one_sidedness(self, scheme: str, dataset: str | None = None) -> float:
        """The share of a prompt's answers that go to its favourite class, on average."""
        by_prompt = self.select(scheme, dataset).groupby(["dataset", "prompt"])["predicted"]
        return float(by_prompt.agg(lambda said: said.value_counts(normalize=True).max()).mean())


def _placements(answers: pd.DataFrame) -> pd.Series:
    """A value for each sentence, whose mean is the area and whose spread is DeLong's for it."""
    positive = answers["label"].to_numpy() == 1
    lean = np.where(positive, answers["margin"], -answers["margin"])
    if positive.all() or not positive.any():
        return pd.Series(0.5, index=answers.index)
    others_below = stats.rankdata(lean)
    for side in (positive, ~positive):
        others_below[side] -= stats.rankdata(lean[side])
    share = positive.mean()
    placed = np.where(positive, others_below / (~positive).sum(), 1 - others_below / positive.sum())
    area = placed[positive].mean()
    return pd.Series(area + (placed - area) / np.where(positive, share, 1 - share), answers.index)
