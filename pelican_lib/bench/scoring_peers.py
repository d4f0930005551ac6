"""Two other ways to score labels: lm-evaluation-harness, and CTranslate2."""

import copy
import logging
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from scipy.special import log_softmax

from pelican_lib.bench.stopwatch import Stopwatch
from pelican_lib.errors import UnavailableError
from pelican_lib.inference.local import LocalModel
from pelican_lib.inference.tree import common_length

HARNESS, CTRANSLATE2 = "lm-evaluation-harness", "CTranslate2"
BATCH = 8  # CTranslate2's; it groups the queries by length

Pairs = Sequence[tuple[str, str]]
Timed = tuple[np.ndarray, Stopwatch]


def harness(local: LocalModel, pairs: Pairs, batch_size: int) -> Timed:
    """The harness's model class alone, without its tasks, and with its cache of logits on."""
    from lm_eval.api.instance import Instance
    from lm_eval.models.huggingface import HFLM

    logging.getLogger("lm_eval").setLevel(logging.ERROR)
    model = HFLM(local.model, tokenizer=local.tokenizer, batch_size=batch_size)
    requests = [Instance("loglikelihood", {}, pair, index) for index, pair in enumerate(pairs)]
    with Stopwatch(HARNESS) as watch:
        watch.watch(local.model)
        results = model.loglikelihood(requests, disable_tqdm=True)
    return np.array([score for score, _ in results]), watch


@contextmanager
def converted(local: LocalModel) -> Iterator[str]:
    """A folder with the model in CTranslate2's format."""
    try:
        from ctranslate2.converters import TransformersConverter
    except ImportError:
        raise UnavailableError(f"{CTRANSLATE2} is missing: install the extra `bench`.") from None
    with tempfile.TemporaryDirectory() as folder:
        local.model.save_pretrained(folder)
        tokenizer = copy.deepcopy(local.tokenizer)
        # It loads no model that lacks these, though we use neither.
        tokenizer.bos_token = tokenizer.unk_token = tokenizer.eos_token
        tokenizer.save_pretrained(folder)
        yield TransformersConverter(folder).convert(str(Path(folder) / "converted"))


def ctranslate2(local: LocalModel, pairs: Pairs, folder: str, precision: str) -> Timed:
    """Its generator reads the shared text once, and gives the logits of a label's one token.

    Its ``score_batch`` would read the demonstrations again for each label of each query.
    """
    from ctranslate2 import Generator

    if any(len(local.tokenizer.tokenize(label)) != 1 for _, label in pairs):
        raise UnavailableError(f"{CTRANSLATE2} can share a prefix only for labels of one token.")
    generator = Generator(folder, compute_type=precision, intra_threads=1)
    with Stopwatch(CTRANSLATE2 + ("" if precision == "float32" else f", in {precision}")) as watch:
        whole = local.encode([context + label for context, label in pairs])
        contexts = list(dict.fromkeys(tuple(row[:-1]) for row in whole))
        # Each row keeps two tokens: beside a row of one, the others get wrong logits.
        shared = min(common_length(contexts[0], row[:-2]) for row in contexts)
        words = [local.tokenizer.convert_ids_to_tokens(row) for row in contexts]
        results = generator.generate_batch(
            [row[shared:] for row in words],
            static_prompt=words[0][:shared] or None,
            max_batch_size=BATCH,
            max_length=1,
            end_token=[],
            include_prompt_in_result=False,
            return_logits_vocab=True,
        )
        # In a batch, a longer row also has logits for its last few tokens of input.
        logits = dict(zip(contexts, (np.ravel(r.logits[0][-1]) for r in results), strict=True))
        scores = np.array([log_softmax(logits[tuple(row[:-1])])[row[-1]] for row in whole])
    return scores, watch
