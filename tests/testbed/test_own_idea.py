"""The chapter "Test your own idea", as a reader who copies its visible cells meets it."""

from pathlib import Path

import numpy as np
import pytest

import pelican_lib
from pelican_lib.publishing import chapters

CHAPTER = Path(__file__).parents[2] / "notebooks" / "12_own_idea.py"
FOLDED = {"parameters", "remove-cell", "hide-cell", "hide-input"}


def test_the_visible_cells_run_alone_with_several_seeds_and_show_what_the_prose_says(monkeypatch):
    run, names = pelican_lib.run, {"__name__": "__main__"}
    tiny = {"profile": "smoke", "steps": 3, "seeds": 2}
    monkeypatch.setattr(pelican_lib, "run", lambda name, **values: run(name, **values | tiny))
    for cell in chapters.read_chapter(CHAPTER, "").cells:
        if cell.cell_type == "code" and "check(" not in cell.source:
            tags = cell.metadata.get("tags") or chapters.folding(cell.source)
            if FOLDED.isdisjoint(tags):
                exec(cell.source, names)

    model, prompts = names["model"], (names["first"], names["second"])
    assert [model.ask(prompt).answer for prompt in prompts] == ["r2", "r1"]
    assert [model.proof(prompt)[-2:] for prompt in prompts] == ["r2", "r1"]
    effects = names["at_query"].to_numpy()
    assert effects[[0, -1]] == pytest.approx(np.eye(4)[[0, -1]], abs=0.1)
    assert effects.round(1).min() == 0 and effects.round(1).max() == 1
