from django.http import HttpResponse
from django.utils.http import content_disposition_header


def attachment(content: str | bytes, name: str) -> HttpResponse:
    """Never a type that a browser would run: a model may have written it."""
    disposition = content_disposition_header(as_attachment=True, filename=name)
    headers = {"Content-Disposition": disposition}
    return HttpResponse(content, content_type="application/octet-stream", headers=headers)
