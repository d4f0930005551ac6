"""The table and the picture of a search for the heads that carry a pronoun's meaning."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from pelican_lib.experiments.calcutec_circuit import results
from pelican_lib.records import Record
from pelican_lib.reporting import style

COLOURS = {"prompts": style.BLUE, "documents": style.ORANGE}


def summary(record: Record) -> pd.DataFrame:
    """The nats by which the swap, and each head's patch, moves the answer."""
    moved = results.effects(record["heads"]).T
    return moved.rename(lambda name: "the whole swap" if name == "swapped" else f"head {name}")


def circuit(stable: Sequence[Record], unstable: Sequence[Record]) -> Figure:
    """Each head's share on both kinds of text, and the chosen heads' effect through training."""
    figure, (heads, time) = style.new_figure(1, 2, height=3.6)
    heads.axline((0, 0), slope=1, color=style.GREY, linestyle=":", linewidth=1)
    for record in stable:
        share = results.shares(record).drop(columns="chosen").T
        heads.plot(share["prompts"], share["documents"], "o", color="black", alpha=0.6)
    heads.set(title="Each head of each stable model", xlabel="its share of a label (%)")
    heads.set(ylabel="its share of a pronoun (%)")

    for records, corpus, line in (stable, "stable", "-"), (unstable, "unstable", "--"):
        for record in records:
            moved = results.effects(record["checkpoints"], "tokens")["chosen"]
            for kind, colour in COLOURS.items():
                label = f"{kind}, {corpus} model" if record is records[0] else None
                time.plot(moved[kind].index / 1e6, moved[kind], line, color=colour, label=label)
    time.set(title="The chosen heads, in training", xscale="log")
    time.set(xlabel="training tokens (millions)", ylabel="effect of the patch (nats)")
    time.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    time.xaxis.set_major_formatter("{x:g}")
    time.xaxis.set_minor_formatter("")
    figure.legend(loc="outside lower right", ncols=2)
    return figure
