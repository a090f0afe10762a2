import pytest

from runs.engine.llm.endpoints import Endpoint
from runs.engine.llm.presets import CUSTOM, PRESETS, clean_base_url, preset_for
from runs.errors import InputError


@pytest.mark.parametrize(
    "pasted",
    [
        "https://llm.example/v1",
        " https://llm.example/v1/ \r\n",
        "\xa0HTTPS://LLM.example/v1/chat/completions",
        "https://llm.example/v1/responses/",
    ],
)
def test_a_pasted_url_is_cleaned(pasted):
    assert clean_base_url(pasted) == "https://llm.example/v1"


@pytest.mark.parametrize(
    "pasted",
    [
        "",
        "localhost:8000/v1",
        "ftp://llm.example",
        "https://",
        "https://llm.example:port/v1",
        "https://[::1/v1",
        "https://llm .example",
        "https://llm.example/v1\nsecret",
        "https://me:secret@llm.example/v1",
        "https://llm.example/v1?key=secret",
    ],
)
def test_an_unusable_url_is_refused_without_being_repeated(pasted):
    with pytest.raises(InputError) as caught:
        clean_base_url(pasted)
    assert caught.value.field == "base_url"
    assert "secret" not in str(caught.value)


def test_a_bare_url_gets_the_quirks_of_the_provider_that_lives_there():
    def found(url):
        return preset_for(Endpoint(provider="custom", base_url=clean_base_url(url), api="chat"))

    assert [found(f"{preset.base_url}/") for preset in PRESETS.values()] == [*PRESETS.values()]
    assert found("https://llm.example/v1") is CUSTOM
