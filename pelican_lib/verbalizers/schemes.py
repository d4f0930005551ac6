"""The ways to say a label: a set of verbalizers in a set of templates."""

from dataclasses import dataclass

from pelican_lib.verbalizers.datasets import Dataset

PRONOUN_TEMPLATE = '"{input}", {verbalizer} thought.'
# The direct templates are those of Min et al. (2022).
SENTIMENT_TEMPLATES = (
    "{input} A {verbalizer} one .",
    "{input} It was {verbalizer} .",
    "{input} All in all {verbalizer} .",
    "{input} A {verbalizer} piece .",
)
SUBJECTIVITY_TEMPLATES = (
    "{input} This is {verbalizer} .",
    "{input} It's all {verbalizer} .",
    "{input} It's {verbalizer} .",
    "{input} Is it {verbalizer} ?",
)

# Two classes take the first two words of a list.
ARBITRARY_WORDS = {
    "pronouns": ("he", "she", "they", "I", "we", "you", "it"),
    "foo/bar": ("foo", "bar", "baz", "qux", "quux", "corge", "grault"),
    "names": ("John", "Mary", "David", "Sarah", "Peter", "Anna", "Paul"),
    "rare words": ("sedge", "gannet", "tuff", "whelk", "sprat", "loam", "vetch"),
}
TASK_WORDS = "task words"


@dataclass(frozen=True)
class Scheme:
    """``words`` names a set of verbalizers, and ``frame`` is ``direct`` or ``pronoun``."""

    words: str
    frame: str

    @property
    def name(self) -> str:
        """The paper's name for it, if it has one."""
        return _PAPER_NAMES.get(self, f"{self.words} in {self.frame} template")

    def templates(self, dataset: Dataset) -> tuple[str, ...]:
        """Its templates for this data set."""
        if self.frame == "pronoun":
            return (PRONOUN_TEMPLATE,)
        return SUBJECTIVITY_TEMPLATES if dataset.name == "subj" else SENTIMENT_TEMPLATES

    def assignments(self, dataset: Dataset) -> list[tuple[str, ...]]:
        """Each way to give the classes their words. There is none if the words are too few.

        Arbitrary words take turns, so that each stands for each class once. A model that always
        says the same word then scores exactly chance, however unbalanced the classes are.
        """
        if self.words == TASK_WORDS:
            return [dataset.words]
        words = ARBITRARY_WORDS[self.words][: len(dataset.labels)]
        if len(words) < len(dataset.labels):
            return []
        return [words[turn:] + words[:turn] for turn in range(len(words))]


DIRECT = Scheme(TASK_WORDS, "direct")
FOO_BAR = Scheme("foo/bar", "direct")
PRONOUN = Scheme("pronouns", "pronoun")
_PAPER_NAMES = {DIRECT: "direct", FOO_BAR: "foo/bar", PRONOUN: "pronoun"}

TABLE_4 = (DIRECT, FOO_BAR, PRONOUN)
TASK_WORDS_THOUGHT = Scheme(TASK_WORDS, "pronoun")
CROSSED = (Scheme("foo/bar", "pronoun"), Scheme("pronouns", "direct"))
OTHER_WORDS = (Scheme("names", "pronoun"), Scheme("rare words", "pronoun"), TASK_WORDS_THOUGHT)
