"""Real folders and git repositories for tests, and workspaces with no disk at all."""

import os
import subprocess

from runs.engine.code.index.graph import CodeIndex
from runs.engine.code.index.parsing import indexable, parse
from runs.engine.code.index.records import FileIndex
from runs.engine.code.workspace import Workspace


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def make_workspace(files):
    return Workspace({path: as_bytes(content) for path, content in files.items()})


def build_index(workspace):
    """Parses every file, where a run would remember what it has parsed."""
    parsed = parse(workspace, list(indexable(workspace)))
    return CodeIndex(workspace, {path: FileIndex.decode(data) for path, data in parsed.items()})


def write_files(folder, files):
    """Writes {path: text or bytes} under the folder, and returns it. None deletes a file."""
    folder.mkdir(parents=True, exist_ok=True)
    for path, content in files.items():
        file = folder / path
        if content is None:
            file.unlink()
        else:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(as_bytes(content))
    return folder


def git(repo, *arguments):
    """Runs git, untouched by the developer's own settings, and returns what it printed."""
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    command = ["git", "-C", repo, *author, *arguments]
    done = subprocess.run(command, env=environment, check=True, capture_output=True, text=True)
    return done.stdout.strip()


def commit(repo, files=None, message="Change"):
    """Writes the files, commits everything, and returns the commit's id."""
    write_files(repo, files or {})
    git(repo, "add", "--all")
    git(repo, "commit", "--quiet", "--allow-empty", "-m", message)
    return git(repo, "rev-parse", "HEAD")


def make_repo(parent, files, name="repo"):
    """A repository in parent/name, with the files in one commit on main."""
    repo = write_files(parent / name, files)
    git(repo, "init", "--quiet", "--initial-branch=main")
    commit(repo, message="Start")
    return repo
