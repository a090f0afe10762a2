// Shortcuts that fill in the launcher's fields: a folder's tick, and a kind to take in.

const launcher = document.getElementById("launcher");

document.getElementById("plan").addEventListener("change", ({ target }) => {
  const { exclude } = launcher.elements;
  const { pattern } = target.dataset;
  const others = exclude.value.split("\n").filter((line) => line.trim() && line !== pattern);
  exclude.value = (target.checked ? others : [...others, pattern]).join("\n");
});

document.getElementById("plan").addEventListener("click", ({ target }) => {
  const { option } = target.dataset;
  if (!option) return;
  const box = launcher.querySelector(`[name="${option}"]${target.value && `[value="${target.value}"]`}`);
  box.checked = true;
  // Shown, so that it is plain where to undo it.
  box.closest("details").open = true;
  launcher.dispatchEvent(new Event("change"));
});

// A plan for another source brings that source's notes. What was typed while the plan was on its
// way is not in them, so they are asked for again.
let hasTypedSince = false;
document.getElementById("notes").addEventListener("input", () => (hasTypedSince = true));
launcher.addEventListener("htmx:beforeRequest", () => (hasTypedSince = false));
launcher.addEventListener("htmx:oobBeforeSwap", ({ detail }) => {
  if (!hasTypedSince) return;
  detail.shouldSwap = false;
  launcher.dispatchEvent(new Event("change"));
});

// The server hangs up on a file that is too large, which a browser cannot explain.
launcher.addEventListener("htmx:confirm", (event) => {
  const { id, files, dataset } = event.target;
  if (id !== "sarif") return;
  if (!files.length) return event.preventDefault();
  if (files[0].size <= Number(dataset.maxBytes)) return;
  event.preventDefault();
  const refusal = document.getElementById("sarif-refusal");
  refusal.textContent = `${files[0].name} is over the limit of 50 MB. Have the scanner cover less at a time.`;
  refusal.hidden = false;
  event.target.value = "";
});
