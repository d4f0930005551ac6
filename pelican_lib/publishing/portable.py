"""A chapter's prose in two forms: one that Colab shows well, and one for Sphinx.

Colab knows no directive and follows no relative link. So the sources hold theorems between HTML
comments, and links as anchors that have an address only if the repository has one.
"""

import posixpath
import re

_DIRECTIVE = re.compile(r"^:::\{prf:(\w+)\}([^\n]*)\n(?::nonumber:\n\n?)?(.*?)\n:::$", re.M | re.S)
_STATEMENT = re.compile(
    r"^<!-- (\w+) -->\n\*\*\w+(?: \(([^\n]*)\))?\.\*\*\n\n(.*?)\n\n<!-- end -->$", re.M | re.S
)
_LINK = re.compile(r"\[([^\[\]\n]+)\]\(([\w./-]+\.(?:ipynb|md)(?:#[\w-]+)?)\)")
_ANCHOR = re.compile(r'<a data-page="([^"]+)"(?: href="[^"]*")?>(.*?)</a>')


def for_notebooks(text: str, repository: str = "", branch: str = "main") -> str:
    """Either form of a cell's Markdown, as a notebook should hold it."""

    def statement(match: re.Match[str]) -> str:
        kind, title, body = match.groups()
        heading = kind.capitalize() + (f" ({title.strip()})" if title.strip() else "")
        return f"<!-- {kind} -->\n**{heading}.**\n\n{body}\n\n<!-- end -->"

    def anchor(match: re.Match[str]) -> str:
        words, page = match.groups()
        return f'<a data-page="{page}"{_address(page, repository, branch)}>{words}</a>'

    return _LINK.sub(anchor, _DIRECTIVE.sub(statement, for_sphinx(text)))


def for_sphinx(text: str) -> str:
    """Either form, in MyST."""

    def directive(match: re.Match[str]) -> str:
        kind, title, body = match.groups()
        option = "" if kind == "proof" else ":nonumber:\n\n"
        return f":::{{prf:{kind}}}{f' {title}' if title else ''}\n{option}{body}\n:::"

    return _ANCHOR.sub(r"[\2](\1)", _STATEMENT.sub(directive, text))


def _address(page: str, repository: str, branch: str) -> str:
    if not repository.startswith("https://github.com/"):
        return ""
    owner, name = repository.removesuffix(".git").split("/")[3:5]
    path = posixpath.normpath(f"notebooks/{page}")
    if path.partition("#")[0].endswith(".ipynb"):
        return (
            f' href="https://colab.research.google.com/github/{owner}/{name}/blob/{branch}/{path}"'
        )
    return f' href="https://{owner}.github.io/{name}/{path.replace(".md", ".html")}"'
