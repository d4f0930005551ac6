"""The public names are documented, their examples run, and the docs show no other."""

import ast
import doctest
import inspect
import pkgutil
import re
from pathlib import Path

import pytest

import pelican_lib
from pelican_lib.publishing import api

ROOT = Path(__file__).parents[1]
REFERENCE = ROOT / "book" / "reference"
FOR_CONTRIBUTORS = ("architecture.md", "building.md")
PAGES = [
    ROOT / "README.md",
    ROOT / "notebooks" / "12_own_idea.py",
    *(page for page in sorted(ROOT.glob("book/**/*.md")) if page.name not in FOR_CONTRIBUTORS),
]
NAMES = api.names()
MEMBERS = [f"{name}.{member}" for name, members in NAMES.items() for member in members]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


def python_of(page):
    return page.read_text("utf-8") if page.suffix == ".py" else "\n".join(blocks(page, "python"))


def docstring(name):
    return inspect.getdoc(pkgutil.resolve_name(name)) or ""


def internal_names(code):
    """What some code takes from the library, but for modules and public names."""
    nodes = list(ast.walk(ast.parse(code)))
    imported = {}
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            imported |= {each.asname or each.name: prefix + each.name for each in node.names}
    used = set(imported.values())
    for node in nodes:
        if isinstance(node, ast.Attribute):
            first, _, rest = ast.unparse(node).partition(".")
            if first in imported and re.fullmatch(r"[\w.]+", rest):
                used.add(f"{imported[first]}.{rest}")
    ours = {name for name in used if name.startswith("pelican_lib.")} - {*NAMES, *MEMBERS}
    return {name for name in ours if not inspect.ismodule(pkgutil.resolve_name(name))}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A working folder with the `world.json` of the bound's reference."""
    (tmp_path / "world.json").write_text(blocks(REFERENCE / "theory.md", "json")[0])
    monkeypatch.chdir(tmp_path)


def test_the_front_door_is_public():
    at_the_top = [name for name in NAMES if name.count(".") == 1]
    assert sorted(at_the_top) == [f"pelican_lib.{name}" for name in pelican_lib.__all__]


def test_an_internal_name_is_noticed():
    code = "from pelican_lib import records as r\nr.open_record('a').facts, r.shipped()\n"
    code += "from pelican_lib.errors import PelicanError, exit_on_error"
    found = {"pelican_lib.records.shipped", "pelican_lib.errors.exit_on_error"}
    assert internal_names(code) == found


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_a_page_shows_only_public_names(page):
    in_prose = re.findall(r"`(pelican_lib(?:\.\w+)+)", page.read_text("utf-8"))
    code = "\n".join([python_of(page), "import pelican_lib", *in_prose])
    assert not internal_names(code), "Use public names, or add these to publishing/api.py."


@pytest.mark.parametrize("name", [*NAMES, *MEMBERS])
def test_a_public_name_says_what_it_takes_and_gives(name):
    value, text = pkgutil.resolve_name(name), docstring(name)
    if name in NAMES and callable(value):
        assert ">>> " in text, "It has no example."
    if inspect.isroutine(value):
        signature = inspect.signature(value)
        for parameter in signature.parameters.keys() - {"self"}:
            assert re.search(rf"^ +\**{parameter}: ", text, re.M), f"Args lacks {parameter}."
        if signature.return_annotation is not None:
            assert re.search("^(Returns|Yields):", text, re.M)


@pytest.mark.parametrize("name", [name for name in [*NAMES, *MEMBERS] if ">>> " in docstring(name)])
def test_an_example_runs(name, folder, mock):
    text, given = docstring(name), {"__name__": "__main__", "address": mock.address}
    example = doctest.DocTestParser().get_doctest(text, given, name, None, 0)
    assert not internal_names(doctest.script_from_examples(text))
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    try:
        doctest.DebugRunner(verbose=False, optionflags=flags).run(example)
    except doctest.UnexpectedException as error:
        raise error.exc_info[1] from None  # a missing model or program then skips the test
    except doctest.DocTestFailure as error:
        pytest.fail(f"{error.example.source}gives {error.got}and not {error.example.want}")


# The blocks of inference.md need your own server, and its names' examples stand for them.
@pytest.mark.parametrize(
    "page",
    [p for p in PAGES if p.parent == REFERENCE and p.name != "inference.md" and python_of(p)],
    ids=lambda page: page.name,
)
def test_the_python_of_a_reference_page_runs(page, folder):
    exec(python_of(page), {"__name__": "__main__"})
