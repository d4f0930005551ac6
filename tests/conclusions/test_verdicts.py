"""What the chapters and the front page conclude, held to the ledger."""

import pytest

from pelican_lib.experiments import catalogue

HOLDS = "reproduced at smaller scale"
VERDICTS = {
    "theory": {
        "reproduced": "instructions generalisation theorem corollary prior",
        "corrected": "second-term description-length",
    },
    "calcutec": {
        HOLDS: "table-1-plain table-1-chain table-1-paper-world table-1-paper-world-compound "
        "table-6 chains-on-new-queries figure-2-learning figure-2-unseen-pairs figure-5-balanced "
        "cause-unstable cause-no-pronouns cause-broken",
        "not reproduced": "table-5-paper-world balanced-generator balanced-window",
        "inconclusive": "table-1-rare-verbalizers figure-2-shots figure-2-rare-verbalizers "
        "figure-6 figure-7 rewrite-for-chains figure-8 figure-9 balanced-depth balanced-length "
        "plain-layout",
    },
    "calcutec-paragraphs": {HOLDS: "calcutec-joined-paragraphs"},
    "arithmetic": {
        HOLDS: "sums sums-over-coverage merge-any-over-single-step loss-on-results "
        "loss-on-operands",
        "not reproduced": "over-single-step seen",
        "inconclusive": "over-coverage",
    },
    "verbalizers": {
        "reproduced": "learns competitive",
        "inconclusive": "over-foo-bar template",
        "not reproduced": "pronouns-themselves",
    },
    "markup-rescored": {"rescored": "scan-needs-both addition-needs-both loops few-slips"},
    "markup-trained": {
        HOLDS: "scan-solved scan-augmentation addition-augmentation",
        "inconclusive": "addition scan 100-digits",
    },
}


@pytest.mark.parametrize("experiment", VERDICTS)
def test_the_verdicts_that_the_prose_relies_on(experiment):
    rows = {row.id: row.verdict for row in catalogue.part(experiment, "claims").claims()}
    for verdict, names in VERDICTS[experiment].items():
        for name in names.split():
            row = name if name in rows else f"{experiment.removesuffix('-rescored')}-{name}"
            assert rows[row] == verdict, "Rewrite the prose about this row."
