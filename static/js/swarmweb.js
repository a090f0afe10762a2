// What every page shares: dialogs, copy buttons, and word of a request that failed.

const UNREACHABLE = "The server cannot be reached. Check that it is running, then try again.";

function toast(text) {
  document.getElementById("toast").textContent = text;
}

async function copy(button) {
  const source = document.getElementById(button.dataset.copies);
  if (!navigator.clipboard) {
    // Browsers offer the clipboard only to HTTPS and localhost.
    getSelection().selectAllChildren(source);
    return;
  }
  await navigator.clipboard.writeText(source.value ?? source.textContent);
  button.dataset.label ??= button.textContent;
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = button.dataset.label), 1500);
}

document.addEventListener("click", ({ target }) => {
  const opener = target.closest("[data-opens]");
  const copier = target.closest("[data-copies]");
  if (opener) document.getElementById(opener.dataset.opens).showModal();
  if (copier) copy(copier);
  target.closest("[data-closes]")?.closest("dialog").close();
  if (!target.closest(".account")) document.querySelector(".account")?.removeAttribute("open");
});

function sessionEnded() {
  document.getElementById("session-ended").hidden = false;
}

function whyRefused(status, type, text) {
  // A proxy's own 503 is a page.
  if (status === 503 && type?.startsWith("text/plain")) return text;
  return `The server answered ${status}. Reload the page and try again.`;
}

document.addEventListener("htmx:responseError", ({ detail: { xhr } }) => {
  if (xhr.status === 401) sessionEnded();
  else toast(`That did not work. ${whyRefused(xhr.status, xhr.getResponseHeader("Content-Type"), xhr.responseText)}`);
});
document.addEventListener("htmx:sendError", () => toast(UNREACHABLE));
document.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (detail.successful) toast("");
});
