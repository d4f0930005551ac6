"""The parts of the book that are written from the records and the code, in ``book/generated``."""

import html
import pkgutil

import pelican_lib
from pelican_lib.experiments import catalogue, ledger
from pelican_lib.publishing import headlines
from pelican_lib.publishing.cover import cover
from pelican_lib.reporting.verdicts import Claim, Verdict

NOT_IN_API = ("bench", "cli", "publishing")


def pages() -> dict[str, bytes]:
    """Each generated file, by its path in the staged book."""
    parts = ledger.by_part()
    claims = [claim for rows in parts.values() for claim in rows]
    texts = {"tally.md": tally(claims), "ledger.md": ledger_page(parts)}
    texts |= {"headlines.md": headlines.table(claims, link="ledger.html")}
    texts |= {"settings.md": settings_page(), "api.md": api_page()}
    files = {name: text.encode() for name, text in texts.items()} | {"cover.png": cover()}
    return {f"book/generated/{name}": content for name, content in files.items()}


def tally(claims: list[Claim]) -> str:
    """A line that counts the verdicts on the papers' claims, and one for ours."""
    return "".join(
        f"- **{title}** ({sum(counts.values())}): "
        + ", ".join(f"{count} {_badge(verdict)}" for verdict, count in counts.items())
        + "\n"
        for title, counts in ledger.tally(claims).items()
    )


def ledger_page(parts: dict[str, list[Claim]]) -> str:
    """The ledger, with a section for each part and a row that opens for each claim."""
    return "\n\n".join(
        f"## {title}\n\n```{{raw}} html\n{''.join(map(_claim_row, rows))}\n```"
        for title, rows in parts.items()
    )


def settings_page() -> str:
    """Every experiment's settings, with each profile's value where they differ."""
    sections = []
    for name, summary in catalogue.summaries().items():
        profiles = {
            profile: catalogue.settings_for(name, {"profile": profile})
            for profile in ("quick", "full", "paper")
        }
        rows = []
        for setting, field in type(profiles["quick"]).model_fields.items():
            values = {p: f"`{getattr(each, setting)!r}`" for p, each in profiles.items()}
            shown = "<br>".join(f"{profile}: {value}" for profile, value in values.items())
            default = values["quick"] if len(set(values.values())) == 1 else shown
            if setting != "profile":
                meaning = str(field.description).replace("|", r"\|")
                rows.append(f"| `{setting}` | {meaning} | {default} |")
        table = "\n".join(["| setting | meaning | default |", "|---|---|---|", *rows])
        sections.append(f"## {name}\n\n{summary}\n\n{table}")
    return "\n\n".join(sections)


def api_page() -> str:
    """An autodoc directive for every module of the library."""
    sections = []
    for module in pkgutil.walk_packages(pelican_lib.__path__, "pelican_lib."):
        path = module.name.split(".")[1:]
        if path[0] not in NOT_IN_API and not path[-1].startswith("_"):
            heading = "#" * min(len(path) + 1, 4)
            directive = (
                f".. automodule:: {module.name}\n   :members:\n   :exclude-members: model_config"
            )
            sections.append(f"{heading} {'.'.join(path)}\n\n```{{eval-rst}}\n{directive}\n```")
    return "\n\n".join(sections)


def _badge(verdict: Verdict) -> str:
    return f'<span class="verdict {verdict.replace(" ", "-")}">{verdict}</span>'


def _claim_row(claim: Claim) -> str:
    values = {"Paper": claim.paper_value, "Ours": ledger.our_value(claim)}
    summary = " · ".join(f"{who}: {value}" for who, value in values.items() if value is not None)
    summary += f" · {claim.measure}"
    details = {"Control": claim.control, "Setting": claim.setting, "Rule": claim.rule}
    details |= {"Note": claim.note, "Id": claim.id}
    items = {name: html.escape(text) for name, text in details.items()}
    commands = [f"<code>{html.escape(each)}</code>" for each in claim.command.split(" && ")]
    items["Commands" if len(commands) > 1 else "Command"] = "<br>".join(commands)
    definitions = "".join(f"<dt>{name}</dt><dd>{text}</dd>" for name, text in items.items() if text)
    anchors = "".join(f'<span id="{html.escape(old)}"></span>' for old in claim.formerly)
    ours = '<span class="whose">ours</span> ' if claim.whose == "ours" else ""
    return (
        f'<details class="claim" id="{html.escape(claim.id)}"><summary>{anchors}{ours}'
        f"{html.escape(claim.claim)} {_badge(claim.verdict)}"
        f'<span class="values">{html.escape(summary)}<br>{html.escape(claim.reason)}</span>'
        f"</summary><dl>{definitions}</dl></details>"
    )
