"""The claim ledger: every experiment's claims, judged on the records."""

from collections.abc import Sequence

from pelican_lib import records
from pelican_lib.errors import PelicanError
from pelican_lib.experiments import catalogue
from pelican_lib.settings import suggestion
from pelican_lib.studies.claims import PAPERS, Claim, Row, Verdict, judge
from pelican_lib.studies.tables import WHOSE


def claims() -> dict[str, tuple[Claim, str]]:
    """Every claim by its id, in the order of the chapters, with the authors whom it is about."""
    found = [(claim, each.paper) for each in catalogue.every().values() for claim in each.claims]
    found.sort(key=lambda pair: pair[0].chapter)
    return {claim.id: (claim, paper) for claim, paper in found}


def rows(*ids: str) -> list[Row]:
    """The rows with these ids, or all of them."""
    known = claims()
    for name in ids:
        if name not in known:
            raise PelicanError(f"There is no claim {name!r}. {suggestion(name, known)}")
    return [judge(*known[name]) for name in dict.fromkeys(ids or known)]


def select(
    ids: Sequence[str] = (),
    paper: str | None = None,
    verdict: str | None = None,
    whose: str | None = None,
) -> list[Row]:
    """The rows that meet every condition. ``paper`` is any part of its authors or its title."""
    papers = [name for name, words in PAPERS.items() if _plain(paper or "") in _plain(words)]
    if not papers:
        raise PelicanError(f"There is no paper {paper!r}. Choose from: pelican-soup, rationales.")
    verdicts = {each.words(owner) for each in Verdict for owner in WHOSE}
    if verdict and _plain(verdict) not in verdicts:
        raise PelicanError(f"There is no verdict {verdict!r}. {suggestion(verdict, verdicts)}")
    if whose not in (None, *WHOSE):
        raise PelicanError(f"A claim is 'paper' or 'ours', not {whose!r}.")
    return [
        row
        for row in rows(*ids)
        if row.paper in papers and whose in (None, row.whose)
        if not verdict or _plain(verdict) in (row.verdict, row.verdict_words)
    ]


def own_records() -> list[str]:
    """A line for each record in ``PELICAN_RECORDS``, which says whether the book uses it."""
    if not (own := records.own()):
        return []
    used = {
        record: f"{name}, variant {variant}, seed {each.study.seed_of(variant, record)}"
        for name, each in catalogue.every().items()
        for variant in each.study.variants
        for record in each.study.runs(variant)
    }
    refusal = "its settings are those of no run of the book, or another of yours has that place"
    return [
        f"Used {record.folder} as {used[record]}."
        if record in used
        else f"Refused {record.folder}: {refusal}."
        for record in own
    ]


def _plain(words: str) -> str:
    return words.lower().replace("-", " ").replace("_", " ")
