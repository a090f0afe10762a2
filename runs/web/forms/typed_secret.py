from django import forms

from runs.errors import InputError
from runs.models.secrets import decrypt, encrypt


def keep_typed_secret(form: forms.BaseForm, name: str) -> None:
    """Carry a secret through a refusal, encrypted, in the form's hidden field `typed_<name>`."""
    given, hidden = form.cleaned_data, f"typed_{name}"
    if given.get(name) == "" and given.get(hidden):
        try:
            given[name] = decrypt(given[hidden])
        except InputError:
            form.add_error(name, f"Enter the {name} again.")
    if given.get(name):
        form.data = {**dict(form.data.items()), hidden: encrypt(given[name])}
        form.fields[name].widget.attrs["placeholder"] = f"The {name} that you typed is kept"
