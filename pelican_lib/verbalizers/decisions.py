"""From a model's log-probabilities to classes."""

import numpy as np
import pandas as pd


def decide(labels: np.ndarray, scores: np.ndarray, content_free: np.ndarray) -> pd.DataFrame:
    """Classify each query. ``scores`` has a row for each query and a column for each class.

    ``content_free`` holds the scores of an input that says nothing, which calibration subtracts.
    ``margin`` is the true class's lead over its best rival, in nats.
    """
    is_true = np.arange(scores.shape[1]) == labels[:, None]
    margin = scores[is_true] - np.where(is_true, -np.inf, scores).max(axis=1)
    return pd.DataFrame(
        {
            "label": labels,
            "predicted": scores.argmax(axis=1),
            "calibrated": (scores - content_free).argmax(axis=1),
            "margin": margin.round(3),
        }
    )
