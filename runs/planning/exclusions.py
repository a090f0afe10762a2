"""The kinds of file that a run reads only with --take, and the longest line that it can read."""

from runs.engine.agent.model_config import MAIN, ModelConfig
from runs.engine.agent.sizing import bytes_for
from runs.engine.catalog.briefs import Brief
from runs.engine.code import bulk, file_kinds, notebooks
from runs.options import RunOptions, Takeable

# Each value of --take, and the reason for leaving a file out that it overrides.
REASONS: dict[Takeable, str] = {
    "translations": bulk.TRANSLATION,
    "pictures": bulk.PICTURE,
    "stylesheets": bulk.STYLESHEET,
    "libraries": bulk.LIBRARY,
    "word-lists": bulk.WORD_LIST,
    "data": bulk.DATA,
    "licences": bulk.LICENCE,
    "notebook-outputs": notebooks.OUTPUTS,
    "vendored": file_kinds.VENDORED,
    "generated": file_kinds.GENERATED,
    "minified": file_kinds.MINIFIED,
    "lock-files": file_kinds.LOCK_FILE,
}
# The share of a worker's window that one line may fill. A long line is usually dense, and takes
# twice the tokens that code does.
LINE_SHARE = 0.25


def taken_kinds(options: RunOptions, brief: Brief) -> set[str]:
    taken = {REASONS[name] for name in options.take}
    # To a brief that goes file by file, and among web pages, what is not code is the content.
    if brief.unit == "file" or options.url:
        taken |= {*bulk.BULK, notebooks.OUTPUTS}
    return taken


def longest_line(configs: dict[str, ModelConfig]) -> int:
    """In bytes. A line cannot be divided among workers."""
    return bytes_for(configs.get("worker", configs[MAIN]).window * LINE_SHARE)
