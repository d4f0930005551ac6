"""From a model's log-probabilities to classes."""

import numpy as np
import pandas as pd


def decide(
    labels: np.ndarray, scores: np.ndarray, word_scores: np.ndarray, content_free: np.ndarray
) -> pd.DataFrame:
    """Classify each query in three ways. The scores have a row a query and a column a class.

    ``scores`` cover the verbalizer and the rest of the template, ``word_scores`` the verbalizer
    alone, and ``content_free`` is ``scores`` for an input that says nothing. ``margin`` is the
    true class's lead over its best rival, in nats.
    """
    is_true = np.arange(scores.shape[1]) == labels[:, None]
    margin = scores[is_true] - np.where(is_true, -np.inf, scores).max(axis=1)
    return pd.DataFrame(
        {
            "label": labels,
            "predicted": scores.argmax(axis=1),
            "word_only": word_scores.argmax(axis=1),
            "calibrated": (scores - content_free).argmax(axis=1),
            "margin": margin.round(2),
        }
    )
