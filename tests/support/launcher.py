"""The launcher through Django's test client."""


def shown(client, form):
    """The form as it is once its plan is on the page."""
    return form | {"shown": client.post("/launch/plan/", form).context["plan"].digest}


def filled(form):
    """What a browser would send of a form."""
    return {field.name: field.value() for field in form if field.value()}
