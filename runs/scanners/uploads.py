"""Where --findings gets its alerts: from a file in a terminal, and otherwise from an upload."""

import json
from datetime import timedelta
from pathlib import Path

from django.core.files.uploadedfile import UploadedFile
from django.utils import timezone

from runs.engine.code.paths import printable
from runs.errors import InputError
from runs.models import Upload, User
from runs.models.secrets import decrypt, encrypt
from runs.options import UPLOAD
from runs.scanners.alerts import MAX_BYTES, TOO_LARGE, Alert, read_alerts

KEPT_FOR = timedelta(days=7)
MOST_FOR_A_USER = 20


def keep_upload(file: UploadedFile, user: User) -> Upload:
    if (file.size or 0) > MAX_BYTES:
        raise InputError(TOO_LARGE, "findings")
    name = printable(file.name or "The file")
    alerts = json.dumps([vars(alert) for alert in read_alerts(file.read(), name)])
    upload = Upload.objects.create(user=user, name=name, encrypted_alerts=encrypt(alerts))
    own = Upload.objects.filter(user=user).order_by("-created_at").values_list("pk", flat=True)
    Upload.objects.filter(pk__in=list(own[MOST_FOR_A_USER:])).delete()
    return upload


def forget_old_uploads() -> None:
    Upload.objects.filter(created_at__lt=timezone.now() - KEPT_FOR).delete()


def find_upload(option: str, user: User | None) -> Upload | None:
    """It belongs to no source yet, so only its user, or a terminal, may use it."""
    uploads = Upload.objects.filter(user=user) if user else Upload.objects.all()
    named = UPLOAD.fullmatch(option)
    return uploads.defer("encrypted_alerts").filter(pk=named[1]).first() if named else None


def load_alerts(option: str, user: User | None) -> list[Alert]:
    if upload := find_upload(option, user):
        return [Alert(**alert) for alert in json.loads(decrypt(upload.encrypted_alerts))]
    if user or UPLOAD.fullmatch(option):
        raise InputError("That upload is gone, or is not yours. Upload the file again.", "findings")
    try:
        with Path(option).expanduser().open("rb") as file:
            return read_alerts(file.read(MAX_BYTES + 1), option)
    except OSError as error:
        raise InputError(f"Cannot read {option}: {error.strerror}.", "findings") from None
