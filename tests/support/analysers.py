"""Hundreds of runs read the same few files, each in an emptied database.

The real parser is asked once for each file in a test process, as a home would ask it once.
"""

import pytest

from runs.engine.code.index import parsing
from runs.sources import indexing


@pytest.fixture(autouse=True, scope="session")
def parse_once():
    known, parse = {}, indexing.parse

    def remembering(workspace, paths, checkpoint):
        keys = {path: (parsing.COMMAND, path, workspace.utf8(path)) for path in paths}
        new = parse(workspace, [path for path in paths if keys[path] not in known], checkpoint)
        known.update({keys[path]: data for path, data in new.items()})
        return {path: known[key] for path, key in keys.items() if key in known}

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(indexing, "parse", remembering)
        yield
