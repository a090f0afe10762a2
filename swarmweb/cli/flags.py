"""Gives a command the flags that `RunOptions` declares."""

import inspect
from collections.abc import Callable, Collection, Iterator
from functools import wraps
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import typer

from runs.options import OPTIONS, Group, RunOptions, flag

Command = Callable[..., None]


def takes_run_options(*groups: Group, but: Collection[str] = ()) -> Callable[[Command], Command]:
    """The command's parameter `given` receives the values of those flags that the user set."""
    names = [name for name, option in OPTIONS.items() if option.group in groups and name not in but]

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_flags(**values: Any) -> None:
            given = {name: value for name in names if (value := values.pop(name)) is not None}
            command(given=given, **values)

        own = [p for p in inspect.signature(command).parameters.values() if p.name != "given"]
        parameters = [*own, *map(_parameter, names)]
        with_flags.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        with_flags.__annotations__ = {p.name: p.annotation for p in parameters}
        return with_flags

    return decorate


def _parameter(name: str) -> inspect.Parameter:
    """Values stay text here: `RunOptions` reads and checks them, as it does for the form."""
    field, option = RunOptions.model_fields[name], OPTIONS[name]
    leaves = list(_leaves(field.annotation))
    kind: Any = str
    spelling = flag(name)
    if bool in leaves:
        kind = bool
        if field.default is not False:
            spelling = f"{spelling}/{flag(f'no_{name}')}"
    elif get_origin(field.annotation) is list:
        kind = list[str]
    choices = [leaf for leaf in leaves if isinstance(leaf, str)]
    metavar = "CHOICE" if choices else "TEXT" if str in leaves else "NUMBER"
    declared = typer.Option(
        spelling,
        *option.aliases,
        help=f"{option.help} One of: {', '.join(choices)}." if choices else option.help,
        metavar=" " if kind is bool else metavar,
        show_default=str(field.default) if field.default and kind is not bool else False,
        rich_help_panel=option.group,
    )
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=None,
        annotation=Annotated[kind | None, declared],
    )


def _leaves(annotation: Any) -> Iterator[Any]:
    """The plain types and literal choices within an annotation."""
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Literal:
        yield from parts
    elif origin in (Annotated, list):
        yield from _leaves(parts[0])
    elif origin in (Union, UnionType):
        for part in parts:
            yield from _leaves(part)
    elif annotation is not NoneType:
        yield annotation
