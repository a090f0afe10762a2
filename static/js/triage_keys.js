// Triage by keyboard. A key waits for its turn, so fast typing loses none.

const FIELDS = "input:not([type=checkbox]), textarea, select";
const EDITING_KEYS = ["Enter", "Escape", "Backspace"];

// What the last key marked without a reason: the open case, or the ticked ones.
let justMarked = null;
// The case that `r` went back to, and the one to return to once its reason is saved.
let detour = null;
let hasPressedEnter = false;

async function markByKey(key) {
  const form = ticked.size ? bulk : document.getElementById("decision");
  const button = form?.querySelector(`[data-key="${key}"]`);
  if (!button) return;
  const marked = { opened, ids: [...ticked.keys()] };
  const saved = await (form === bulk ? saveTicked(button) : saveOpened(button));
  if (form !== bulk) await move(1);
  justMarked = saved.reason ? null : marked;
}

async function writeReason(marked) {
  if (marked?.ids.length) tick(marked.ids);
  else if (marked && marked.opened.id !== opened.id) {
    detour = { to: marked.opened, from: opened };
    await show(marked.opened);
  }
  const field = (ticked.size ? bulk : pane).querySelector("[name=reason]");
  field?.focus();
  field?.setSelectionRange(field.value.length, field.value.length);
}

async function leaveReason() {
  if (detour && detour.to.id === opened.id) await show(detour.from);
  detour = null;
  focusRow();
}

const KEYS = {
  j: () => move(1),
  k: () => move(-1),
  x: () => bulk && opened && tick([opened.id]),
  "*": () => bulk && tick(rows().map((row) => row.dataset.case)),
  r: writeReason,
  u: undo,
  "/": () => document.getElementById("search").focus(),
  "?": () => document.getElementById("keys").showModal(),
};
for (const { dataset } of bulk?.querySelectorAll("[data-key]") ?? []) {
  KEYS[dataset.key] = () => markByKey(dataset.key);
}

// A key that was pressed before its box had the focus.
function typeInto(field, key) {
  if (key === "Escape") return focusRow();
  if (key === "Enter") {
    return field.form.matches(".decision") ? submitDecision(field.form) : field.form.requestSubmit();
  }
  field.value = key === "Backspace" ? field.value.slice(0, -1) : field.value + key;
  field.dispatchEvent(new Event("input", { bubbles: true }));
}

function press(key) {
  const marked = justMarked;
  justMarked = null;
  const field = document.activeElement;
  return field.matches("input:not([type=checkbox])") ? typeInto(field, key) : KEYS[key]?.(marked);
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector(":modal")) return;
  // After Enter, a reason's box keeps the focus until it is saved. Keys are then meant for the list.
  const isLeaving = turns.length && target.name === "reason" && hasPressedEnter;
  if (target.matches(FIELDS) && !isLeaving) {
    hasPressedEnter = key === "Enter";
    if (key === "Escape") focusRow();
    return;
  }
  const isAhead = turns.some((turn) => turn.key) && (key.length === 1 || EDITING_KEYS.includes(key));
  if (!isAhead && !Object.hasOwn(KEYS, key)) return;
  event.preventDefault();
  if (!(event.repeat && turns.length)) inTurn(() => press(key), key);
});

document.addEventListener("pointerdown", () => (justMarked = detour = null));
