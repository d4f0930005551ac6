import pytest
from pysat.solvers import Solver

from pelican_lib.calcutec.settings import CorpusSettings
from pelican_lib.calcutec.world import make_world


@pytest.fixture(scope="session")
def small():
    return CorpusSettings(atoms=40, rules_per_atom=3, min_depth=3, documents=100, seed=7)


@pytest.fixture(scope="session")
def world(small):
    return make_world(small)


@pytest.fixture(scope="session")
def sat():
    """For a world, a test of entailment by a SAT solver, which shares no code with ours."""

    def checker(world):
        solver = Solver(bootstrap_with=[[-a - 1, -b - 1, c + 1] for (a, b), c in world.rules])

        def entails(premises, *disjunction):
            assumptions = [atom + 1 for atom in premises] + [-atom - 1 for atom in disjunction]
            return not solver.solve(assumptions=assumptions)

        return entails

    return checker
