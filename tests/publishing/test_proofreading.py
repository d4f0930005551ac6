import shutil
from pathlib import Path

import pytest

from pelican_lib.errors import PelicanError
from pelican_lib.publishing import proofreading

MATHJAX = '<script src="tex-svg-full.js"></script>'
PAGES = {
    "sound": (f'{MATHJAX}<a id="a" href="sound.html#a">\\(x^2\\)</a><pre>\\frac $1$</pre>', None),
    "link": ('<a href="gone.html">a</a>', "broken link to gone.html"),
    "anchor": ('<a href="sound.html#b">a</a>', "broken link to sound.html#b"),
    "image": ('<img src="data:image/png," alt="a">', "missing image"),
    "untypeset": ("\\(x^2\\)", "raw TeX"),
    "dollars": ("so $x^2$ is", "raw TeX"),
    "unbalanced": (f"{MATHJAX}\\(x^\\)", "a formula has an error"),
    "unknown": (f"{MATHJAX}\\(\\nosuchmacro\\)", "a formula has an error"),
    "traceback": ("<pre>Traceback (most recent call last)</pre>", "a traceback"),
    "script": ("<script>missing()</script>", "console error"),
    "host": ('<script src="http://book.invalid/a.js"></script>', "a request to another host"),
    "wide": ('<div style="width: 900px">a</div>', "wider than a phone"),
}


def test_each_kind_of_fault_is_found(tmp_path):
    shutil.copy(Path(__file__).parents[2] / "book/_static/mathjax/tex-svg-full.js", tmp_path)
    for name, (body, _) in PAGES.items():
        (tmp_path / f"{name}.html").write_text(f'<!doctype html><meta charset="utf-8"><body>{body}')
    found = proofreading.faults(tmp_path)
    for name, (_, fault) in PAGES.items():
        own = [line for line in found if line.startswith(f"{name}.html")]
        assert any(fault in line for line in own) if fault else not own, (name, own)


def test_an_empty_folder_is_no_sound_book(tmp_path):
    with pytest.raises(PelicanError, match="no book"):
        proofreading.report(tmp_path)
