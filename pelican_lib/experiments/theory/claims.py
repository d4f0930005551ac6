"""The ledger's rows for sections 3 to 6 and appendices B to E of Pelican Soup."""

from dataclasses import replace
from functools import partial
from typing import Any

from pelican_lib.experiments.theory import results
from pelican_lib.records import Record, find_record
from pelican_lib.reporting.verdicts import PELICAN_SOUP, Claim, Verdict, holds

_claim = partial(Claim, paper=PELICAN_SOUP, command="pelican run theory --profile full")
_exact = partial(holds, paper_scale=True)  # a theorem has no larger scale to fall short of
_CORRECTED = "Corrected if the statement fails in a finite world where every repaired form holds."

_CLAIMS = (
    _claim(
        id="theory-instructions",
        claim="A perfect model follows instructions (section 3.2).",
        paper_value="always",
        rule="Every answer is right on every task, and a model without the instruction errs.",
        note="Consistency must hold of all the sentences together, not just of each pair.",
    ),
    _claim(
        id="theory-generalisation",
        claim="A knowledge base and a parser suffice for tasks never seen (section 5).",
        paper_value="always",
        rule="One fixed program is right on every task, and errs without its knowledge base.",
        note="This shows that the program exists, not that a network learns it.",
    ),
    _claim(
        id="theory-theorem",
        claim="Three terms bound the average log-likelihood from below (Theorem 4.1).",
        paper_value="holds",
        rule="The bound and the identity behind it hold to 1e-7 after every example of every "
        "random world. The value is the percentage of worlds in which the bound holds.",
    ),
    _claim(
        id="theory-second-term",
        claim="The bound's second term is 0 (section 4, appendix D).",
        paper_value="0",
        rule=f"{_CORRECTED} The value is the mean loss among the verbalizers, in nats.",
        note="It is 0 only if z* makes label and delimiter certain, or if the prior and the "
        "history are conditioned on the format too.",
    ),
    _claim(
        id="theory-third-term",
        claim="The third term is likely non-negative, and can be ignored (section 4).",
        paper_value="at least 0",
        rule=f"{_CORRECTED} The value is the term per example, in nats.",
        note="A caveat that the corollary foresees. It is non-negative in expectation with "
        "matched inputs, and at least −KL(D ‖ P(x | z*)) with inputs from D.",
    ),
    _claim(
        id="theory-corollary",
        claim="With matched inputs the expected average loss is at most −log P(z*) / T "
        "(Corollary 4.2).",
        paper_value="holds",
        rule="Over every prompt of every random world the bound holds and the third term equals "
        "its divergence form, to 1e-7; in one world Monte Carlo's interval covers the exact term. "
        "The value is the percentage of worlds in which the bound holds.",
        note="It needs a target that makes label and delimiter certain.",
    ),
    _claim(
        id="theory-prior",
        claim="An uncommon association of verbalizer and class is harder to learn (section 4).",
        paper_value="harder",
        rule="The intervals of the total loss are apart, in the order natural, arbitrary, "
        "flipped. The value is the flipped verbalizer's, in nats.",
        note="The priors are chosen for illustration, not measured in text.",
    ),
    _claim(
        id="theory-accuracy",
        claim="The bound implies that accuracy follows exp(c/T) (section 7.1.4).",
        paper_value="exp(c/T)",
        rule=f"{_CORRECTED} The value is the accuracy where it is furthest below the curve.",
        note="exp(c/T) bounds the geometric mean probability of the right label. For accuracy, "
        "the expected count of mistakes is at most log₂(1 / P(z*)).",
    ),
    _claim(
        id="theory-generation",
        claim="The bound extends to generation (Theorem C.1).",
        paper_value="holds",
        rule="It holds as printed, where the history is the event that every output was right. "
        "The value is the mean loss, in nats.",
        note="For one concrete history it can fail, unless its second term has the outputs seen.",
    ),
    _claim(
        id="theory-description-length",
        claim="The second term is bounded through the length of a proof (Eq. 3, appendix E).",
        paper_value="log P ≥ (p_min + p_drop) log ℓ",
        rule=f"{_CORRECTED} The value is log P.",
        note="The logarithms are misplaced: −log P ≤ ℓ · (−log(p_min · p_drop)).",
    ),
    _claim(
        id="theory-calcutec",
        claim="The bound holds for an ideal reader of Calcutec prompts (sections 4 and 7.1).",
        paper_value=None,
        rule="The exact Bayesian reader is within Theorem 4.1 after every example of every "
        "prompt. The value is its total loss, in nats.",
        note="The theorem doesn't cover the trained network, which is shown beside it.",
    ),
)


