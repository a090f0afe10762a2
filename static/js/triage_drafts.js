// What was typed about a case and not yet saved. It outlasts moving, filtering and signing in again.

const DRAFTS = `triage-drafts-${document.getElementById("triage").dataset.user}`;
// By case and field: what was typed, and the saved value that it was typed over.
const drafts = JSON.parse(sessionStorage.getItem(DRAFTS) ?? "{}");

function savedValue(field) {
  return field.defaultValue ?? field.querySelector("[selected]")?.value ?? "";
}

function setDraft(id, name, draft) {
  drafts[id] = { ...drafts[id], [name]: draft };
  if (!draft) delete drafts[id][name];
  if (!Object.keys(drafts[id]).length) delete drafts[id];
  sessionStorage.setItem(DRAFTS, JSON.stringify(drafts));
}

function keepDraft(id, field) {
  const over = savedValue(field);
  setDraft(id, field.name, field.value === over ? null : { typed: field.value, over });
}

function draftOf(id) {
  return Object.fromEntries(Object.entries(drafts[id] ?? {}).map(([name, { typed }]) => [name, typed]));
}

// What was typed while the request was under way is still unsaved.
function forgetDraft(id, sent) {
  for (const [name, typed] of Object.entries(draftOf(id))) {
    if (typed === sent[name]) setDraft(id, name, null);
  }
}

function restoreDraft(id, form) {
  const theirs = [];
  for (const [name, { typed, over }] of Object.entries(drafts[id] ?? {})) {
    const field = form.elements[name];
    const shown = field.selectedOptions?.[0].text ?? field.value;
    if (![over, typed].includes(savedValue(field))) theirs.push(`The saved ${name} is now “${shown}”.`);
    field.value = typed;
  }
  Object.assign(form.querySelector(".theirs"), { textContent: theirs.join(" "), hidden: !theirs.length });
}
