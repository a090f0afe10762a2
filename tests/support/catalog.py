"""Importing a catalog file through its pages."""

import json

from django.core.files.uploadedfile import SimpleUploadedFile


def offer(client, content):
    file = SimpleUploadedFile("catalog.json", json.dumps(content).encode())
    return client.post("/catalog/import/", {"file": file}, follow=True)


def choose(client, preview, way):
    answer = {"way": way, "shown": preview.context["digest"]}
    return client.post("/catalog/import/", answer, follow=True)
