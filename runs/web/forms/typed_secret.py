from datetime import timedelta

from django import forms
from django.core.signing import BadSignature, TimestampSigner

from runs.errors import InputError
from runs.models.secrets import decrypt, encrypt

KEPT_FOR = timedelta(hours=1)


def keep_typed_secret(form: forms.BaseForm, name: str) -> None:
    """Carry a secret through a refusal, encrypted, in the form's hidden field `typed_<name>`."""
    given, hidden = form.cleaned_data, f"typed_{name}"
    # Signed, or the field would also open any secret that was copied from the database.
    signer = TimestampSigner(salt=hidden)
    if given.get(name) == "" and given.get(hidden):
        try:
            given[name] = decrypt(signer.unsign(given[hidden], max_age=KEPT_FOR))
        except (BadSignature, InputError):
            form.add_error(name, f"Enter the {name} again.")
    if given.get(name):
        form.data = {**dict(form.data.items()), hidden: signer.sign(encrypt(given[name]))}
        form.fields[name].widget.attrs["placeholder"] = f"The {name} that you typed is kept"
