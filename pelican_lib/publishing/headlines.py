"""The tables of main results, which the front page and the README share."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from pelican_lib.experiments import ledger
from pelican_lib.publishing.chapters import write_if_changed
from pelican_lib.publishing.cover import cover
from pelican_lib.studies import tables
from pelican_lib.studies.claims import PELICAN_SOUP, RATIONALES, Row
from pelican_lib.studies.evidence import number


class Headline(NamedTuple):
    """A row of the ledger in plain words, as two accuracies.

    Attributes:
        words: The finding.
        ours: The row's baseline that is the accuracy in question, if its own value is a lead.
        rival: The row's baseline to set beside it.
        rival_words: What to call that, if its label won't do.
        paper: The paper's own two accuracies, if it has them.
    """

    words: str
    ours: str | None
    rival: str
    rival_words: str = ""
    paper: str = "–"


HEADLINES = {
    "calcutec-figure-2-learning": Headline(
        "A model that has only read Calcutec learns new tasks, simple and hard, from 8 examples",
        "model",
        "overlap rule",
        "copying a similar example",
        "above chance",
    ),
    "calcutec-table-1-paper-world": Headline(
        "With 4 worked examples, it solves the simplest tasks as often as the paper's model",
        None,
        "overlap rule",
        "copying a similar example",
        "91.7",
    ),
    "calcutec-cause-unstable": Headline(
        "Ours: it learns the simplest tasks better if pronouns kept their meaning in training",
        "the ordinary corpus",
        "unstable pronouns",
        "pronouns that swap at random",
    ),
    "arithmetic-over-single-step": Headline(
        "Arithmetic that is shown in steps carries over to new mixtures of numbers",
        "merge-any",
        "single-step",
        "no steps",
        "75.3 against 49.7",
    ),
    "verbalizers-over-foo-bar": Headline(
        "GPT-2 Large classifies better in a template with *he* and *she*",
        "pronoun",
        "foo/bar",
        "*foo* and *bar*",
        "61.8 against 53.7",
    ),
    "markup-scan-needs-both": Headline(
        "GPT-3 needs both a rationale and markup to follow long commands",
        "rationale and markup",
        "markup only",
        paper="95.2 against 22.5",
    ),
    "markup-trained-scan-solved": Headline(
        "Ours: with both, and counters that start anywhere, a tiny model follows them all",
        None,
        "markup only",
    ),
    "markup-trained-100-digits": Headline(
        "Ours: with both, and two training tricks of ours, one that learnt on 5 digits adds 100",
        None,
        "markup only, at 14 digits",
    ),
}
PICTURE = Path("book/_static/cover.png")
BLOCKS = {"pelican-soup": PELICAN_SOUP, "rationales": RATIONALES}


def table(rows: Sequence[Row], paper: str, link: str = "") -> str:
    """One paper's headlines as Markdown. With ``link``, a verdict leads to its row on that page."""
    lines = [
        "| Claim | Ours, % right | Baseline | The paper | Verdict |",
        "|---|---|---|---|---|",
    ]
    known = {row.id: row for row in rows}
    for name, headline in HEADLINES.items():
        if (row := known[name]).paper != paper:
            continue
        ours = row.baselines.get(headline.ours) if headline.ours else row.value
        rival = row.baselines.get(headline.rival)
        verdict = f'<a href="{link}#{name}">{row.verdict_words}</a>' if link else row.verdict_words
        cells = [
            headline.words,
            "–" if ours is None else f"{number(ours):.1f}",
            "–"
            if rival is None
            else f"{headline.rival_words or headline.rival}: {number(rival):.1f}",
            headline.paper,
            verdict,
        ]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines) + "\n"


def readme(root: Path) -> str:
    """What the README should hold: its own prose around today's tables and tally."""
    rows = ledger.rows()
    blocks = {name: table(rows, paper) for name, paper in BLOCKS.items()}
    blocks["tally"] = "".join(f"- {line}\n" for line in tables.tally_lines(rows))
    text = (root / "README.md").read_text(encoding="utf-8")
    marked = re.compile(r"(<!-- ([\w-]+) -->\n).*?(?=<!-- /\2 -->)", re.DOTALL)
    return marked.sub(lambda match: match[1] + blocks[match[2]], text)


def update_readme(root: Path) -> None:
    """Write that, and its picture."""
    write_if_changed(root / PICTURE, cover())
    write_if_changed(root / "README.md", readme(root).encode())
