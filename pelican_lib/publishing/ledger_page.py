"""The ledger as a page: its tally, its plot, its filters and its rows."""

import html
import itertools
import re
from collections.abc import Iterable, Sequence

from matplotlib.figure import Figure

from pelican_lib.playground.box import Playground
from pelican_lib.reporting import style
from pelican_lib.studies import tables
from pelican_lib.studies.claims import Row, Verdict
from pelican_lib.studies.intervals import Estimate

# A section's title, by the first word of its rows' ids.
SECTIONS = {
    "theory": "The framework and the bound",
    "calcutec": "Calcutec",
    "arithmetic": "Arithmetic",
    "verbalizers": "Pronouns as verbalizers",
    "markup": "Rationales and markup",
}
_MARKS = {
    "holds": (style.GREEN, "o"),
    Verdict.INCONCLUSIVE: (style.ORANGE, "s"),
    Verdict.NOT_REPRODUCED: (style.RED, "X"),
}


def tally(rows: Sequence[Row]) -> str:
    """A line that counts the verdicts on the papers' claims, and one for ours."""
    return "".join(
        f"- **{title}** ({counts.total()}): "
        + " ".join(_badge(verdict, f"{count} ") for verdict, count in counts.items())
        + "\n"
        for title, counts in tables.tally(rows).items()
    )


def ledger_page(rows: Sequence[Row]) -> str:
    """The filters, a section for each experiment, and a row that opens for each claim."""
    blocks = [f"```{{raw}} html\n{Playground({'kind': 'ledger'}).light()}\n```"]
    for name, part in itertools.groupby(rows, lambda row: row.id.partition("-")[0]):
        entries = "".join(map(_entry, part))
        blocks.append(f"## {SECTIONS.get(name, name)}\n\n```{{raw}} html\n{entries}\n```")
    return "\n\n".join(blocks)


def plot(rows: Sequence[Row]) -> Figure:
    """Our value and interval beside the paper's, for each of its claims that prints a number."""
    points = [
        (row, row.paper_value, row.value)
        for row in rows
        if row.whose == "paper" and isinstance(row.value, Estimate)
        if isinstance(row.paper_value, int | float)
    ]
    figure, axes = style.new_figure(height=1.2 + 0.42 * len(points))
    for place, (row, theirs, ours) in enumerate(points):
        kind = "holds" if row.verdict.holds else row.verdict
        colour, marker = _MARKS[kind]
        axes.plot(theirs, place, "k|", markersize=9, label="the paper", zorder=3)
        axes.hlines(place, ours.low, ours.high, color=colour)
        axes.plot(ours.value, place, marker, color=colour, markersize=6, label=f"ours: {kind}")
        author = row.paper.split()[0]  # both papers have a Table 1
        axes.text(-4, place - 0.25, f"{author}, {row.claim.rstrip('.')}", fontsize=9)
    axes.set(xlabel="accuracy or lead, in points", xlim=(-5, 102), yticks=[])
    axes.set_ylim(len(points) - 0.5, -0.8)
    axes.spines["left"].set_visible(False)
    keys = dict(zip(*axes.get_legend_handles_labels()[::-1], strict=True))
    figure.legend(keys.values(), keys, loc="outside lower center", ncols=4)
    return figure


def _badge(verdict: str, count: str = "") -> str:
    name = re.sub(r"\W+", "-", verdict)
    return f'<span class="verdict {name}">{count}{html.escape(verdict)}</span>'


def _entry(row: Row) -> str:
    figures = [] if row.paper_value is None else [f"Paper: {row.paper_value}"]
    figures += [] if row.value is None else [f"Ours: {tables.ours(row)}"]
    summary = f"{row.measure[0].upper()}{row.measure[1:]}. {' · '.join(figures)}"
    summary = summary.replace("n = ", "n\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}")
    ours = '<span class="whose">ours</span> ' if row.whose == "ours" else ""
    definitions = "".join(
        f"<dt>{k}</dt><dd>{text}</dd>" for k, text in _details(row).items() if text
    )
    return (
        f'<details class="claim" id="{html.escape(row.id)}" data-paper="{html.escape(row.paper)}" '
        f'data-verdict="{html.escape(row.verdict_words)}" '
        f'data-whose="{"us" if ours else "the paper"}">'
        f"<summary>{ours}{html.escape(row.claim)} {_badge(row.verdict_words)}"
        f'<span class="values">{html.escape(summary)}<br>{html.escape(row.reason)}</span>'
        f"</summary><dl>{definitions}</dl></details>"
    )


def _details(row: Row) -> dict[str, str]:
    """The HTML under each title of an opened row."""
    name = html.escape(row.id)
    readings = (
        f"If {each.name}: {tables.printed(each.value)}, {each.verdict.words(row.whose)}."
        for each in row.readings
    )
    cells = (f"{each.label}: {each.ours}; the paper has {each.paper}" for each in row.cells)
    commands = (f"<code>{html.escape(each)}</code>" for each in row.command.split(" && "))
    return {
        "Links": f'<a href="#{name}">{name}</a> · '
        f'<a href="../notebooks/{row.chapter}.html">its chapter</a>',
        "Readings": _lines(readings),
        "Baselines": html.escape(tables.control(row)),
        "Cells": _lines(cells),
        "Setting": html.escape(row.setting),
        "Rule": html.escape(row.rule),
        "Note": html.escape(row.note),
        "Commands": "<br>".join(commands),
    }


def _lines(texts: Iterable[str]) -> str:
    return "<br>".join(map(html.escape, texts))
