"""The table of main results, which the front page and the README share."""

import re
from collections.abc import Sequence
from pathlib import Path

from pelican_lib.experiments import ledger
from pelican_lib.publishing.chapters import write_if_changed
from pelican_lib.reporting.verdicts import Claim

# Each row of the ledger in plain words, and what its value is.
ROWS = {
    "theory-theorem": ("The bound on in-context learning holds", "% of random worlds"),
    "calcutec-figure-2-learning": (
        "A model that only predicts Calcutec learns tasks from a prompt",
        "points over chance",
    ),
    "calcutec-cause-unstable": (
        "Ours: it needs pronouns that keep their meaning",
        "points over a corpus where they don't",
    ),
    "calcutec-table-1-paper-world": ("Four chains of thought teach a task", "% right"),
    "arithmetic-over-single-step": (
        "Arithmetic shown in steps generalises better",
        "points over bare results",
    ),
    "arithmetic-merge-any-over-single-step": (
        "Ours: so it does if a step may absorb any earlier one",
        "points over bare results",
    ),
    "verbalizers-over-foo-bar": ("GPT-2 Large learns better with pronouns", "points over foo, bar"),
    "markup-scan-needs-both": (
        "GPT-3 needs both a rationale and markup for long commands",
        "points over either alone",
    ),
    "markup-trained-addition": (
        "Ours: with both, a tiny model trained on 5 digits adds 14",
        "points over either or neither",
    ),
}
_BLOCK = re.compile(r"(?<=<!-- headlines -->\n).*?(?=<!-- /headlines -->)", re.DOTALL)


def table(claims: Sequence[Claim], link: str = "") -> str:
    """Markdown. With ``link``, each verdict leads to its row on that page."""
    lines = ["| Claim | Measured in | Paper | Ours | Verdict |", "|---|---|---|---|---|"]
    for name, (words, unit) in ROWS.items():
        row = ledger.find(name, claims)
        ours = (ledger.our_value(row) or "–").partition(", n =")[0].replace(", ", ",&nbsp;")
        paper = "–" if row.paper_value is None else row.paper_value
        verdict = f'<a href="{link}#{name}">{row.verdict}</a>' if link else row.verdict
        lines.append(f"| {words} | {unit} | {paper} | {ours} | {verdict} |")
    return "\n".join(lines) + "\n"


def readme(root: Path) -> str:
    """What the README should hold: its own prose around today's table and tally."""
    claims = ledger.claims()
    tally = "".join(f"- {line}\n" for line in ledger.describe(claims).splitlines()[-2:])
    text = (root / "README.md").read_text(encoding="utf-8")
    return _BLOCK.sub(lambda _: f"{table(claims)}\n{tally}", text)


def update_readme(root: Path) -> None:
    """Write that."""
    write_if_changed(root / "README.md", readme(root).encode())
