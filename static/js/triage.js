// Triage by keyboard. Decisions are sent one after another, so fast typing loses none.

const list = document.getElementById("cases");
const pane = document.getElementById("case");
const decisions = document.getElementById("decisions");
const undoButton = document.getElementById("undo");

const ticked = new Set();
// The version of each case that this page was last told of in answer to its own request.
const toldVersions = {};
// Each decision, with the case that was open then. Its undo URL comes with the answer.
let undoable = [];
let openCase, openUrl;
let sending = Promise.resolve();

const rows = () => [...list.querySelectorAll("[data-case]")];
const rowOf = (id) => list.querySelector(`[data-case="${id}"]`);

function mark() {
  for (const row of rows()) {
    row.querySelector("a").ariaCurrent = row.dataset.case === openCase ? "true" : null;
    for (const box of row.querySelectorAll("input")) box.checked = ticked.has(row.dataset.case);
  }
}

async function loadPane() {
  const url = openUrl;
  const html = await (await fetch(url)).text();
  if (url === openUrl) htmx.swap(pane, html, { swapStyle: "innerHTML", settleDelay: 0 });
}

function show(id, url) {
  [openCase, openUrl] = [id, url];
  const address = new URL(location);
  address.searchParams.set("case", id);
  history.replaceState(null, "", address);
  mark();
  pane.scrollTop = 0;
  return loadPane();
}

function move(step) {
  const all = rows();
  const row = all[all.indexOf(rowOf(openCase)) + step];
  if (!row) return;
  show(row.dataset.case, row.dataset.url);
  row.querySelector("a").focus();
}

// What the pane shows counts over the list, which redraws itself without being read.
function seenVersion(id) {
  const shown = pane.querySelector(`[data-case="${id}"]`) ?? rowOf(id);
  return Number(shown?.dataset.version ?? 0);
}

function send(prepare, outcome, decision = {}) {
  sending = sending.then(async () => {
    const [url, body] = prepare();
    if (!url) return;
    const toast = document.getElementById("toast");
    try {
      const headers = JSON.parse(document.body.getAttribute("hx-headers"));
      const answer = await (await fetch(url, { method: "POST", headers, body })).json();
      Object.assign(toldVersions, answer.versions);
      decision.undoUrl = answer.undo;
      if (!answer.undo) undoable = undoable.filter((other) => other !== decision);
      undoButton.disabled = !undoable.length;
      toast.textContent = answer.error ?? "";
      document.getElementById("outcome").textContent = answer.error ? "" : outcome;
      // After a refusal, what was typed stays in the pane.
      if (!answer.error && openCase in answer.versions) await loadPane();
      markStale("#cases");
    } catch {
      toast.textContent = "That was not saved. Check the connection, reload and try again.";
    }
  });
}

function decide(ids, fields, outcome) {
  const seen = ids.map((id) => [id, seenVersion(id)]);
  const decision = { opened: [openCase, openUrl] };
  undoable.push(decision);
  const prepare = () => {
    const versions = seen.map(([id, version]) => [id, Math.max(version, toldVersions[id] ?? 0)]);
    fields.set("cases", JSON.stringify(Object.fromEntries(versions)));
    return [decisions.dataset.url, fields];
  };
  send(prepare, outcome, decision);
}

function setState(state) {
  const ids = ticked.size ? [...ticked] : openCase ? [openCase] : [];
  if (!ids.length) return;
  decide(ids, new URLSearchParams({ state }), `${ids.length} marked ${state.replace("_", " ")}.`);
  if (!ticked.size) move(1);
  ticked.clear();
  mark();
}

function tick(ids) {
  const areAllTicked = ids.every((id) => ticked.has(id));
  for (const id of ids) areAllTicked ? ticked.delete(id) : ticked.add(id);
  mark();
}

function undo() {
  const last = undoable.pop();
  if (!last) return;
  show(...last.opened);
  send(() => [last.undoUrl], "Undone.");
}

const KEYS = {
  j: () => move(1),
  k: () => move(-1),
  x: () => openCase && tick([openCase]),
  "*": () => tick(rows().map((row) => row.dataset.case)),
  r: () => pane.querySelector("[name=reason]")?.focus(),
  u: undo,
  "/": () => document.getElementById("search").focus(),
};

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector(":modal")) return;
  if (event.target.matches("input:not([type=checkbox]), textarea, select")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  const button = document.querySelector(`[data-key="${CSS.escape(event.key)}"]`);
  const action = KEYS[event.key] ?? (button && (() => button.click()));
  if (action) {
    event.preventDefault();
    action();
  }
});

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-state]");
  if (button) setState(button.dataset.state);
});
undoButton?.addEventListener("click", undo);

list.addEventListener("refreshed", mark);
list.addEventListener("click", async (event) => {
  const row = event.target.closest("[data-case]");
  if (!row || event.metaKey || event.ctrlKey) return;
  if (event.target.matches("input")) return tick([row.dataset.case]);
  event.preventDefault();
  await show(row.dataset.case, row.dataset.url);
  if (getComputedStyle(pane).position === "static") pane.scrollIntoView();
});

pane.addEventListener("submit", (event) => {
  if (event.target.id !== "decision") return;
  event.preventDefault();
  decide([pane.firstElementChild.dataset.case], new FormData(event.target), "Saved.");
});

if (list.dataset.chosen) show(list.dataset.chosen, list.dataset.chosenUrl);
else if (rows().length) show(rows()[0].dataset.case, rows()[0].dataset.url);
