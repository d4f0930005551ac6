"""The table of main results, which the front page and the README share."""

import re
from collections.abc import Sequence
from pathlib import Path

from pelican_lib.experiments import ledger
from pelican_lib.publishing.chapters import write_if_changed
from pelican_lib.publishing.cover import cover
from pelican_lib.reporting.verdicts import Claim

# Each row of the ledger in plain words, what its value is, and which of its controls to show.
ROWS = {
    "theory-theorem": (
        "The bound on in-context learning holds",
        "% of random worlds",
        "a reader that ignores the history",
    ),
    "calcutec-table-1-plain": (
        "A model that only predicts Calcutec learns a task from 4 demonstrations",
        "% right",
        "overlap rule",
    ),
    "calcutec-figure-2-learning": (
        "The same with 16, on every kind of task",
        "points ahead",
        "chance",
    ),
    "calcutec-cause-unstable": (
        "Ours: it learns more if pronouns keep their meaning",
        "points ahead",
        "unstable pronouns",
    ),
    "calcutec-table-1-paper-world": (
        "Four chains of thought teach a task",
        "% right",
        "overlap rule",
    ),
    "arithmetic-over-single-step": (
        "Arithmetic shown in steps generalises better",
        "points ahead",
        "single-step",
    ),
    "arithmetic-sums": (
        "The same, with the task read as sums alone",
        "points ahead",
        "single-step",
    ),
    "verbalizers-over-foo-bar": (
        "GPT-2 Large learns better with pronouns",
        "points ahead",
        "foo/bar",
    ),
    "markup-scan-needs-both": (
        "GPT-3 needs both a rationale and markup for long commands",
        "points ahead",
        "markup only",
    ),
    "markup-trained-scan-solved": (
        "Ours: with both, a tiny model solves SCAN's length split",
        "% right",
        "rationale only",
    ),
    "markup-trained-100-digits": (
        "Ours: with both, a tiny model trained on 5 digits adds 100",
        "% right",
        "rationale only",
    ),
}
PICTURE = Path("book/_static/cover.png")
_BLOCK = re.compile(r"(?<=<!-- headlines -->\n).*?(?=<!-- /headlines -->)", re.DOTALL)


def table(claims: Sequence[Claim], link: str = "") -> str:
    """Markdown. With ``link``, each verdict leads to its row on that page."""
    lines = ["| Claim | Paper | Ours | Baseline, % | Verdict |", "|---|---|---|---|---|"]
    for name, (words, unit, rival) in ROWS.items():
        row = ledger.find(name, claims)
        ours = (ledger.our_value(row, with_n=False) or "–").replace(", ", ",&nbsp;")
        paper = "–" if row.paper_value is None else row.paper_value
        score = re.search(rf"{rival}: (?:[^;]* seen, )?([\d.]+)", row.control)
        baseline = f"{rival}: {score[1]}" if score else "–"
        verdict = f'<a href="{link}#{name}">{row.verdict}</a>' if link else row.verdict
        lines.append(f"| {words} ({unit}) | {paper} | {ours} | {baseline} | {verdict} |")
    return "\n".join(lines) + "\n"


def readme(root: Path) -> str:
    """What the README should hold: its own prose around today's table and tally."""
    claims = ledger.claims()
    tally = "".join(f"- {line}\n" for line in ledger.describe(claims).splitlines()[-2:])
    text = (root / "README.md").read_text(encoding="utf-8")
    return _BLOCK.sub(lambda _: f"{table(claims)}\n{tally}", text)


def update_readme(root: Path) -> None:
    """Write that, and its picture."""
    write_if_changed(root / PICTURE, cover())
    write_if_changed(root / "README.md", readme(root).encode())
