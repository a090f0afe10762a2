"""`swarmweb catalog`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from runs.models import Source

app = typer.Typer(help="List, import and export agent types and teams.", no_args_is_help=True)

Local = Annotated[
    str, typer.Option("--path", help="Use the entries that belong to this folder's source.")
]


def _source(path: str) -> "Source | None":
    from swarmweb import home

    home.prepare()
    from runs.engine.code.origin import Origin, open_origin
    from runs.sources.saved import remember_source

    if not path:
        return None
    with open_origin(Origin(path)) as checkout:
        return remember_source(checkout)


@app.command("list")
def list_entries(path: Local = "") -> None:
    """List the types and teams, with their layers."""
    source = _source(path)
    from runs.library.catalog import stacks
    from swarmweb.terminal.escapes import printable

    for stack in stacks(source).values():
        layers = "+".join(stack.layers) + ", hidden" * stack.is_hidden
        about = stack.fields.get("description") or ""
        typer.echo(printable(f"{stack.kind}  {stack.name:<16} {layers:<16} {about}".rstrip()))


@app.command("import")
def import_files(
    files: Annotated[list[Path], typer.Argument(help="JSON files of types or teams.")],
    path: Local = "",
    merge: Annotated[
        bool, typer.Option("--merge", help="Keep the fields that a file does not mention.")
    ] = False,
) -> None:
    """Import types and teams from Swarmweb's or Replio's files, replacing any of the same name."""
    source = _source(path)
    from runs.engine.catalog.files import Layer, merged, read_catalog
    from runs.library.catalog_files import import_layer
    from swarmweb.terminal.escapes import printable

    layer: Layer = {}
    for file in files:
        for key, fields in read_catalog(file).items():
            layer[key] = merged([layer.get(key, {}), fields]) if merge else fields
    typer.echo(printable("\n".join(import_layer(layer, source, merge=merge))))


@app.command()
def export(path: Local = "") -> None:
    """Print the catalog as JSON. Tokens are left out."""
    source = _source(path)
    from runs.library.catalog_files import export_entries

    typer.echo(json.dumps(export_entries(source), indent=2, ensure_ascii=False))
