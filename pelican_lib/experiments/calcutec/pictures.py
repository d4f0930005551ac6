"""Pictures of the language: a proof as a tree, and a document with its pronouns in colour."""

import html
from collections.abc import Mapping, Sequence
from typing import Literal

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pelican_lib.calcutec.logic import Proof
from pelican_lib.calcutec.vocabulary import Vocabulary
from pelican_lib.reporting import style

_PRONOUN_COLOURS = {"r1": style.SKY, "r2": style.ORANGE, "r3": style.PURPLE, "r4": "#F0E442"}


def proof_trees(proofs: Mapping[str, Proof], marked: int | Literal["goal"] | None = None) -> Figure:
    """A tree for each titled proof, with premises at the top and one atom ``marked`` in blue."""
    deepest = max(proof.depths()[proof.goal] for proof in proofs.values())
    figure, row = style.new_figure(1, len(proofs), height=0.9 + 0.5 * deepest, squeeze=False)
    for axes, (title, proof) in zip(row[0], proofs.items(), strict=True):
        _draw_tree(axes, proof, proof.goal if marked == "goal" else marked)
        axes.set_title(title, loc="center")
        axes.set_ylim(deepest + 0.5, -0.5)
        axes.set_axis_off()
    return figure


def coloured(vocabulary: Vocabulary, tokens: Sequence[int]) -> str:
    """HTML of Calcutec text: a paragraph on each line, and a colour for each pronoun."""
    words = []
    for word in vocabulary.decode(tokens).split():
        text = html.escape(word)
        if word.startswith("r"):
            colour = _PRONOUN_COLOURS.get(word, "#BBBBBB")
            text = f'<b style="background: {colour}; color: black; padding: 0 2px">{text}</b>'
        words.append(text + ("\n" if word == ";" else " "))
    return f'<pre style="white-space: pre-wrap">{"".join(words)}</pre>'


def _draw_tree(axes: Axes, proof: Proof, marked: int | None) -> None:
    made_from = {step.consequent: step.antecedents for step in proof.steps}
    depths, drawn = proof.depths(), set()
    leaves: list[int] = []

    def draw(atom: int, level: int) -> tuple[float, int]:
        """An atom that is used again is a leaf the second time, so that no edges cross."""
        expands = atom in made_from and atom not in drawn
        drawn.add(atom)
        if expands:
            deep_first = sorted(made_from[atom], key=lambda a: -depths[a])
            children = [draw(child, level - 1) for child in deep_first]
            x = sum(child[0] for child in children) / len(children)
            for child_x, child_level in children:
                axes.plot([child_x, x], [child_level, level], color=style.GREY, linewidth=1)
        else:
            x = len(leaves)
            leaves.append(atom)
        fill = style.SKY if atom == marked else "white" if atom in made_from else "#DDDDDD"
        box = {"boxstyle": "round", "facecolor": fill, "edgecolor": style.GREY}
        axes.text(x, level, f"x{atom}", ha="center", va="center", fontsize=9, bbox=box)
        return x, level

    draw(proof.goal, depths[proof.goal])
    axes.set_xlim(-0.7, len(leaves) - 0.3)
