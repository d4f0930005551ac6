"""The ledger's rows for sections 3 to 6 and appendices B to E of Pelican Soup."""

from collections.abc import Callable, Sequence
from functools import partial

from pelican_lib.experiments.theory import results
from pelican_lib.experiments.theory.settings import Settings
from pelican_lib.records import Record
from pelican_lib.studies.claims import Claim
from pelican_lib.studies.evidence import Check, Found
from pelican_lib.studies.rules import exactly
from pelican_lib.studies.study import Scale, Study, Variant

STUDY = Study(Settings, {"full": Variant("every check")}, trained=False)

_CORRECTED = (
    "Corrected if it fails in a finite world that meets the paper's hypotheses, and where every "
    "repaired form holds."
)
_WORLDS = "percentage of random worlds in which the bound holds"


def _check(rule: str, find: Callable[[Record], Found], scale: Scale = "paper") -> Check:
    def on_the_record(records: Sequence[Record]) -> Found:
        return find(records[0])

    return Check(STUDY, "full", rule, on_the_record, scale)


def _against(control: str, record: Record) -> Found:
    table = record["instructions"]
    accuracy = 100 * table.groupby("model")["accuracy"].mean()
    holds = accuracy["perfect"] == 100 > accuracy[control]
    return Found(
        accuracy["perfect"],
        exactly(holds, "Every answer is right, and the control errs"),
        f"all {(table['model'] == 'perfect').sum()} tasks of a ten-atom language",
        {f"a model that {control}": accuracy[control]},
    )


def _within(record: Record, bound: str) -> float:
    return float(100 * (record["proofs"][f"{bound}_slack"] > -results.ROUNDING).mean())


def _theorem(record: Record) -> Found:
    proofs = record["proofs"]
    return Found(
        _within(record, "theorem"),
        exactly(results.theorem_holds(proofs), "It holds after every example of every world"),
        f"{len(proofs):,} worlds, up to {proofs['examples'].max():,} examples",
        {"a reader that ignores the history": _within(record, "forgetful")},
    )


def _corollary(record: Record) -> Found:
    holds = results.corollary_holds(record["proofs"], record["input_term"])
    return Found(
        _within(record, "corollary"),
        exactly(holds, "It holds over every prompt of every world"),
        f"{len(record['proofs']):,} worlds, every short prompt",
        note="It fails with shifted inputs: see theory-third-term.",
    )


def _prior(record: Record) -> Found:
    loss, ordered = results.final_losses(record["priors"]), results.priors_are_ordered
    return Found(
        loss["flipped"],
        exactly(ordered(record["priors"]), "The three intervals are apart, and in order"),
        f"the exact reader, {record.settings['examples']} restaurant reviews",
        {name: loss[name] for name in ("natural", "arbitrary")},
    )


def _caveat(name: str, index: int, side: str, record: Record) -> Found:
    """``index`` picks the caveat's statement that is judged, and ``side`` our value in it."""
    rows = record["caveats"].query("caveat == @name")
    row, repaired = rows.iloc[index], all(rows["holds"][rows["proved"]])
    decision = exactly(
        row["holds"] and repaired, "The inequality holds when it is computed exactly"
    )
    if repaired and not decision.holds:
        decision = decision._replace(reason=f"{decision.reason}, which a repaired form passes")
    return Found(
        float(row[side]),
        decision,
        "a small world made for the purpose",
        note=f"{row['statement']} reads {row['left']:.3f} ≤ {row['right']:.3f}.",
        corrected=repaired,
    )


def _calcutec(record: Record) -> Found:
    table = record["calcutec"]
    total, bounded = results.total_losses(table), results.reader_is_bounded(table)
    return Found(
        total["reader"],
        exactly(bounded, "The reader keeps within the bound on every prompt"),
        f"{record.facts['model']['atoms']} atoms, {table['task'].nunique()} seen doubles, "
        f"{table['example'].max()} examples",
        {
            "bound": total["bound"],
            "one trained network": total["network"],
            "the network, among the verbalizers": total["choice"],
            "a coin": total["coin"].value,
        },
    )


