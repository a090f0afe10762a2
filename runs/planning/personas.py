"""The saved personas that a swarm's orchestrator is offered."""

from runs.accounts.type_policy import member_could_launch
from runs.engine.catalog.types import PERSONA, Catalog
from runs.engine.teams.context import TeamInputs
from runs.library import member_edits
from runs.library.catalog import catalog_for
from runs.models import Source
from runs.options import RunOptions


def saved_personas(options: RunOptions, source: Source | None) -> tuple[TeamInputs, list[str]]:
    """With a notice, if members' edits to them are withheld."""
    latest, adopted = (_personas(catalog_for(source, only)) for only in (False, True))
    if latest == adopted or member_could_launch(options):
        return latest, []
    return adopted, member_edits.notices(source)


def _personas(catalog: Catalog) -> TeamInputs:
    saved = {n: t for n, t in catalog.types.items() if PERSONA in t.tags and not t.url}
    return TeamInputs(catalog=Catalog(types=saved))
