// What every form shares: it is sent once, and sending it loses nothing that was typed in another.

(() => {
  const DOUBLE_CLICK_MS = 1500;
  const DRAFTS = "swarmweb-drafts";
  let lastSent = { form: null, at: 0 };

  const nameOf = (field) => `${field.form.getAttribute("action") ?? field.form.id} ${field.name}`;
  const typedFields = () =>
    [...document.querySelectorAll("textarea, input")].filter(
      (field) => field.form?.method === "post" && ["textarea", "text", "number", "url"].includes(field.type),
    );

  function keepDrafts(sentForm) {
    const changed = typedFields().filter((field) => field.form !== sentForm && field.value !== field.defaultValue);
    const values = Object.fromEntries(changed.map((field) => [nameOf(field), field.value]));
    sessionStorage.setItem(DRAFTS, JSON.stringify({ title: document.title, path: location.pathname, values }));
  }

  function restoreDrafts() {
    const { title, path, values } = JSON.parse(sessionStorage.getItem(DRAFTS) ?? "{}");
    sessionStorage.removeItem(DRAFTS);
    // A form that is refused comes back at the address that it was sent to.
    if (path !== location.pathname && title !== document.title) return;
    for (const field of typedFields()) field.value = values[nameOf(field)] ?? field.value;
  }

  // The server lets a form act once. This covers signing in, before it knows who is asking.
  document.addEventListener("submit", (event) => {
    const form = event.target;
    if (event.defaultPrevented || form.getAttribute("method") !== "post") return;
    if (lastSent.form === form && event.timeStamp - lastSent.at < DOUBLE_CLICK_MS) {
      event.preventDefault();
      return;
    }
    lastSent = { form, at: event.timeStamp };
    keepDrafts(form);
  });

  // Signing in again, in another tab, changes the CSRF secret under this page.
  const csrfSecret = () => document.cookie.match(/(?:^|; )swarmweb_csrf=(\w+)/)?.[1];
  let knownSecret = csrfSecret();

  function renewCsrfToken() {
    const secret = csrfSecret();
    if (!secret || secret === knownSecret) return;
    knownSecret = secret;
    document.body.setAttribute("hx-headers", JSON.stringify({ "X-CSRFToken": secret }));
    for (const field of document.getElementsByName("csrfmiddlewaretoken")) field.value = secret;
    document.getElementById("session-ended").hidden = true;
  }

  for (const name of ["focus", "pointerdown", "keydown"]) addEventListener(name, renewCsrfToken, true);
  restoreDrafts();
})();
