"""What a notebook cell shows. Each output looks the same in the book, in Jupyter and on Colab."""

import base64
import html
import inspect
import os
import re
import textwrap
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import pandas as pd
from IPython.display import HTML, Code, Markdown, display
from matplotlib.figure import Figure

from pelican_lib.errors import UnavailableError
from pelican_lib.records import Record
from pelican_lib.reporting import style
from pelican_lib.studies import tables
from pelican_lib.studies.claims import Row
from pelican_lib.studies.intervals import Estimate

T = TypeVar("T")
NOTICE_CLASS = "pelican-notice"
_INTERVAL = re.compile(r"\[[-+\d.]+, [-+\d.]+\]")


def say(markdown: str) -> None:
    """Show a computed sentence. It is Markdown, so keep a user's or a model's text out of it."""
    display(Markdown(markdown))


def show_text(text: str) -> None:
    """Show any text exactly as it is, with long lines wrapped."""
    show_html(f'<pre style="white-space: pre-wrap">{html.escape(text)}</pre>')


def show_html(markup: str) -> None:
    """Show HTML whose text the caller has escaped. MathJax leaves it alone."""
    display(HTML(f'<div class="mathjax_ignore tex2jax_ignore">{markup}</div>'))


def show_table(table: pd.DataFrame, *, digits: int = 1) -> None:
    """Show a table in a notebook, without its index if that only counts the rows.

    Args:
        table: Its text is shown as it is, and never read as HTML.
        digits: Decimal places.

    Example:
        >>> import pandas as pd
        >>> from pelican_lib.reporting import page
        >>> page.show_table(pd.DataFrame({"shots": [4, 16], "share": [0.25, 1]}), digits=2)
        <IPython.core.display.HTML object>
    """
    markup = table.to_html(
        index=not isinstance(table.index, pd.RangeIndex),
        float_format=f"{{:.{digits}f}}".format,
        na_rep="–",
        border=0,
        justify="left",
    )
    markup = _INTERVAL.sub(r'<span style="white-space: nowrap">\g<0></span>', markup)
    show_html(f'<div style="overflow-x: auto">{markup}</div>')


def show_figure(figure: Figure, alt: str) -> None:
    """Show a figure in a notebook.

    Args:
        figure: Any Matplotlib figure.
        alt: What a reader who can't see it should learn.

    Example:
        >>> import pelican_lib as pelican
        >>> from pelican_lib.reporting import page
        >>> figure = pelican.compare("calcutec-unstable").plot()
        >>> page.show_figure(figure, "Accuracy against demonstrations.")
        <IPython.core.display.HTML object>
    """
    source = f"data:image/png;base64,{base64.b64encode(style.png(figure)).decode()}"
    show_html(f'<img src="{source}" alt="{html.escape(alt)}" style="max-width: 100%">')


def show_source(*definitions: Any) -> None:
    """Show the library's own source of functions or classes."""
    source = "\n\n".join(textwrap.dedent(inspect.getsource(item)) for item in definitions)
    display(Code(source, language="python"))


def show_origin(*records: Record) -> None:
    """Say which command made each record, and on what hardware."""
    for record in records:
        hardware = record.provenance["hardware"]
        machine = html.escape(hardware["gpu"] or f"a CPU ({hardware['cpu']})")
        how = f"by <code>{html.escape(record.command)}</code>" if record.command else "from Python"
        show_html(f"<small>Recorded on {machine} {how}</small>")


def show_agreement(agrees: bool, finding: str) -> None:
    """The computed line that closes a live run."""
    say(f"**This run {'agrees' if agrees else 'does not agree'}** with the finding that {finding}.")


def show_leads(finding: str, *leads: Estimate) -> None:
    """The same for a finding that each of some leads is above 0. A run may be too small to tell."""
    if all(lead.low > 0 for lead in leads) or any(lead.high < 0 for lead in leads):
        show_agreement(all(lead.low > 0 for lead in leads), finding)
    else:
        say(f"**This run is too small to tell** whether {finding}.")


def show_rows(rows: Sequence[Row]) -> None:
    """Show some rows of the ledger."""
    show_table(tables.brief(rows))


def if_available(load: Callable[[], T]) -> T | None:
    """Call ``load``. If its data or model can't be had, show a notice and return ``None``.

    With ``PELICAN_STRICT=1`` that is an error instead.
    """
    try:
        return load()
    except UnavailableError as error:
        if os.environ.get("PELICAN_STRICT", "").lower() not in ("", "0", "false", "no"):
            raise
        show_html(
            f'<div class="admonition warning {NOTICE_CLASS}"><p class="admonition-title">'
            f"This step did not run live</p><p>{html.escape(str(error))} "
            "The recorded results on this page don't depend on it.</p></div>"
        )
        return None
