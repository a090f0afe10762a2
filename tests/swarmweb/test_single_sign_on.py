"""The variables, and the real server against a real OpenID Connect provider on loopback."""

from contextlib import closing

import httpx
import pytest
from django.apps import apps
from oidc_provider_mock import User, run_server_in_thread
from playwright.sync_api import expect

from swarmweb import diagnostics
from tests.support.server import Site

PEOPLE = [
    User(sub="1", claims={"preferred_username": "admin", "groups": ["dev"]}),
    User(sub="2", claims={"preferred_username": "bo", "groups": ["chess"]}),
]


def variables(issuer, **changes):
    usual = {"ISSUER": issuer, "CLIENT_ID": "site", "CLIENT_SECRET": "s", "MEMBER_GROUPS": "dev"}
    return {f"SWARMWEB_OIDC_{name}": value for name, value in (usual | changes).items()}


def diagnose(monkeypatch, environment, contact=False):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    return next(found for subject, found in diagnostics.examine(contact) if subject == "sign-on")


@pytest.fixture(autouse=True)
def plain_http(monkeypatch):
    monkeypatch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")


def test_without_the_variables_there_is_no_trace(db, client):
    assert not apps.is_installed("allauth")
    assert client.get("/sso/").status_code == 404
    assert "Continue with" not in client.get("/sign-in/").text


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"CLIENT_SECRET": ""}, "Set SWARMWEB_OIDC_CLIENT_SECRET"),
        ({"ISSUER": " "}, "Set SWARMWEB_OIDC_ISSUER"),
        ({"MEMBER_GROUPS": ","}, "one of SWARMWEB_OIDC_ADMIN_GROUPS"),
        ({"ISSUER": "http://id.test"}, "https://"),
        ({"ISSUER": "https://["}, "https://"),
    ],
)
def test_doctor_names_what_is_missing(monkeypatch, changes, words):
    state, message = diagnose(monkeypatch, variables("https://id.test", **changes))
    assert state == "fault" and words in message


def test_doctor_tries_the_provider(monkeypatch):
    with run_server_in_thread() as provider:
        issuer = f"http://localhost:{provider.server_port}"
        assert diagnose(monkeypatch, variables(issuer), contact=True).state == "ok"
        assert diagnose(monkeypatch, variables(f"{issuer}/typo"), contact=True).state == "fault"


@pytest.mark.slow
@pytest.mark.browser
def test_signing_in_through_a_provider(tmp_path, chromium):
    plain = Site(tmp_path)
    assert plain.command("users", "add", "admin", "--role", "admin").returncode == 0
    site = None
    try:
        with run_server_in_thread(user_claims=PEOPLE) as provider:
            issuer = f"http://localhost:{provider.server_port}"
            site = Site(tmp_path, **variables(issuer, NAME="Acme")).start()
            sign_in_with_chromium(chromium, site, issuer)
            meet_each_refusal(site)
            latecomer = httpx.Client(base_url=site.url, trust_env=False, timeout=30)
            callback = answer_provider(latecomer, {"sub": "1"})
        with closing(latecomer):
            for address in (callback, "/sso/"):
                page = latecomer.get(address)
                assert page.status_code == 503 and "provider is down" in page.text
        assert "swarmweb_session" in site.sign_in()
    finally:
        if site:
            site.stop()
    assert "/sign-in/" in plain.command("users", "link", "admin-2").stdout


def sign_in_with_chromium(chromium, site, issuer):
    page = chromium.new_page()
    # The provider's page names a style sheet on the internet.
    page.route(lambda url: not url.startswith((site.url, issuer)), lambda route: route.abort())
    page.goto(f"{site.url}/password/")
    page.get_by_role("link", name="Continue with Acme").click()
    page.get_by_role("button", name="1", exact=True).click()
    expect(page.get_by_role("heading", name="You have no password here")).to_be_visible()
    expect(page.get_by_text("admin-2")).to_be_visible()
    assert page.goto(f"{site.url}/users/").status == 403


def answer_provider(browser, form, next_url=""):
    """The address to which the provider sends the browser back."""
    authorize = browser.get("/sso/", params={"next": next_url}).headers["location"]
    assert "code_challenge=" in authorize
    return browser.post(authorize, data=form).headers["location"]


def meet_each_refusal(site):
    with httpx.Client(base_url=site.url, trust_env=False, timeout=30) as browser:
        page = browser.get(answer_provider(browser, {"sub": "2"}))
        assert page.status_code == 403 and "no group" in page.text
        page = browser.get(answer_provider(browser, {"action": "deny"}))
        assert "Single sign-on failed" in page.text and "provider refused" in page.text
        page = browser.get(answer_provider(browser, {"sub": "1"}).replace("code=", "code=x"))
        assert page.status_code == 503 and "does not accept" in page.text
        callback = answer_provider(browser, {"sub": "1"}, next_url="//elsewhere.test/")
        assert browser.get(callback).headers["location"] == "/"
        assert "used already" in browser.get(callback).text
        for unneeded in ("/accounts/signup/", "/accounts/email/", "/accounts/password/reset/"):
            assert browser.get(unneeded).status_code == 404
