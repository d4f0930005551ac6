import shlex
from typing import ClassVar

import pytest

from pelican_lib.errors import PelicanError
from pelican_lib.settings import ExperimentSettings, parse_assignments


class Toy(ExperimentSettings):
    EXPERIMENT: ClassVar = "toy"
    PROFILES: ClassVar = {"quick": {"steps": 5}, "full": {"steps": 500}}
    steps: int = 1
    rate: float = 0.1
    shuffle: bool = True
    shots: tuple[int, ...] = (4,)
    label: str = "plain"


def test_a_profile_only_sets_defaults():
    assert (Toy().steps, Toy(profile="full").steps, Toy(profile="smoke").steps) == (5, 500, 1)
    assert Toy(profile="full", steps=7).steps == 7
    assert Toy(profile="full", steps=None).steps == 500


def test_text_from_papermill_gets_its_type():
    toy = Toy(shuffle="false", rate="1e-3", shots="0,1", label=7)
    assert (toy.shuffle, toy.rate, toy.shots, toy.label) == (False, 0.001, (0, 1), "7")
    assert Toy(shots=16).shots == (16,)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"sed": 1}, "no setting 'sed'. Did you mean 'seed'"),
        ({"sed": None}, "no setting 'sed'"),
        ({"seed": "one"}, "'seed' can't be 'one'"),
        ({"seed": True}, "'seed' can't be True"),
        ({"seed": 1.5}, "'seed' can't be 1.5"),
        ({"seed": -1}, "'seed' can't be -1"),
        ({"rate": "nan"}, "'rate' can't be 'nan'"),
        ({"shots": "1,x"}, "'shots' can't be 'x'"),
        ({"profile": "fast"}, "'profile' can't be 'fast'"),
    ],
)
def test_a_bad_setting_is_named(values, message):
    with pytest.raises(PelicanError, match=message):
        Toy(**values)


def test_the_command_gives_back_the_settings():
    toy = Toy(profile="full", seed=3, shots=(0, 2), shuffle=False, label="a b; $(c)='d'")
    words = shlex.split(toy.command())
    assert words[:5] == ["pelican", "run", "toy", "--profile", "full"]
    assert Toy(profile="full", **parse_assignments(words[6::2])) == toy


def test_a_notebook_reads_only_its_latest_parameter_cells():
    history = [
        "# Parameters\nsed = 1",
        "read()",
        "# Parameters\nseed = 0",
        "# Parameters\nseed = 2",
    ]
    namespace = {"In": [*history, "read()"], "sed": 1, "seed": 2, "steps": "a later variable"}
    assert Toy.from_notebook(namespace) == Toy(seed=2)
    with pytest.raises(PelicanError, match="'sed'"):
        Toy.from_notebook(namespace | {"In": history[:2]})
