"""Accuracies and paired differences from a record."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from scipy import stats

from pelican_lib.errors import PelicanError
from pelican_lib.experiments.verbalizers.plan import STANDARD
from pelican_lib.records import Record, recorded
from pelican_lib.reporting import intervals
from pelican_lib.reporting.intervals import Estimate, crossed_mean
from pelican_lib.verbalizers.datasets import TITLES
from pelican_lib.verbalizers.own_data import NAME as OWN
from pelican_lib.verbalizers.schemes import CROSSED, FOO_BAR, PRONOUN

Arm = str | dict[str, Any]  # a scheme's name, or the keywords of ``Results.grids``


@dataclass(frozen=True)
class Results:
    """Each data set's record, and a row for each answer beside the facts of its prompt.

    Scores run from 0 to 1.
    """

    records: dict[str, Record]
    answers: pd.DataFrame

    @classmethod
    def of(cls, *records: Record) -> Self:
        """The results of runs that differ in their data sets. Of two on one, the larger counts."""
        found: dict[str, tuple[Record, pd.DataFrame]] = {}
        for record in records:
            prompts = record["prompts"].drop(columns=["lines", "labels"])
            for name, rows in record["outcomes"].join(prompts, on="prompt").groupby("dataset"):
                if name not in found or len(rows) > len(found[str(name)][1]):
                    found[str(name)] = record, rows
        if len({(record.facts["model"], record.settings["shots"]) for record in records}) > 1:
            folders = ", ".join(record.folder.name for record in records)
            raise PelicanError(f"The records {folders} differ in their model or their shots.")
        names = sorted(found, key=[*TITLES, OWN].index)
        answers = pd.concat([found[name][1] for name in names], ignore_index=True)
        return cls({name: found[name][0] for name in names}, answers)

    @classmethod
    def find(cls, series: str) -> Self | None:
        """The results of the records ``verbalizers-SERIES*``, if any has been made."""
        records = recorded(f"verbalizers-{series}").values()
        return cls.of(*records) if records else None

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
        return 1 / len(self.record.facts["datasets"][self.datasets[0]]["labels"])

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
        scheme: str,
        dataset: str | None = None,
        condition: str = STANDARD,
        shots: int | None = None,
    ) -> pd.DataFrame:
        """One scheme's answers: by default on all data sets, with the run's own count of shots."""
        rows = self.answers
        shots = self.record.settings["shots"] if shots is None else shots
        rows = rows[(rows["scheme"] == scheme) & (rows["condition"] == condition)]
        rows = rows[rows["shots"] == shots]
        return rows if dataset is None else rows[rows["dataset"] == dataset]

    def grids(
        self, scheme: str, dataset: str | None = None, rule: str = "predicted", **which: Any
    ) -> list[np.ndarray]:
        """For each data set, draws by sentences: the share of a scheme's prompts that were right.

        A sentence that a draw never met is NaN.

        ``rule`` is ``predicted`` or ``calibrated``. With two classes it can be ``ranking``: then a
        grid's mean is the area under the ROC curve, which a taste for one word can't change.
        """
        rows = self.select(scheme, dataset, **which)
        if rule == "ranking":
            right = pd.concat(_placements(part) for _, part in rows.groupby(["dataset", "prompt"]))
        else:
            right = (rows[rule] == rows["label"]).astype(float)
        return [
            part.pivot_table(index="draw", columns="line", values="right").to_numpy()
            for _, part in rows.assign(right=right).groupby("dataset")
        ]

    def accuracy(self, scheme: str, dataset: str | None = None, **which: Any) -> Estimate:
        """The mean over templates, assignments, draws and data sets."""
        return _estimate(self.grids(scheme, dataset, **which), lowest=0)

    def difference(
        self, first: Arm, second: Arm, dataset: str | None = None, **both: Any
    ) -> Estimate:
        """The lead of one arm over another, on the same sentences and demonstrations."""
        one, other = (
            self.grids(
                dataset=dataset, **both, **({"scheme": arm} if isinstance(arm, str) else arm)
            )
            for arm in (first, second)
        )
        return _estimate([a - b for a, b in zip(one, other, strict=True)], lowest=-1)

    def effect(self, of: Literal["words", "template"], **which: Any) -> Estimate:
        """What he/she add to foo/bar, or the pronoun template to the direct ones, in the crossing.

        Each is averaged over the other, so the two sum to the pronoun scheme's lead over foo/bar.
        """
        names = (scheme.name for scheme in (PRONOUN, *CROSSED, FOO_BAR))
        sign = 1 if of == "words" else -1
        cells = zip(*(self.grids(name, **which) for name in names), strict=True)
        leads = [(both - none + sign * (words - frame)) / 2 for both, frame, words, none in cells]
        return _estimate(leads, lowest=-1)

    def beside(self, other: Self) -> pd.DataFrame:
        """The answers that both runs gave, with ``other_predicted`` and ``other_margin``."""
        same = ["dataset", "scheme", "condition", "shots", "draw", "template", "words", "line"]
        theirs = other.answers.set_index(same)[["predicted", "margin"]].add_prefix("other_")
        return self.answers.join(theirs, on=same, how="inner")

    def majority(self, dataset: str) -> Estimate:
        """The accuracy of always naming the training file's commonest class."""
        sentences = self.answers[self.answers["dataset"] == dataset].drop_duplicates("line")
        commonest = self.records[dataset].facts["datasets"][dataset]["majority_label"]
        return intervals.proportion(sentences["label"] == commonest)

    def one_sidedness(self, scheme: str, dataset: str | None = None) -> float:
        """The share of a prompt's answers that go to its favourite class, on average."""
        by_prompt = self.select(scheme, dataset).groupby(["dataset", "prompt"])["predicted"]
        return float(by_prompt.agg(lambda said: said.value_counts(normalize=True).max()).mean())


def _estimate(grids: list[np.ndarray], lowest: float) -> Estimate:
    """The mean of scores that lie between ``lowest`` and 1.

    Where each draw has sentences of its own, the draws are independent, and their means suffice.
    """
    apart = [np.nanmean(g, axis=1, keepdims=True) if np.isnan(g).any() else g for g in grids]
    found = replace(crossed_mean(apart), n=sum(grid.shape[1] for grid in grids))
    found = intervals.allow_for_unseen(found, lowest)
    return replace(found, low=max(found.low, lowest), high=min(found.high, 1.0))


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
