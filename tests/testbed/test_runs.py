import itertools
import shutil

import numpy as np
import pytest

import pelican_lib
from pelican_lib.errors import PelicanError

SUMS = {"profile": "smoke", "arms": "multi-step,single-step"}
EXAM = {"profile": "smoke", "readings": "r1r2", "probe_tasks": 0}


@pytest.mark.parametrize(
    ("seeds", "expected"), [(np.int64(2), [5, 6]), (np.array([3, 1, 3]), [3, 1]), (iter([9]), [9])]
)
def test_seeds_are_a_count_or_a_list_and_load_opens_the_first(seeds, expected):
    runs = pelican_lib.run("arithmetic", seed=5, seeds=seeds, **SUMS)
    assert [run.settings["seed"] for run in runs] == expected
    assert pelican_lib.load(runs, "single-step").record == runs[0]


@pytest.mark.parametrize("seeds", ["12", b"12", 2.0, True, 0, [], [0, 0.5], itertools.count()])
def test_other_seeds_are_refused(seeds):
    with pytest.raises(PelicanError, match=r"'seeds?'"):
        pelican_lib.run("arithmetic", seeds=seeds, **SUMS)


@pytest.mark.parametrize("name", [[], None, 3])
def test_what_is_no_run_can_t_be_loaded(name):
    with pytest.raises(PelicanError, match="Give a model's name"):
        pelican_lib.load(name)


def test_a_folder_in_a_run_opens_as_itself_or_not_at_all():
    folder = pelican_lib.run("arithmetic", **SUMS).folder
    assert pelican_lib.load(folder / "model-single-step").arm == "single-step"
    for name in ("best", "model-multi-step", "saved-single-step"):
        with pytest.raises(PelicanError, match=f"{name} is not one of the run's own models"):
            pelican_lib.load(shutil.copytree(folder / "model-single-step", folder / name))
    with pytest.raises(PelicanError, match="is not the run's 'single-step'"):
        pelican_lib.load(folder / "model", "single-step")


def test_a_loaded_model_sits_the_exam_of_its_own_world():
    run = pelican_lib.run("calcutec", seed=3, atoms=36, **EXAM)
    model = pelican_lib.load(run)
    for again in (
        pelican_lib.examine(model, **EXAM),
        pelican_lib.examine(model.network, world_seed=3, atoms=36, **EXAM),
    ):
        assert again["outcomes"].equals(run["outcomes"].drop(columns="opening"))


@pytest.mark.parametrize(
    ("model", "values", "cause"),
    [
        (lambda: pelican_lib.load("calcutec-paper-world").network, {}, "atoms=100"),
        (lambda: pelican_lib.load("calcutec").network, {"seed": 1}, "world_seed=1"),
        (lambda: pelican_lib.load("calcutec"), {"world_seed": 1}, "world_seed=1"),
        (lambda: pelican_lib.load("adder"), {}, "for models of Calcutec"),
        (lambda: lambda tokens: np.zeros(108), {}, "scores 108 tokens"),
        (lambda: "calcutec", {}, "Give a model"),
    ],
)
def test_a_model_is_refused_another_world_s_exam(model, values, cause):
    with pytest.raises(PelicanError, match=cause):
        pelican_lib.examine(model(), **EXAM, **values)
