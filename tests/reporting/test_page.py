import pandas as pd
import pytest

from pelican_lib.errors import PelicanError, UnavailableError
from pelican_lib.reporting import page
from pelican_lib.studies.intervals import NOTHING, Estimate


@pytest.fixture
def shown(monkeypatch):
    outputs = []
    monkeypatch.setattr(page, "display", lambda output: outputs.append(output.data))
    return outputs


def fail(error):
    raise error


def test_text_stays_text(shown):
    text = "<b>" + "long " * 40 + "end</b>"
    page.show_text(text)
    page.show_table(pd.DataFrame({text: [text]}))
    assert all("<b>" not in output and "end&lt;/b&gt;" in output for output in shown)


ABOVE, BELOW, ACROSS = Estimate(3, 1, 5, 9), Estimate(-3, -5, -1, 9), Estimate(3, -1, 7, 9)


@pytest.mark.parametrize(
    ("leads", "words"),
    [
        ([ABOVE, ABOVE], "**This run agrees**"),
        ([ABOVE, BELOW], "**This run does not agree**"),
        ([ACROSS, BELOW], "**This run does not agree**"),
        ([ABOVE, ACROSS], "**This run is too small to tell**"),
        ([NOTHING], "**This run is too small to tell**"),
    ],
)
def test_a_live_run_agrees_disagrees_or_is_too_small_to_tell(shown, leads, words):
    page.show_leads("steps help", *leads)
    (line,) = shown
    assert line.startswith(words) and line.endswith("steps help.")


def test_a_missing_download_is_a_notice_unless_the_build_is_strict(shown, monkeypatch):
    monkeypatch.setenv("PELICAN_STRICT", "0")
    assert page.if_available(lambda: fail(UnavailableError("No SST-2."))) is None
    assert "did not run live" in shown[0] and "No SST-2." in shown[0]
    with pytest.raises(PelicanError, match="checksum"):
        page.if_available(lambda: fail(PelicanError("A wrong checksum.")))
    monkeypatch.setenv("PELICAN_STRICT", "1")
    with pytest.raises(UnavailableError):
        page.if_available(lambda: fail(UnavailableError("No SST-2.")))
