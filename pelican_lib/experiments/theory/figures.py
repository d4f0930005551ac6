"""Tables and figures of the theory chapters."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator

from pelican_lib.experiments.theory import results
from pelican_lib.records import Record
from pelican_lib.reporting import style
from pelican_lib.studies import intervals
from pelican_lib.theory.caveats import Inequality, accuracy_curves
from pelican_lib.theory.reasoning import Writer
from pelican_lib.theory.world import World

_T = "examples, T"
_COSTS = {
    "prior_term": ("prior term", style.BLUE),
    "label_term": ("label term", style.ORANGE),
    "input_term": ("input term", style.GREEN),
    "posterior_gap": ("posterior gap", style.PURPLE),
    "delimiter_gap": ("delimiter gap", style.SKY),
}
_READERS = {
    "network": ("network", style.RED),
    "choice": ("network, among the verbalizers", style.ORANGE),
    "reader": ("exact reader", style.BLUE),
}


def summary(record: Record) -> pd.DataFrame:
    """The checks of the proofs and the main losses, in nats."""
    parts = [proofs_column(record["proofs"])]
    parts.append(
        pd.Series(
            {
                f"total loss, {name} verbalizer": f"{loss:.2f}"
                for name, loss in results.final_losses(record["priors"]).items()
            }
        )
    )
    if "calcutec" in record.tables:
        parts.append(calcutec_column(record["calcutec"]).add_prefix("Calcutec: "))
    return pd.concat(parts).to_frame("result")


def sides(left: float, *parts: float) -> str:
    """A line of algebra in Markdown: ``left`` against a sum, in the relation that they have."""
    right = sum(parts)
    relation = "=" if abs(left - right) < results.ROUNDING else "<" if left < right else ">"
    written = " ".join(f"{part:+z.5f}" for part in parts).removeprefix("+")
    total = f" = {right:z.5f}" if len(parts) > 1 else ""
    return f"Here: ${left:z.5f} {relation} {written}{total}$"


def world_table(world: World) -> pd.DataFrame:
    """Every probability of a small world, a column for each latent."""
    rows = {"P(z)": world.log_prior}
    rows |= {f"P({x} | z)": world.log_input[:, i] for x, i in world.input_index.items()}
    for x, i in world.input_index.items():
        rows |= {f"P({r} | {x}, z)": world.log_label[:, i, j] for r, j in world.label_index.items()}
    rows["P(d | z)"] = world.log_delimiter
    return pd.DataFrame({k: np.exp(v) for k, v in rows.items()}, index=list(world.latents)).T


def inequality_table(rows: Sequence[Inequality]) -> pd.DataFrame:
    """Statements with their two sides."""
    return pd.DataFrame(
        [(r.statement, r.left, r.right, "holds" if r.holds else "fails") for r in rows],
        columns=["statement", "left side", "right side", "result"],
    )


def instruction_table(instructions: pd.DataFrame) -> pd.DataFrame:
    """Exact accuracies: every task and every input is counted."""
    scores = instructions.groupby("model", sort=False)["accuracy"]
    columns = {
        "accuracy (%)": 100 * scores.mean(),
        "tasks wholly right": scores.agg(lambda values: (values == 1).sum()).astype(int),
    }
    return pd.DataFrame(columns).reset_index()


def proofs_column(proofs: pd.DataFrame) -> pd.Series:
    """What the random worlds show."""
    within = (proofs.filter(like="slack") > -results.ROUNDING).sum().map("{:,}".format)
    rows = {
        "random worlds": f"{len(proofs):,}",
        "longest prompt": f"{proofs['examples'].max():,}",
        "smallest P(z*)": f"{np.exp(proofs['log_prior'].min()):.0e}",
        "largest error in the identity": f"{proofs['residual'].max():.0e}",
        "largest error in the KL form": f"{proofs['divergence_error'].max():.0e}",
        "worlds where the theorem holds": within["theorem_slack"],
        "worlds where the corollary holds": within["corollary_slack"],
        "control: where a reader that ignores the history meets the theorem": within[
            "forgetful_slack"
        ],
    }
    return pd.Series(rows)


def terms_figure(terms: pd.DataFrame) -> Figure:
    """The loss as a sum of five costs, and its average beside the two bounds."""
    figure, (total, average) = style.new_figure(1, 2, height=3.9)
    for name, (label, colour) in _COSTS.items():
        style.band(total, *results.curve(terms, name, -1), label=label, color=colour, marker="")
    loss = results.curve(terms, "log_likelihood", -1)
    style.band(total, *loss, label="loss: their sum", color="black", marker="", linewidth=2)
    total.axhline(0, color=style.GREY, linewidth=0.5)
    total.set(title="What each term adds to the loss", xlabel=_T, ylabel="total (nats)")
    for name, label, colour, line in [
        ("log_likelihood", "loss", "black", "-"),
        ("bound", "the theorem's bound", style.RED, "--"),
        ("prior_term", "−log P(z*) / T alone", style.BLUE, ":"),
    ]:
        lengths, sums = results.curve(terms, name, -1)
        means = [
            intervals.Estimate(s.value / t, s.low / t, s.high / t, s.n)
            for s, t in zip(sums, lengths, strict=True)
        ]
        style.band(average, lengths, means, label=label, color=colour, linestyle=line, marker="")
    if loss[1][-1].value > 0:  # a world with one latent may have no loss to take the logarithm of
        average.set(xscale="log", yscale="log")
        for axis in (average.xaxis, average.yaxis):
            axis.set_major_locator(LogLocator(subs=(1, 3)))
            axis.set_major_formatter("{x:g}")
        average.minorticks_off()
    average.set(title="The average loss, on log scales", xlabel=_T, ylabel="per example (nats)")
    _legend_below(total, columns=2)
    _legend_below(average, columns=1)
    return figure


def priors_figure(priors: pd.DataFrame) -> Figure:
    """The total loss under each verbalizer with its ceiling, and the learning curves."""
    figure, (total, chance) = style.new_figure(1, 2, height=3.6)
    for (name, rows), colour in zip(
        priors.groupby("verbalizer", sort=False), style.COLOURS, strict=False
    ):
        style.band(total, *results.curve(rows, "loss"), color=colour, marker="", label=name)
        ceiling = results.curve(rows, "bound")[1][-1].value
        total.axhline(ceiling, color=colour, linestyle="--", linewidth=1)
        style.band(chance, *results.curve(rows, "right_label"), color=colour, marker="")
    total.plot([], [], "--", color=style.GREY, linewidth=1, label="−log P(z*)")
    style.chance_line(chance, 0.5)
    total.set(title="The loss rises to the prior's cost", xlabel=_T, ylabel="total loss (nats)")
    chance.set(title="The learning curve", xlabel=_T, ylabel="P(right label) at example T")
    figure.legend(loc="outside lower center", ncols=5)
    return figure


def accuracy_figure(world: World, examples: int) -> Figure:
    """Accuracy, and the quantity that exp(c/T) does bound."""
    curves, lengths = accuracy_curves(world, examples), np.arange(1, examples + 1)
    figure, axes = style.new_figure(height=2.9)
    axes.step(lengths, curves["accuracy"], "o-", where="mid", label="accuracy at T")
    axes.plot(lengths, curves["geometric_mean"], label="geometric mean of P(right label) up to T")
    axes.plot(lengths, curves["trend"], "--", color="black", label="exp(c/T), c = log P(z*)")
    style.chance_line(axes, 0.5)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel=_T, ylabel="probability")
    axes.legend(loc="lower right")
    return figure


def description_table(writer: Writer, goals: Sequence[str]) -> pd.DataFrame:
    """The cost of jumping straight to each goal, beside the repaired bound."""
    steps = np.array([writer.shortest_proof(goal) for goal in goals])
    columns = {
        "goal": list(goals),
        "ℓ": steps,
        "−log P": [-np.log(writer.direct_probability(goal)) for goal in goals],
        "c ℓ": -steps * np.log(writer.p_min() * writer.p_drop),
    }
    return pd.DataFrame(columns)


def calcutec_column(calcutec: pd.DataFrame) -> pd.Series:
    """Total losses over a prompt, in nats, with intervals over tasks."""
    total = results.total_losses(calcutec)
    rows = {
        "tasks × examples": f"{calcutec['task'].nunique()} × {calcutec['example'].max()}",
        "prior's cost, −log P(z*)": f"{-total['prior_term'].value:.2f}",
        "input term": f"{total['input_term']:.2f}",
        "the theorem's bound: their difference": f"{total['bound']:.2f}",
        "exact reader": f"{total['reader']:.2f}",
        "network": f"{total['network']:.2f}",
        "network, for writing any verbalizer": f"{total['format']:.2f}",
        "network, among the verbalizers": f"{total['choice']:.2f}",
        "control: a coin": f"{total['coin'].value:.2f}",
    }
    return pd.Series(rows)


def late_table(calcutec: pd.DataFrame) -> pd.DataFrame:
    """The loss per example in the second half of a prompt, on new inputs and on repeats."""
    return pd.DataFrame(
        {
            title: {
                label: f"{results.late_loss(calcutec, name, repeat=repeat):z.3f}"
                for name, (label, _) in _READERS.items()
            }
            | {"control: a coin": f"{np.log(2):.3f}"}
            for title, repeat in {"new inputs": False, "repeated inputs": True}.items()
        }
    )


def calcutec_figure(calcutec: pd.DataFrame) -> Figure:
    """Running losses beside both bounds: all of them, and the first few nats enlarged."""
    by_length = results.running_losses(calcutec).groupby("example")
    lengths, ceiling = sorted(set(calcutec["example"])), -calcutec["prior_term"].iloc[0]
    curves = {**_READERS, "bound": ("the theorem's bound", style.GREEN)}
    figure, (whole, near) = style.new_figure(1, 2, height=3.9)
    for axes in (whole, near):
        for name, (label, colour) in curves.items():
            means = [intervals.mean(values) for _, values in by_length[name]]
            line = "--" if name == "bound" else "-"
            style.band(axes, lengths, means, label=label, color=colour, linestyle=line, marker="")
        axes.axhline(ceiling, color="black", linestyle="-.", linewidth=1, label="−log P(z*)")
        axes.plot(lengths, by_length["coin"].mean(), ":", color=style.GREY, label="a coin")
        axes.set(xlabel=_T, ylabel="total loss (nats)")
    whole.set(title="The whole loss")
    near.set(title="The start, enlarged", xlim=(0, lengths[-1] / 2), ylim=(0, ceiling / 2))
    figure.legend(*whole.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def _legend_below(axes: Axes, columns: int) -> None:
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=columns)
