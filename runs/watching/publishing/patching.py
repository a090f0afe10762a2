"""A fix's patch as a commit, if it is fit to be pushed."""

from datetime import datetime

from runs.engine.code.lines import normalise
from runs.engine.code.secrets.records import PLACEHOLDER
from runs.errors import InputError
from runs.hosts.branches import Change
from runs.models import Run
from runs.reporting.team_outputs import load_edits, patch, real_changes


def change_of(fix: Run, message: str, made_at: datetime) -> Change:
    written, view = load_edits(fix)
    if not (changes := real_changes(written, view)):
        raise InputError("This fix changes no file.")
    before = "\n".join(_text(old) for old, _ in changes.values())
    # Those in the changed files are on the host already. Others may come from a file that is not.
    values = (view.reveal(secret.placeholder) for secret in view.secrets)
    from_elsewhere = {value for value in values if value not in before}
    for path, (_, new) in changes.items():
        after = _text(new)
        if any(found[0] not in before for found in PLACEHOLDER.finditer(after)):
            raise InputError(f"The fix writes a placeholder for no known secret into {path}.")
        if any(value in after for value in from_elsewhere):
            raise InputError(f"The fix copies a secret into {path}, so it was not pushed.")
    files = {fix.source.prefix + path: new for path, (_, new) in changes.items() if new is not None}
    return Change(fix.commit, patch(fix), files, message, made_at)


def _text(data: bytes | None) -> str:
    return normalise(data or b"").decode()
