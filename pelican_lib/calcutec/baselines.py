"""Rules that answer a prompt by copying. A rule's credit is 1 if right, 0 if wrong, ½ on a tie."""

from pelican_lib.calcutec.prompts import Prompt


def credit(right: float, wrong: float) -> float:
    """The expected accuracy of choosing the higher score, with a coin for a tie."""
    return 0.5 if right == wrong else float(right > wrong)


def shared_atoms(prompt: Prompt) -> list[int]:
    """For each class, how many atoms its demonstrations' inputs share with the query."""
    shared = [0, 0]
    for example in prompt.demonstrations:
        shared[example.label] += len(set(example.premises) & set(prompt.query.premises))
    return shared


def overlap(prompt: Prompt) -> float:
    """Choose the class whose demonstrations share most atoms with the query."""
    shared, label = shared_atoms(prompt), prompt.query.label
    return credit(shared[label], shared[1 - label])


def last_step_overlap(prompt: Prompt) -> float:
    """Apply the rules once, then copy the label of the chain whose last step overlaps most."""
    premises, label = set(prompt.query.premises), prompt.query.label
    rules = prompt.task.inputs.world.rules
    known = premises | {rule.consequent for rule in rules if premises.issuperset(rule.antecedents)}
    best = [0, 0]
    for example in prompt.demonstrations:
        shared = len(known.intersection(example.steps[-1].antecedents))
        best[example.label] = max(best[example.label], shared)
    return credit(best[label], best[1 - label])
