from django.http import Http404, HttpResponse
from django.utils.http import content_disposition_header

from runs.errors import Forbidden
from runs.models import Run, User
from runs.reporting.concealed_changes import holds_a_secret
from runs.reporting.outputs import outputs


def output_file(user: User, run: Run, name: str) -> HttpResponse:
    if not (render := outputs(run).get(name)):
        raise Http404
    if not user.is_member and holds_a_secret(run, name):
        raise Forbidden(
            f"{name} holds a secret from the source, so it needs the member role. "
            "The Changes tab shows the same changes with secrets masked."
        )
    return attachment(render(run), name)


def attachment(content: str | bytes, name: str) -> HttpResponse:
    """Never a type that a browser would run: a model may have written it."""
    disposition = content_disposition_header(as_attachment=True, filename=name)
    headers = {"Content-Disposition": disposition}
    return HttpResponse(content, content_type="application/octet-stream", headers=headers)
