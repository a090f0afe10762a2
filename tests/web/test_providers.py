from decimal import Decimal

import pytest

from runs.errors import InputError
from runs.models import Provider
from tests.support.endpoint import Drop, Say, ScriptedEndpoint, error

KEY = "sk-very-secret-key"
READY = Say(calls=[("report_ready", {"ready": True})])


def fields(url="https://models.example/v1", **changes):
    return {"name": "mine", "base_url": url, "api": "chat", "default_model": "small", **changes}


def stored(url="https://models.example/v1"):
    return Provider.objects.create(**fields(url), key=KEY)


def test_a_key_is_encrypted_and_never_shown_again(as_admin):
    pasted = fields(" https://models.example/v1/chat/completions ", key=f" {KEY}\n")
    refused = as_admin.post("/providers/add/", pasted | {"name": "not a name"})
    saved = as_admin.post("/providers/add/", pasted, follow=True)
    provider = Provider.objects.get()
    assert (provider.base_url, provider.key) == ("https://models.example/v1", KEY)
    for text in (refused.text, saved.text, as_admin.get("/providers/").text):
        assert KEY not in text
    assert KEY not in str(Provider.objects.values().get())


def test_a_hosted_preset_needs_a_key_and_a_local_one_does_not(as_admin):
    hosted = fields("https://api.openai.com/v1")
    assert "OpenAI needs a key" in as_admin.post("/providers/add/?preset=openai", hosted).text
    as_admin.post("/providers/add/?preset=ollama", fields("http://localhost:11434/v1"))
    assert Provider.objects.get().preset == "ollama"


def test_a_key_is_kept_until_it_is_removed_but_never_follows_a_changed_url(as_admin):
    url = f"/providers/{stored().pk}/"
    as_admin.post(url, fields(default_model="large"))
    assert (Provider.objects.get().default_model, Provider.objects.get().key) == ("large", KEY)

    assert "Enter it again" in as_admin.post(url, fields("https://elsewhere.example/v1")).text
    assert Provider.objects.get().base_url == "https://models.example/v1"

    as_admin.post(url, fields("https://elsewhere.example/v1", forget_key="on"))
    assert Provider.objects.get().encrypted_key == ""


def test_a_url_changed_behind_the_form_gets_no_key(db):
    stored()
    Provider.objects.update(base_url="https://elsewhere.example/v1")
    assert Provider.objects.get().key == ""


def test_another_secret_is_explained(db, settings):
    provider = stored()
    settings.SECRET_KEY = "another"
    with pytest.raises(InputError, match="SWARMWEB_SECRET_KEY"):
        _ = provider.key


@pytest.mark.parametrize(
    ("answer", "explanation"),
    [
        (READY, "small answered with a tool call"),
        (Say("Ready!"), "called no tool"),
        (error(401, f"Incorrect API key: {KEY}"), "Incorrect API key"),
        (Drop(), "Check the base URL"),
    ],
)
def test_the_test_makes_one_call_and_explains_the_outcome(as_admin, answer, explanation):
    with ScriptedEndpoint(lambda prompt: answer) as server:
        text = as_admin.post(f"/providers/{stored(server.url).pk}/test/").text
    assert explanation in text
    assert KEY not in text
    assert [prompt.headers["authorization"] for prompt in server.prompts] == [f"Bearer {KEY}"]


def test_a_field_that_a_run_would_drop_does_not_fail_the_test(as_admin):
    def script(prompt):
        if "tool_choice" in prompt.body:
            return error(400, "Unsupported parameter: 'tool_choice'", param="tool_choice")
        return READY

    with ScriptedEndpoint(script) as server:
        text = as_admin.post(f"/providers/{stored(server.url).pk}/test/").text
    assert "answered with a tool call" in text


def test_the_endpoints_models_are_listed_as_text(as_admin):
    with ScriptedEndpoint(None, models=["small", '"><b>large']) as server:
        text = as_admin.post(f"/providers/{stored(server.url).pk}/models/").text
    assert 'value="small"' in text
    assert 'value="&quot;&gt;&lt;b&gt;large"' in text


def test_prices_come_in_pairs_and_replace_the_earlier_ones(as_admin):
    provider = stored()
    url = f"/providers/{provider.pk}/overrides/"
    half = {"override-name": "small", "override-input_price": "$0.50"}
    assert "Give both" in as_admin.post(url, half).text
    as_admin.post(url, half | {"override-output_price": "2"})
    as_admin.post(url, half | {"override-output_price": "3"})
    override = provider.overrides.get()
    assert (override.input_price, override.output_price) == (Decimal("0.5"), 3)


def test_a_refused_form_keeps_the_key_that_was_typed(as_admin):
    refused = as_admin.post("/providers/add/", fields(name="My Server", key=KEY))
    kept = refused.context["form"]["typed_key"].value()
    assert kept in refused.text
    assert "with no spaces, as in my-server" in refused.text
    as_admin.post("/providers/add/", fields(typed_key=kept))
    assert Provider.objects.get().key == KEY


def test_setting_a_window_keeps_the_prices_and_the_reverse(as_admin):
    provider = stored()
    prices = {"input_price": 1, "output_price": 2}
    for given in (prices, {"context_window": 9000}, prices | {"output_price": 3}):
        form = {f"override-{name}": value for name, value in (given | {"name": "small"}).items()}
        as_admin.post(f"/providers/{provider.pk}/overrides/", form)
        assert provider.overrides.get().input_price == 1
    row = provider.overrides.get()
    assert (row.output_price, row.context_window) == (3, 9000)
