"""Table 4 of Chiang and Yogatama: GPT-2 Large, 16 shots, accuracy in per cent."""

import pandas as pd

TABLE_4 = pd.DataFrame(
    [[63.0, 61.7, 59.2, 51.0], [51.7, 53.7, 52.2, 57.1], [65.3, 62.9, 56.7, 62.2]],
    index=["direct", "foo/bar", "pronoun"],
    columns=["sst2", "cr", "mr", "subj"],
)
