"""What the browser tests do more than once."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect


def launch(page, options, query=""):
    """Fill in the launcher and start the run."""
    page.goto(f"/launch/{query}")
    page.locator("#launcher details").evaluate_all("all => all.forEach(d => d.open = true)")
    page.select_option("[name=provider]", "")
    for name, value in options.items():
        page.fill(f"[name={name}]", str(value))
    press_launch(page)
    expect(page.locator("#status")).to_be_visible()
    return page.url


def press_launch(page):
    """Once the plan for the form as it stands is on the page."""
    page.wait_for_load_state()
    page.evaluate(
        """() => {
          document.activeElement.blur();
          const plan = document.getElementById("plan");
          const asked = new Set();
          plan.addEventListener("htmx:beforeRequest", ({ detail }) => asked.add(detail.xhr));
          plan.addEventListener("htmx:afterSettle", ({ detail }) => {
            if (asked.has(detail.xhr)) plan.dataset.fresh = "";
          });
          plan.closest("form").dispatchEvent(new Event("change"));
        }"""
    )
    expect(page.locator("#plan[data-fresh] [name=shown]")).to_be_attached()
    if page.get_by_label("Run with no cap").is_visible():
        page.get_by_label("Run with no cap").check()
    page.get_by_role("button", name="Launch").click()


def expect_status(page, word):
    expect(page.locator("#status .badge")).to_have_text(word)


def serious_faults(page):
    violations = Axe().run(page).response["violations"]
    return [
        (page.url, violation["id"], violation["nodes"][0]["html"][:200])
        for violation in violations
        if violation["impact"] in ("serious", "critical")
    ]