CLAIMS = [
    Claim(
        "theory-instructions",
        "A perfect model follows instructions (section 3.2).",
        "accuracy in per cent",
        _check(
            "Every answer is right on every task, and a model without the instruction errs.",
            partial(_against, "is not given the instruction"),
        ),
        "01_framework",
        paper_value="always",
        note="Consistency must hold of all the sentences together, not just of each pair.",
    ),
    Claim(
        "theory-generalisation",
        "A knowledge base and a parser suffice for tasks never seen (section 5).",
        "accuracy in per cent",
        _check(
            "One fixed program is right on every task, and errs without its knowledge base.",
            partial(_against, "has no knowledge base"),
        ),
        "01_framework",
        paper_value="always",
        note="This shows that the program exists, not that a network learns it.",
    ),
    Claim(
        "theory-theorem",
        "Three terms bound the average log-likelihood from below (Theorem 4.1).",
        _WORLDS,
        _check(
            "The bound and the identity behind it hold to 1e-7 after every example of every world.",
            _theorem,
        ),
        "02_bound",
        paper_value="holds",
    ),
    Claim(
        "theory-second-term",
        "The bound's second term is 0 (section 4, appendix D).",
        "mean loss among the verbalizers, in nats",
        _check(_CORRECTED, partial(_caveat, "second-term", 1, "left")),
        "02_bound",
        paper_value="under the bound without that term",
        note="It is 0 only if z* makes label and delimiter certain, or if the prior and the "
        "history are conditioned on the format too.",
    ),
    Claim(
        "theory-corollary",
        "With matched inputs the third term can be ignored, and the expected average loss is "
        "at most −log P(z*) / T (Corollary 4.2).",
        _WORLDS,
        _check(
            "Over every prompt of every world the bound holds, and the third term equals its "
            "divergence form, to 1e-7; in one world Monte Carlo's interval covers the exact term.",
            _corollary,
        ),
        "02_bound",
        paper_value="holds",
        note="It needs a target that makes label and delimiter certain.",
    ),
    Claim(
        "theory-generation",
        "The bound extends to generation (Theorem C.1).",
        "mean loss, in nats",
        _check(
            "It holds as printed, where the history is the event that every output was right.",
            partial(_caveat, "generation", 0, "left"),
        ),
        "02_bound",
        paper_value="under the bound",
        note="For one concrete history it can fail, unless its second term has the outputs.",
    ),
    Claim(
        "theory-description-length",
        "The second term is bounded through the length of a proof (Eq. 3, appendix E).",
        "log P",
        _check(_CORRECTED, partial(_caveat, "description-length", 0, "right")),
        "02_bound",
        paper_value="at least (p_min + p_drop) log ℓ",
        note="The logarithms are misplaced: −log P ≤ ℓ · (−log(p_min · p_drop)).",
    ),
    Claim(
        "theory-third-term",
        "With inputs from another distribution D, the third term can be negative, but its "
        "mean is at least −KL(D ‖ P(x | z*)).",
        "the third term for each example, in nats",
        _check(
            "The inequality holds in a finite world whose inputs are shifted.",
            partial(_caveat, "third-term", 2, "right"),
        ),
        "02_bound",
        whose="ours",
        note="The paper assumes matched inputs, so this is no objection to it.",
    ),
    Claim(
        "theory-prior",
        "For an exact reader, a less likely association of verbalizer and class costs more.",
        "total loss with flipped verbalizers, in nats",
        _check(
            "The intervals of the total loss are apart, in the order natural, arbitrary, flipped.",
            _prior,
        ),
        "02_bound",
        whose="ours",
        note="We set the priors by hand, so this illustrates section 4 and doesn't test it.",
    ),
    Claim(
        "theory-calcutec",
        "The bound holds for an ideal reader of Calcutec prompts.",
        "the reader's total loss, in nats",
        _check(
            "The exact reader is within Theorem 4.1 after every example of every prompt.",
            _calcutec,
            scale="smaller",
        ),
        "02_bound",
        whose="ours",
        note="The theorem doesn't cover the trained network, which is shown beside it.",
    ),
]
