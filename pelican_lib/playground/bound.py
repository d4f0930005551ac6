"""The playground of the bound: its terms, for every setting of three sliders."""

from dataclasses import replace

import numpy as np

from pelican_lib.playground.box import Playground, table
from pelican_lib.theory import worlds
from pelican_lib.theory.identity import split
from pelican_lib.theory.world import log

EXAMPLES = (1, 2, 4, 8, 16, 32, 64)
PRIORS = (1e-6, 1e-5, 1e-4, 0.001, 0.01, 0.1, 0.5)
MATCHED = 0.1  # the share of the input b that the target itself writes
SHARES = (MATCHED, 0.3, 0.5, 0.6, 0.7, 0.9)
PROMPTS = 4000
NAMES = (
    "the prior's cost",
    "the label term",
    "the input term",
    "their sum: the bound",
    "the reader's loss",
)


def terms(prior: float, share: float) -> np.ndarray:
    """Mean costs in nats, by count of examples, where ``share`` of the inputs are ``b``."""
    world = replace(worlds.telling_inputs(), log_prior=log([prior, 1 - prior]))
    author = replace(world, log_input=log([[1 - share, share]] * 2))
    found = split(world, author.sample(np.random.default_rng(0), PROMPTS, max(EXAMPLES)))
    parts = found.prior_term, found.label_term, found.input_term, found.bound, found.log_likelihood
    return 0.0 - np.mean(parts, axis=1)[:, EXAMPLES].T


def playground() -> Playground:
    """In the corollary's world, whose target makes a tenth of its inputs ``b``."""
    grid = np.array([[terms(prior, share) for share in SHARES] for prior in PRIORS])
    sliders = [
        {"key": "examples", "label": "Examples", "values": EXAMPLES, "start": 4},
        {"key": "prior", "label": "The verbalizer's prior", "values": PRIORS, "start": 3},
        {"key": "share", "label": "Share of the input b", "values": SHARES, "start": 0},
    ]
    values = np.moveaxis(grid, 2, 0).round(2) + 0.0
    spec = {"kind": "bound", "sliders": sliders, "names": NAMES, "matched": MATCHED}
    spec |= {"table": values.tolist()}
    still = {"setting": f"{EXAMPLES[4]} examples, a prior of {PRIORS[3]}, matched inputs"}
    still |= {name: f"{nats:.2f} nats" for name, nats in zip(NAMES, values[4, 3, 0], strict=True)}
    return Playground(spec, table(still))
