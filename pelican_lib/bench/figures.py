"""The tables and figures of the chapter on speed."""

from collections.abc import Iterable

import pandas as pd
from matplotlib.figure import Figure

from pelican_lib.records import Record
from pelican_lib.reporting import style


def summary(records: Iterable[Record]) -> pd.DataFrame:
    """A row for each benchmark. A peer that was stopped gives only a lower bound."""
    rows = {}
    for record in records:
        facts = record.facts
        ratios = record["repeats"]["ratio"] if "repeats" in record.tables else pd.Series()
        bound = "" if facts.get("peer_arrived", True) else "over "
        rows[facts["name"]] = {
            "peer": facts["peer_name"],
            "ours, CPU s": f"{facts['ours']:,.0f}",
            "peer, CPU s": f"{bound}{facts['peer']:,.0f}",
            "ratio": f"{bound}{_ratio(facts['ratio'])}",
            "its range": _range(ratios) if len(ratios) > 1 else "one round",
        }
    return pd.DataFrame.from_dict(rows, orient="index")


def race(record: Record) -> Figure:
    """Validation loss against CPU time, for us and for each of the peer's rates."""
    figure, axes = style.new_figure()
    for (method, rate), curve in record["curves"].groupby(["method", "learning_rate"], sort=False):
        label = "ours" if method == "ours" else f"Trainer at {rate}"
        axes.plot(curve["cpu_seconds"], curve["validation_loss"], label=label)
    style.chance_line(axes, record.facts["target_loss"], "the target")
    axes.set(xlabel="CPU seconds of training", ylabel="validation loss (nats a token)")
    figure.legend(loc="outside upper center", ncols=5)
    return figure


def steps(record: Record) -> pd.DataFrame:
    """How fast each way of taking a training step is."""
    table = record["steps"].set_index("method").rename_axis(None)
    names = {
        "tokens_per_second": "thousand tokens a second",
        "slowest": "slowest",
        "fastest": "fastest",
    }
    rates = table.filter(items=list(names)).rename(columns=names) / 1000
    return rates.assign(**{"share of the peak, %": 100 * table["share_of_peak"]})


def methods(record: Record) -> pd.DataFrame:
    """Each method's time, and how many tokens it put through the model's two ends."""
    names = {"cpu_seconds": "CPU s", "least": "least", "most": "most", "tokens_read": "tokens read"}
    names |= {"tokens_predicted": "tokens predicted", "same_completions": "same completions"}
    names |= {"same": "same predictions"}
    table = record["methods"].set_index("method").rename_axis(None)
    if "queries" in table:
        table["same"] = table["same_predictions"].astype(str) + table["queries"].map(
            " of {}".format
        )
    return table.filter(items=list(names)).rename(columns=names)


def parts(record: Record) -> Figure:
    """Where each method's time goes."""
    table = record["parts"].pivot_table("cpu_seconds", "method", "part", sort=False)
    figure, axes = style.new_figure(height=1.3 + 0.4 * len(table))
    starts = table.cumsum(axis=1) - table
    for part in table:
        axes.barh(table.index, table[part], left=starts[part], label=part)
    axes.set(xlabel="CPU seconds")
    axes.invert_yaxis()
    figure.legend(loc="outside upper center", ncols=3)
    return figure


def _ratio(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 else f"{value:.2f}".removesuffix(".00")


def _range(ratios: pd.Series) -> str:
    least, most = _ratio(ratios.min()), _ratio(ratios.max())
    return "the same in each round" if least == most else f"{least} to {most}"