def claims() -> list[Claim]:
    """Every result, judged on the record named ``theory``."""
    record = find_record("theory")
    found = {} if record is None else _finite(record) | _caveats(record) | _calcutec(record)
    return [
        replace(claim, command=record.command, **found[claim.id])
        if record and claim.id in found
        else replace(claim, note="No record holds this check.")
        for claim in _CLAIMS
    ]


def _finite(record: Record) -> dict[str, dict[str, Any]]:
    instructions, proofs, priors = record["instructions"], record["proofs"], record["priors"]
    accuracy = 100 * instructions.groupby("model")["accuracy"].mean()
    tasks = f"all {(instructions['model'] == 'perfect').sum()} tasks of a ten-atom language"
    within = 100 * (proofs.filter(like="slack") > -results.ROUNDING).mean()
    loss = results.final_losses(priors)

    def against(control: str) -> dict[str, Any]:
        return {
            "value": accuracy["perfect"],
            "control": f"a model that {control}: {accuracy[control]:.1f}",
            "setting": tasks,
            "verdict": _exact(accuracy["perfect"] == 100 > accuracy[control]),
        }

    return {
        "theory-instructions": against("is not given the instruction"),
        "theory-generalisation": against("has no knowledge base"),
        "theory-theorem": {
            "value": within["theorem_slack"],
            "control": f"a reader that ignores the history: {within['forgetful_slack']:.1f}",
            "setting": f"{len(proofs):,} worlds, up to {proofs['examples'].max():,} examples",
            "verdict": _exact(results.theorem_holds(proofs)),
        },
        "theory-corollary": {
            "value": within["corollary_slack"],
            "control": "it fails with shifted inputs: see theory-third-term",
            "setting": f"{len(proofs):,} worlds, every short prompt",
            "verdict": _exact(results.corollary_holds(proofs, record["input_term"])),
        },
        "theory-prior": {
            "value": loss["flipped"],
            "control": f"natural {loss['natural']:.2f}, arbitrary {loss['arbitrary']:.2f}",
            "setting": f"the exact reader, {record.settings['examples']} restaurant reviews",
            "verdict": _exact(results.priors_are_ordered(priors)),
        },
    }


def _caveats(record: Record) -> dict[str, dict[str, Any]]:
    # The statement of each caveat that the ledger shows, and the side of it that is our value.
    shown = {
        "second-term": (1, "left", 1),
        "third-term": (0, "right", 1),
        "accuracy": (0, "right", 100),
        "generation": (0, "left", 1),
        "description-length": (0, "right", 1),
    }
    found = {}
    for name, rows in record["caveats"].groupby("caveat"):
        index, side, scale = shown[str(name)]
        row, repaired = rows.iloc[index], all(rows["holds"][rows["proved"]])
        found[f"theory-{name}"] = {
            "value": scale * float(row[side]),
            "control": f"{row['statement']} reads {row['left']:.3f} ≤ {row['right']:.3f}",
            "setting": "a small world made for the purpose, computed exactly",
            "verdict": Verdict.CORRECTED if repaired and not row["holds"] else _exact(repaired),
        }
    return found


def _calcutec(record: Record) -> dict[str, dict[str, Any]]:
    if "calcutec" not in record.tables:
        return {}
    table = record["calcutec"]
    total = results.total_losses(table)
    return {
        "theory-calcutec": {
            "value": total["reader"],
            "control": f"bound {total['bound']:.2f}, network {total['network']:.1f}, network "
            f"among the verbalizers {total['choice']:.1f}, coin {total['coin'].value:.1f}",
            "setting": f"{record.facts['model']['atoms']} atoms, {table['task'].nunique()} seen "
            f"doubles, {table['example'].max()} examples, one training seed",
            "verdict": holds(results.reader_is_bounded(table), paper_scale=False),
        }
    }
