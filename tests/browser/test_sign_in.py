import pytest
from playwright.sync_api import expect

from tests.support.server import Site, wait_until

pytestmark = pytest.mark.browser


@pytest.mark.slow
def test_the_browser_is_opened_with_no_link_on_its_command_line(chromium, tmp_path):
    opener, noted = tmp_path / "browser", tmp_path / "arguments"
    opener.write_text(f'#!/bin/sh\necho "$@" > {noted}\n')
    opener.chmod(0o700)
    site = Site(tmp_path, BROWSER=str(opener)).start(browser=True)
    try:
        given = wait_until(lambda: noted.exists() and noted.read_text().strip())
        assert site.link.split("/")[-2] not in given
        [file] = site.home.glob("sign-in-*.html")
        assert file.stat().st_mode & 0o777 == 0o600
        page = chromium.new_page()
        page.goto(given, wait_until="commit")
        page.get_by_role("button", name="Sign in as admin").click()
        expect(page).to_have_url(f"{site.url}/")
    finally:
        site.stop()
    assert not file.exists()
