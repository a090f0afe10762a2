import threading

import pytest
from playwright.sync_api import expect

from tests.support.endpoint import Drop, Say, Stream
from tests.support.pages import expect_status, launch, serious_faults
from tests.support.streams import chunk

pytestmark = pytest.mark.browser

HOSTILE = "<img src=x onerror=alert(1)></div><b id=injected>"


def thought(prompt, text):
    if prompt.api == "chat":
        return chunk(reasoning_content=text)
    return {"type": "response.reasoning_summary_text.delta", "delta": text}


@pytest.mark.slow
def test_a_call_is_seen_as_it_streams_and_no_longer(page, run_options, model, repo):
    (repo / "app/conf.py").write_text('PASSWORD = "hunter22"\n')
    goes_on, breaks, ends = (threading.Event() for _ in range(3))
    attempts = []

    def synthesizer(prompt):
        attempts.append(prompt)
        if len(attempts) > 1:
            return Say("Second try.", hold=ends)
        first, second = thought(prompt, f"{HOSTILE} It is hunter2"), thought(prompt, "2, I see.")
        return Stream([first, goes_on, second, breaks, Drop()])

    model.synthesizer = synthesizer
    launch(page, run_options)
    row, arriving = page.locator(".agent", has_text="synthesis"), page.locator(".arriving p")
    expect(row).to_contain_text("thinking · 63 chars")
    row.click()
    expect(arriving).to_have_text([f"{HOSTILE} It is", ""])
    goes_on.set()
    expect(arriving.first).to_contain_text("It is [masked], I see.")

    page.reload()
    expect(row).to_contain_text("thinking · 72 chars")
    expect(arriving.first).to_contain_text("It is [masked], I see.")
    assert serious_faults(page) == []

    breaks.set()
    expect(row).to_contain_text("writing · ")
    expect(arriving.last).to_have_text("Second try.")
    expect(page.locator("#inspector")).not_to_contain_text("I see.")
    ends.set()
    expect_status(page, "Complete")
    expect(arriving).to_have_count(0)
    expect(page.locator("#inspector .prose")).to_have_text("Second try.")
    expect(row).not_to_contain_text("chars")
