from pathlib import Path

from runs.catalog.briefs import Brief, bundled_briefs, read_brief
from runs.errors import InputError


def all_briefs() -> dict[str, Brief]:
    """The briefs that can be chosen by name."""
    return bundled_briefs()


def names_a_file(brief: str) -> bool:
    return "/" in brief or "." in brief


def find_brief(name: str) -> Brief:
    if names_a_file(name):
        return read_brief(Path(name).expanduser())
    briefs = all_briefs()
    if name not in briefs:
        raise InputError(
            f"There is no brief {name!r}. Choose from {', '.join(briefs)}, "
            "or give the path of a TOML file.",
            "brief",
        )
    return briefs[name]
