from collections.abc import Container, Iterable, Mapping

from runs.engine.code.dependencies import read_dependencies, reader_for
from runs.engine.code.folder_kinds import TEST, VENDORED, foreign_folders, own_folders
from runs.engine.code.includes import named_by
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
    taken: Container[str] = (),
) -> Scope:
    """Only the lines that name a dependency. Tools still see all the code."""
    own = own_folders(workspace.paths, workspace.utf8)
    left_out, paths, kinds = dict(omitted), [], {}
    for path in workspace.paths:
        if not reader_for(path):
            left_out[path] = "not a manifest or a lock file"
            continue
        paths.append(path)
        # Only its folder can speak against a manifest or a lock file.
        within = {folder.kind for folder in foreign_folders(path, workspace.utf8(path), own)}
        kind = VENDORED if VENDORED in within else TEST if within and not tests else None
        if kind and kind not in taken:
            kinds[path] = kind
    for path in named_by(include, kinds, workspace, own):
        del kinds[path]
    left_out |= kinds
    paths = [path for path in paths if path not in kinds]
    dependencies, barren = read_dependencies(workspace, paths)
    wanted = by_path(merge(span for dependency in dependencies for span in dependency.spans))
    return narrow(wanted, left_out | barren, include, exclude, max_files)
