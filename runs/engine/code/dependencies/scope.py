from collections.abc import Iterable, Mapping

from runs.engine.code.dependencies import read_dependencies, reader_for
from runs.engine.code.file_kinds import kind_of
from runs.engine.code.scope import Scope, narrow
from runs.engine.code.spans import by_path, merge
from runs.engine.code.workspace import Workspace


def dependency_scope(
    workspace: Workspace,
    omitted: Mapping[str, str],
    *,
    tests: bool,
    include: Iterable[str],
    exclude: Iterable[str],
    max_files: int | None,
) -> Scope:
    """Only the lines that name a dependency. Tools still see all the code."""
    left_out, paths = dict(omitted), []
    for path in workspace.paths:
        if not reader_for(path):
            left_out[path] = "not a manifest or a lock file"
        # A lock file is judged as any source in its folder would be: it may be vendored.
        elif kind := kind_of(f"{path[: path.rfind('/') + 1]}source.py", b"pass\n", tests):
            left_out[path] = kind
        else:
            paths.append(path)
    dependencies, barren = read_dependencies(workspace, paths)
    wanted = by_path(merge(span for dependency in dependencies for span in dependency.spans))
    return narrow(wanted, left_out | barren, include, exclude, max_files)
