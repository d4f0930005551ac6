"""The table and the picture of a search for matching heads."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from pelican_lib.experiments.calcutec.estimates import accuracy, select
from pelican_lib.experiments.calcutec.summaries import HEADLINES, heading
from pelican_lib.records import Record
from pelican_lib.reporting import style


def summary(record: Record) -> pd.DataFrame:
    """For each removal: where the head looks, and what the model can do without it."""
    outcomes, heads = record["outcomes"], record["heads"]
    heads.index = pd.Index([f"{row.layer}.{row.head}" for row in heads.itertuples()])
    best = " and ".join(heads["preference"].nlargest(record.settings["ablated"]).index)
    names = {"none": "nothing", "matching": f"{best} together"}
    table = {}
    for removed, rows in outcomes.groupby("removed", sort=False):
        row = {heading(*test): f"{accuracy(select(rows, *test))}" for test in HEADLINES[1:]}
        row["chains answered, %"] = f"{100 * rows['answered'].mean():.0f}"
        if removed in heads.index:
            own, other = 100 * heads.loc[removed, ["own", "other"]]
            row["attention to own / other class, %"] = f"{own:.0f} / {other:.0f}"
        table[names.get(str(removed), f"head {removed}")] = row
    return pd.DataFrame(table).T.rename_axis(columns="removed")


def attention_map(weights: np.ndarray, words: Sequence[str]) -> Figure:
    """Where each head looks from the last word. ``weights`` is indexed ``[layer, head, word]``."""
    heads = list(np.ndindex(weights.shape[:2]))
    figure, axes = style.new_figure(height=1.3 + 0.2 * len(heads))
    image = axes.imshow(weights.reshape(len(heads), -1), cmap="Blues", aspect="auto", vmin=0)
    axes.set_xticks(range(len(words)), words, rotation=90, fontsize=8)
    axes.set_yticks(range(len(heads)), [f"{layer}.{head}" for layer, head in heads])
    axes.set(xlabel="the prompt", ylabel="layer.head")
    figure.colorbar(image, label="attention")
    return figure
