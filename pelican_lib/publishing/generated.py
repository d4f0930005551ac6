"""The parts of the book that are written from the records and the code, in ``book/generated``."""

from pelican_lib.experiments import catalogue, ledger
from pelican_lib.publishing import api, headlines, playgrounds
from pelican_lib.publishing.cover import cover
from pelican_lib.publishing.ledger_page import ledger_page, plot, tally
from pelican_lib.reporting import style


def pages() -> dict[str, bytes]:
    """Each generated file, by its path in the staged book."""
    claims = ledger.rows()
    texts = {"tally.md": tally(claims), "ledger.md": ledger_page(claims)}
    for name, paper in headlines.BLOCKS.items():
        table = headlines.table(claims, paper, link="ledger.html")
        texts[f"{name}.md"] = f"```{{container}} headlines\n{table}```"
    texts |= {"settings.md": settings_page(), "api.md": api.page()}
    files = {name: text.encode() for name, text in texts.items()} | {"cover.png": cover()}
    files |= {"ledger.png": style.png(plot(claims)), "adders.md": playgrounds.front_page().encode()}
    return {f"book/generated/{name}": content for name, content in files.items()}


def settings_page() -> str:
    """Every experiment's settings, with each profile's value where they differ."""
    sections = []
    for name, experiment in catalogue.every().items():
        profiles = {
            profile: catalogue.settings_for(name, {"profile": profile})
            for profile in ("quick", "full", "paper")
        }
        values = {profile: each.model_dump(mode="json") for profile, each in profiles.items()}
        rows = []
        for setting, field in type(profiles["quick"]).model_fields.items():
            takers: dict[str, list[str]] = {}
            for profile, each in values.items():
                takers.setdefault(_as_typed(each[setting]), []).append(profile)
            shown = "<br>".join(f"{', '.join(who)}: {value}" for value, who in takers.items())
            default = next(iter(takers)) if len(takers) == 1 else shown
            if setting != "profile":
                meaning = str(field.description).replace("|", r"\|")
                rows.append(f"| `{setting}` | {meaning} | {default} |")
        table = "\n".join(["| setting | meaning | default |", "|---|---|---|", *rows])
        sections.append(f"## {name}\n\n{experiment.about}\n\n{table}")
    return "\n\n".join(sections)


def _as_typed(value: object) -> str:
    """A value as ``--set`` takes it. A list has spaces, so that it can wrap."""
    text = ", ".join(map(str, value)) if isinstance(value, list) else value
    text = f"{text:g}" if isinstance(text, float) else text
    return "none" if text in (None, "") else f"`{text}`"
