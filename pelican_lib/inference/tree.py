"""What token sequences share, so that it is computed once: prefixes, and repeats."""

from collections.abc import Sequence

import numpy as np

Ids = Sequence[int] | np.ndarray


def common_length(first: Ids, second: Ids) -> int:
    """The length of the longest prefix that two sequences share."""
    length = min(len(first), len(second))
    differs = np.flatnonzero(np.asarray(first[:length]) != np.asarray(second[:length]))
    return int(differs[0]) if len(differs) else length


def dictionary_order(sequences: Sequence[np.ndarray]) -> list[int]:
    """The indices of the sequences, sorted so that those with a common prefix are neighbours."""
    return sorted(range(len(sequences)), key=lambda i: sequences[i].astype(">u4").tobytes())


def guess(tokens: list[int], count: int) -> list[int]:
    """Up to ``count`` tokens that followed the longest earlier match of the sequence's end."""
    text = "".join(map(chr, tokens))  # for the speed of str.rfind
    for length in (8, 4, 2):
        if (found := text.rfind(text[-length:], 0, -1)) >= 0:
            return tokens[found + length :][:count]
    return []


class PrefixTree:
    """A node for each distinct prefix, numbered depth first.

    Node ``n`` holds ``tokens[n]`` at position ``depths[n]``. Its subtree is the nodes from ``n``
    up to ``ends[n]``, so node ``m`` attends to ``n`` exactly if ``n <= m < ends[n]``.
    ``paths[i]`` lists the nodes of sequence ``i``.
    """

    def __init__(self, sequences: Sequence[np.ndarray]) -> None:
        empty = np.zeros(0, np.int64)
        self.order = dictionary_order(sequences)
        self.paths = [empty] * len(sequences)
        tokens, depths, closed = [empty], [empty], []
        previous, path, size = empty, empty, 0
        for index in self.order:
            sequence = sequences[index]
            shared = common_length(previous, sequence)
            closed.append((path[shared:], size))
            tokens.append(sequence[shared:])
            depths.append(np.arange(shared, len(sequence)))
            path = np.concatenate([path[:shared], np.arange(size, size + len(tokens[-1]))])
            self.paths[index], previous, size = path, sequence, size + len(tokens[-1])
        self.tokens, self.depths = np.concatenate(tokens), np.concatenate(depths)
        self.ends = np.full(size, size)
        for nodes, end in closed:
            self.ends[nodes] = end

    def __len__(self) -> int:
        return len(self.tokens)
