// The list of findings and the open one. Actions take turns, so none runs on a page that is behind.

const PATIENCE_MS = 60_000;

const list = document.getElementById("cases");
const pane = document.getElementById("case");
const bulk = document.getElementById("bulk");
const warning = document.getElementById("warning");
const undoButton = document.getElementById("undo");

// Each ticked case, and its version when it was ticked.
const ticked = new Map();
// The version of each case that this page was last told of in answer to its own request.
const toldVersions = {};
const undoable = [];
// The first is under way.
const turns = [];
let opened = null;
// The cases above the open one, which keep its place if a filter drops it.
let above = [];
let warnedOf = [];
let actKey = newKey();

const rows = () => [...list.querySelectorAll("[data-case]")];
const rowOf = (id) => list.querySelector(`[data-case="${id}"]`);
const caseIn = (row) => ({ id: row.dataset.case, url: row.dataset.url });
const isNarrow = () => getComputedStyle(pane).position === "static";
const say = (text) => (document.getElementById("outcome").textContent = text);

// Taking turns

class Refusal extends Error {}

async function inTurn(action, key) {
  if (turns.push({ action, key }) > 1) return;
  while (turns.length) {
    try {
      await turns[0].action();
    } catch (error) {
      if (error instanceof Refusal) warn(error.message);
      else reportError(error);
      // What came after counted on this having worked.
      turns.push(...onlyTyping(turns.splice(1)));
    }
    turns.shift();
  }
}

// Of the keys that were pressed ahead, the text for a box is kept, and is not submitted.
function onlyTyping(waiting) {
  const start = waiting.findIndex(({ key }) => key === "r" || key === "/");
  const end = waiting.findIndex(({ key }, at) => at > start && (!key || key === "Enter" || key === "Escape"));
  return start < 0 ? [] : waiting.slice(start, end < 0 ? undefined : end);
}

function warn(text) {
  warning.hidden = !text;
  warning.firstElementChild.textContent = text;
  if (text) say("");
  else warnedOf = [];
}

// Talking to the server

