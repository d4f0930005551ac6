"""The ledger's rows for sections 3 to 6 and appendices B to E of Pelican Soup."""

from collections.abc import Callable
from functools import partial
from typing import Any

from pelican_lib.experiments.theory import results
from pelican_lib.records import Record, find_record
from pelican_lib.reporting.findings import Evidence, Finding, exactly, judge
from pelican_lib.reporting.verdicts import PELICAN_SOUP, Claim

_CORRECTED = (
    "Corrected if it fails in a finite world that meets the paper's hypotheses, and where every "
    "repaired form holds."
)
_WORLDS = "percentage of random worlds in which the bound holds"


def claims() -> list[Claim]:
    """Every result, judged on the record named ``theory``."""
    record = find_record("theory")

    def row(
        name: str, *words: Any, find: Callable[[Record], Evidence | None], **more: Any
    ) -> Claim:
        claim, measure, paper_value, rule = words
        evidence = partial(find, record) if record else lambda: None
        finding = Finding(f"theory-{name}", claim, measure, paper_value, rule, evidence, **more)
        return judge(finding, PELICAN_SOUP, "pelican run theory --profile full")

    return [
        row(
            "instructions",
            "A perfect model follows instructions (section 3.2).",
            "accuracy in per cent",
            "always",
            "Every answer is right on every task, and a model without the instruction errs.",
            find=partial(_against, "is not given the instruction"),
            note="Consistency must hold of all the sentences together, not just of each pair.",
        ),
        row(
            "generalisation",
            "A knowledge base and a parser suffice for tasks never seen (section 5).",
            "accuracy in per cent",
            "always",
            "One fixed program is right on every task, and errs without its knowledge base.",
            find=partial(_against, "has no knowledge base"),
            note="This shows that the program exists, not that a network learns it.",
        ),
        row(
            "theorem",
            "Three terms bound the average log-likelihood from below (Theorem 4.1).",
            _WORLDS,
            "holds",
            "The bound and the identity behind it hold to 1e-7 after every example of every world.",
            find=_theorem,
        ),
        row(
            "second-term",
            "The bound's second term is 0 (section 4, appendix D).",
            "mean loss among the verbalizers, in nats",
            "under the bound without that term",
            _CORRECTED,
            find=partial(_caveat, "second-term", 1, "left"),
            note="It is 0 only if z* makes label and delimiter certain, or if the prior and the "
            "history are conditioned on the format too.",
        ),
        row(
            "corollary",
            "With matched inputs the third term can be ignored, and the expected average loss is "
            "at most −log P(z*) / T (Corollary 4.2).",
            _WORLDS,
            "holds",
            "Over every prompt of every world the bound holds, and the third term equals its "
            "divergence form, to 1e-7; in one world Monte Carlo's interval covers the exact term.",
            find=_corollary,
            note="It needs a target that makes label and delimiter certain.",
        ),
        row(
            "generation",
            "The bound extends to generation (Theorem C.1).",
            "mean loss, in nats",
            "under the bound",
            "It holds as printed, where the history is the event that every output was right.",
            find=partial(_caveat, "generation", 0, "left"),
            note="For one concrete history it can fail, unless its second term has the outputs.",
        ),
        row(
            "description-length",
            "The second term is bounded through the length of a proof (Eq. 3, appendix E).",
            "log P",
            "at least (p_min + p_drop) log ℓ",
            _CORRECTED,
            find=partial(_caveat, "description-length", 0, "right"),
            note="The logarithms are misplaced: −log P ≤ ℓ · (−log(p_min · p_drop)).",
        ),
        row(
            "third-term",
            "With inputs from another distribution D, the third term can be negative, but its "
            "mean is at least −KL(D ‖ P(x | z*)).",
            "the third term for each example, in nats",
            None,
            "The inequality holds in a finite world whose inputs are shifted.",
            find=partial(_caveat, "third-term", 2, "right"),
            whose="ours",
            note="The paper assumes matched inputs, so this is no objection to it.",
        ),
        row(
            "prior",
            "For an exact reader, a less likely association of verbalizer and class costs more.",
            "total loss with flipped verbalizers, in nats",
            None,
            "The intervals of the total loss are apart, in the order natural, arbitrary, flipped.",
            find=_prior,
            whose="ours",
            note="We set the priors by hand, so this illustrates section 4 and doesn't test it.",
        ),
        row(
            "calcutec",
            "The bound holds for an ideal reader of Calcutec prompts.",
            "the reader's total loss, in nats",
            None,
            "The exact reader is within Theorem 4.1 after every example of every prompt.",
            find=_calcutec,
            whose="ours",
            note="The theorem doesn't cover the trained network, which is shown beside it.",
        ),
    ]


