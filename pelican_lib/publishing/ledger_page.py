"""The ledger as a page: its tally, its plot, its filters and its rows."""

import html

from matplotlib.figure import Figure

from pelican_lib.experiments import ledger
from pelican_lib.playground.box import Playground
from pelican_lib.reporting import style
from pelican_lib.reporting.intervals import Estimate
from pelican_lib.reporting.verdicts import Claim, Verdict

# The first of these that starts a row's id gives its chapter.
CHAPTERS = {
    ("theory-instructions", "theory-generalisation"): "01_framework",
    ("theory",): "02_bound",
    ("calcutec-figure-1", "calcutec-figure-3", "calcutec-figure-4"): "03_language",
    ("calcutec-figure-2", "calcutec-figure-5", "calcutec-table"): "05_in_context",
    ("calcutec-plain-over", "calcutec-chains", "calcutec-balanced"): "05_in_context",
    ("calcutec",): "06_controls",
    ("arithmetic",): "07_arithmetic",
    ("verbalizers",): "08_pronouns",
    ("markup-loops", "markup-few-slips"): "10_verifying",
    ("markup",): "09_rationales",
}
_MARKS = {
    "holds": (style.GREEN, "o"),
    Verdict.INCONCLUSIVE: (style.ORANGE, "s"),
    Verdict.NOT_REPRODUCED: (style.RED, "X"),
}


def tally(claims: list[Claim]) -> str:
    """A line that counts the verdicts on the papers' claims, and one for ours."""
    return "".join(
        f"- **{title}** ({sum(counts.values())}): "
        + " ".join(_badge(verdict, f"{count} ") for verdict, count in counts.items())
        + "\n"
        for title, counts in ledger.tally(claims).items()
    )


def ledger_page(parts: dict[str, list[Claim]]) -> str:
    """The filters, a section for each part, and a row that opens for each claim."""
    filters = f"```{{raw}} html\n{Playground({'kind': 'ledger'}).light()}\n```"
    sections = (
        f"## {title}\n\n```{{raw}} html\n{''.join(map(_claim_row, rows))}\n```"
        for title, rows in parts.items()
    )
    return "\n\n".join([filters, *sections])


def plot(claims: list[Claim]) -> Figure:
    """Our value and interval beside the paper's, for each of its claims that prints a number."""
    rows = [
        (claim, claim.paper_value, claim.value)
        for claim in claims
        if claim.whose == "paper" and isinstance(claim.value, Estimate)
        if isinstance(claim.paper_value, int | float)
    ]
    figure, axes = style.new_figure(height=1.2 + 0.23 * len(rows))
    for place, (claim, theirs, ours) in enumerate(rows):
        kind = claim.verdict if claim.verdict in _MARKS else "holds"
        colour, marker = _MARKS[kind]
        axes.plot(theirs, place, "k|", markersize=11, label="the paper", zorder=3)
        axes.hlines(place, ours.low, ours.high, color=colour)
        axes.plot(ours.value, place, marker, color=colour, markersize=6, label=f"ours: {kind}")
    axes.set_yticks(range(len(rows)), [claim.id for claim, _, _ in rows], fontsize=8)
    axes.set(xlabel="accuracy or lead, in points", ylim=(len(rows) - 0.4, -0.6))
    axes.grid(axis="y", alpha=0.2)
    keys = dict(zip(*axes.get_legend_handles_labels()[::-1], strict=True))
    figure.legend(keys.values(), keys, loc="outside lower center", ncols=4)
    return figure


def _badge(verdict: Verdict, count: str = "") -> str:
    return f'<span class="verdict {verdict.replace(" ", "-")}">{count}{verdict}</span>'


def _claim_row(claim: Claim) -> str:
    name, values = (
        html.escape(claim.id),
        {"Paper": claim.paper_value, "Ours": ledger.our_value(claim)},
    )
    figures = [f"{who}: {value}" for who, value in values.items() if value is not None]
    summary = f"{claim.measure[0].upper()}{claim.measure[1:]}. {' · '.join(figures)}"
    summary = summary.replace("n = ", "n\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}")
    details = {"Control": claim.control, "Setting": claim.setting, "Rule": claim.rule}
    items = {title: html.escape(text) for title, text in (details | {"Note": claim.note}).items()}
    commands = [f"<code>{html.escape(each)}</code>" for each in claim.command.split(" && ")]
    items["Commands" if len(commands) > 1 else "Command"] = "<br>".join(commands)
    items["Links"] = f'<a href="#{name}">{name}</a>'
    if chapter := next((c for starts, c in CHAPTERS.items() if claim.id.startswith(starts)), ""):
        items["Links"] += f' · <a href="../notebooks/{chapter}.html">its chapter</a>'
    definitions = "".join(f"<dt>{key}</dt><dd>{text}</dd>" for key, text in items.items() if text)
    anchors = "".join(f'<span id="{html.escape(old)}"></span>' for old in claim.formerly)
    ours = '<span class="whose">ours</span> ' if claim.whose == "ours" else ""
    return (
        f'<details class="claim" id="{name}" data-paper="{html.escape(claim.paper)}" '
        f'data-verdict="{claim.verdict}" data-whose="{"us" if ours else "the paper"}">'
        f"<summary>{anchors}{ours}{html.escape(claim.claim)} {_badge(claim.verdict)}"
        f'<span class="values">{html.escape(summary)}<br>{html.escape(claim.reason)}</span>'
        f"</summary><dl>{definitions}</dl></details>"
    )