function newKey() {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

async function ask(url, failure, options = {}) {
  let response, text;
  try {
    const headers = { "HX-Request": "true", ...options.headers };
    response = await fetch(url, { ...options, headers, signal: AbortSignal.timeout(PATIENCE_MS) });
    text = await response.text();
  } catch {
    throw new Refusal(`${failure}: the server cannot be reached. Check the connection and try again.`);
  }
  if (response.status === 401) {
    sessionEnded();
    throw new Refusal(`${failure}: you are signed out.`);
  }
  if (response.ok || response.headers.get("Content-Type") === "application/json") return text;
  throw new Refusal(`${failure}. ${whyRefused(response.status, response.headers.get("Content-Type"), text)}`);
}

async function post(url, ids, fields = {}) {
  const headers = { ...JSON.parse(document.body.getAttribute("hx-headers")), "Idempotency-Key": actKey };
  const warnedBefore = warnedOf;
  warnedOf = ids;
  const options = { method: "POST", headers, body: new URLSearchParams(fields) };
  const answer = JSON.parse(await ask(url, "That was not saved", options));
  Object.assign(toldVersions, answer.versions);
  markStale("#cases");
  if (answer.error) return answer;
  actKey = newKey();
  warnedOf = warnedBefore;
  if (warnedOf.every((id) => ids.includes(id))) warn("");
  return answer;
}

// The cursor

function mark() {
  const all = rows();
  for (const row of all) {
    row.querySelector("a").ariaCurrent = row.dataset.case === opened?.id ? "true" : null;
    for (const box of row.querySelectorAll("input")) box.checked = ticked.has(row.dataset.case);
  }
  const place = all.indexOf(rowOf(opened?.id));
  if (place >= 0) above = all.slice(0, place).map((row) => row.dataset.case);
  if (!bulk) return;
  bulk.hidden = !ticked.size;
  document.getElementById("tick-count").textContent = `${ticked.size} ticked`;
  undoButton.disabled = !undoable.length;
}

function setInAddress(name, value) {
  const address = new URL(location);
  address.searchParams.set(name, value);
  history.replaceState(null, "", address);
}

async function show(target) {
  const html = await ask(target.url, "The finding was not opened");
  const scrolled = target.id === opened?.id ? pane.scrollTop : 0;
  if (opened && target.id !== opened.id) document.getElementById("linked")?.remove();
  opened = target;
  htmx.swap(pane, html, { swapStyle: "innerHTML", settleDelay: 0 });
  pane.scrollTop = scrolled;
  setInAddress("case", target.id);
  mark();
}

function focusRow() {
  (rowOf(opened?.id)?.querySelector("a") ?? pane).focus({ preventScroll: isNarrow() });
}

function neighbour(step) {
  const all = rows();
  if (rowOf(opened?.id)) return all[all.indexOf(rowOf(opened.id)) + step];
  const previous = rowOf(above.findLast(rowOf));
  return step < 0 ? previous : all[all.indexOf(previous) + 1];
}

async function loadList(url = list.dataset.live) {
  const html = await ask(url, "The list was not loaded");
  list.dataset.live = url;
  lastAnswers.set(list, html);
  htmx.swap(list, html, { swapStyle: "innerHTML", settleDelay: 0 });
  mark();
}

async function turnPage(link) {
  const address = new URL(link.href);
  address.searchParams.delete("case");
  await loadList(address.href);
  setInAddress("page", address.searchParams.get("page"));
}

async function move(step) {
  // Decisions may have made room on this page for rows of the next.
  if (!neighbour(step) && list.querySelector(".pager")) await loadList();
  let row = neighbour(step);
  const link = list.querySelector(step > 0 ? "[rel=next]" : "[rel=prev]");
  if (!row && link) {
    await turnPage(link);
    row = rows().at(step > 0 ? 0 : -1);
  }
  if (!row) return focusRow();
  const listed = seenVersion(row.dataset.case);
  await show(caseIn(row));
  focusRow();
  if (turns.length > 1 && seenVersion(opened.id) > listed) {
    warnedOf = [opened.id];
    markStale("#cases");
    throw new Refusal("This finding has changed since it was listed. Look at it again, then decide.");
  }
}

// Deciding

// What the pane shows counts over the list, which redraws itself without being read.
function seenVersion(id) {
  const shown = pane.querySelector(`[data-case="${id}"]`) ?? rowOf(id);
  return Math.max(Number(shown?.dataset.version ?? ticked.get(id) ?? 0), toldVersions[id] ?? 0);
}

function tick(ids) {
  const areAllTicked = ids.every((id) => ticked.has(id));
  for (const id of ids) areAllTicked ? ticked.delete(id) : ticked.set(id, seenVersion(id));
  mark();
}

async function decide(versions, fields, outcome) {
  const ids = Object.keys(versions);
  const { url } = document.getElementById("triage").dataset;
  const answer = await post(url, ids, { ...fields, cases: JSON.stringify(versions) });
  if (answer.error) {
    if (ids.includes(opened?.id)) await show(opened);
    throw new Refusal(answer.error);
  }
  if (answer.undo) undoable.push({ url: answer.undo, ids, opened, comment: fields.comment });
  say(answer.undo ? outcome : "Nothing changed.");
}

const stateName = (button) => button.value.replace("_", " ");

// These two take the button of a state or an owner, if one was pressed, and return the fields that they saved.
async function saveOpened(button) {
  const { id } = opened;
  const fields = { ...draftOf(id), ...(button && { [button.name]: button.value }) };
  if (!Object.keys(fields).length) return fields;
  await decide({ [id]: seenVersion(id) }, fields, fields.state ? `#${id} marked ${stateName(button)}.` : "Saved.");
  if (button) setDraft(id, button.name, null);
  forgetDraft(id, fields);
  await show(opened);
  return fields;
}

async function saveTicked(button) {
  const changed = [...bulk.querySelectorAll("input, select")].filter((f) => f.value !== savedValue(f));
  const fields = Object.fromEntries(changed.map(({ name, value }) => [name, value]));
  if (button) fields.state = button.value;
  if (!ticked.size || !Object.keys(fields).length) return fields;
  const seen = [...ticked].map(([id, version]) => [id, Math.max(version, toldVersions[id] ?? 0)]);
  const outcome = button ? `marked ${stateName(button)}` : "changed";
  await decide(Object.fromEntries(seen), fields, `${ticked.size} ${outcome}.`);
  const hasOpened = ticked.has(opened?.id);
  untickAll();
  if (hasOpened) await show(opened);
  return fields;
}

function untickAll() {
  ticked.clear();
  bulk.reset();
  mark();
  focusRow();
}

async function undo() {
  const last = undoable.at(-1);
  if (!last) return;
  const { error } = await post(last.url, last.ids);
  undoable.pop();
  if (!error) say("Undone.");
  if (!error && last.comment) {
    const typed = [last.comment, draftOf(last.opened.id).comment].filter(Boolean).join("\n");
    setDraft(last.opened.id, "comment", { typed, over: "" });
  }
  mark();
  if (last.opened) await show(last.opened);
  focusRow();
  if (error) throw new Refusal(error);
}

// The pointer and the forms

list.addEventListener("refreshed", mark);
list.addEventListener("click", (event) => {
  const [row, link] = [event.target.closest("[data-case]"), event.target.closest(".pager a")];
  if (event.target.matches("input")) return tick([row.dataset.case]);
  if (!(row || link) || event.metaKey || event.ctrlKey) return;
  event.preventDefault();
  inTurn(async () => {
    if (link) await turnPage(link);
    await show(caseIn(row ?? rows()[0]));
    focusRow();
    if (link) list.scrollIntoView();
    else if (isNarrow()) pane.scrollIntoView();
  });
});

document.addEventListener("click", ({ target }) => {
  if (target.closest("#undo")) inTurn(undo);
  if (target.closest("#untick")) untickAll();
  if (target.closest("#warning button")) warn("");
  if (target.closest("#to-list")) (rowOf(opened.id) ?? list).scrollIntoView({ block: "center" });
  if (!target.closest(".menu")) document.querySelector(".menu[open]")?.removeAttribute("open");
});

pane.addEventListener("input", ({ target }) => keepDraft(opened.id, target));
pane.addEventListener("htmx:afterSwap", () => {
  const form = document.getElementById("decision");
  if (form) restoreDraft(opened.id, form);
});

async function submitDecision(form, button) {
  const wasTyping = document.activeElement.matches("input");
  await (form === bulk ? saveTicked(button) : saveOpened(button));
  if (wasTyping) await leaveReason();
}

document.addEventListener("submit", (event) => {
  if (!event.target.matches(".decision")) return;
  event.preventDefault();
  const { target, submitter } = event;
  const meant = opened;
  inTurn(async () => {
    // A move that was under way must not hand the decision to the next case.
    if (target !== bulk && meant.id !== opened.id) await show(meant);
    await submitDecision(target, submitter?.name ? submitter : null);
  });
});

if (list.dataset.chosen) {
  inTurn(async () => {
    await show({ id: list.dataset.chosen, url: list.dataset.chosenUrl });
    if (isNarrow()) pane.scrollIntoView();
    else rowOf(opened.id)?.scrollIntoView({ block: "nearest" });
  });
} else if (rows().length && !document.getElementById("linked")) {
  inTurn(() => show(caseIn(rows()[0])));
}