def _against(control: str, record: Record) -> Evidence:
    table = record["instructions"]
    accuracy = 100 * table.groupby("model")["accuracy"].mean()
    return exactly(
        accuracy["perfect"] == 100 > accuracy[control],
        "Every answer is right, and the control errs",
        accuracy["perfect"],
        [record],
        f"all {(table['model'] == 'perfect').sum()} tasks of a ten-atom language",
        f"a model that {control}: {accuracy[control]:.1f}",
    )


def _within(record: Record, bound: str) -> float:
    return float(100 * (record["proofs"][f"{bound}_slack"] > -results.ROUNDING).mean())


def _theorem(record: Record) -> Evidence:
    proofs = record["proofs"]
    return exactly(
        results.theorem_holds(proofs),
        "It holds after every example of every world",
        _within(record, "theorem"),
        [record],
        f"{len(proofs):,} worlds, up to {proofs['examples'].max():,} examples",
        f"a reader that ignores the history: {_within(record, 'forgetful'):.1f}",
    )


def _corollary(record: Record) -> Evidence:
    return exactly(
        results.corollary_holds(record["proofs"], record["input_term"]),
        "It holds over every prompt of every world",
        _within(record, "corollary"),
        [record],
        f"{len(record['proofs']):,} worlds, every short prompt",
        "it fails with shifted inputs: see theory-third-term",
    )


def _prior(record: Record) -> Evidence:
    loss = results.final_losses(record["priors"])
    return exactly(
        results.priors_are_ordered(record["priors"]),
        "The three intervals are apart, and in order",
        loss["flipped"],
        [record],
        f"the exact reader, {record.settings['examples']} restaurant reviews",
        f"natural: {loss['natural']:.2f}; arbitrary: {loss['arbitrary']:.2f}",
    )


def _caveat(name: str, index: int, side: str, record: Record) -> Evidence:
    """``index`` picks the caveat's statement that is judged, and ``side`` our value in it."""
    rows = record["caveats"].query("caveat == @name")
    row, repaired = rows.iloc[index], all(rows["holds"][rows["proved"]])
    return exactly(
        row["holds"] and repaired,
        "The inequality holds when it is computed exactly",
        float(row[side]),
        [record],
        "a small world made for the purpose",
        f"{row['statement']} reads {row['left']:.3f} ≤ {row['right']:.3f}",
        repaired=repaired,
    )


def _calcutec(record: Record) -> Evidence | None:
    if "calcutec" not in record.tables:
        return None
    table = record["calcutec"]
    total = results.total_losses(table)
    return exactly(
        results.reader_is_bounded(table),
        "The reader keeps within the bound on every prompt",
        total["reader"],
        [record],
        f"{record.facts['model']['atoms']} atoms, {table['task'].nunique()} seen doubles, "
        f"{table['example'].max()} examples",
        f"bound: {total['bound']:.2f}; one trained network: {total['network']:.1f}, or among the "
        f"verbalizers {total['choice']:.1f}; a coin: {total['coin'].value:.1f}",
        scale="smaller",
    )
