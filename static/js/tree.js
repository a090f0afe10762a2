// The tree of agents: folding, the keyboard, and the inspector beside it.

const tree = document.getElementById("below-root");
const inspector = document.getElementById("inspector");
const filter = document.getElementById("tree-filter");

const parentOf = (node) => node.parentElement.parentElement.closest("li")?.firstElementChild;
const isOpen = (node) => node.ariaExpanded === "true";
const selected = () => tree.querySelector("[aria-selected]");
const moreOf = (list) => list.querySelector(":scope > li > .more");

function setOpen(node, open) {
  if (!node.ariaExpanded) return;
  node.ariaExpanded = String(open);
  node.dataset.touched = "";
  const more = moreOf(node.nextElementSibling);
  if (open && more && !more.parentElement.previousElementSibling) return showMore(more);
}

// A large tree comes in parts. If one does not come, its row stays, to be tried again.
async function showMore(more) {
  if (more.ariaBusy) return;
  more.ariaBusy = "true";
  let response, html;
  try {
    const signal = AbortSignal.timeout(GIVE_UP_MS);
    response = await fetch(more.dataset.url, { headers: { "HX-Request": "true" }, signal });
    html = await response.text();
  } catch {
    return toast(`The rows were not loaded. ${UNREACHABLE}`);
  } finally {
    more.ariaBusy = null;
  }
  if (response.status >= 500) {
    return toast(`The rows were not loaded. ${whyRefused(response.status, response.headers.get("Content-Type"), html)}`);
  }
  if (response.headers.has("HX-Redirect") || !response.ok) return location.reload();
  toast("");
  replaceMore(more, Object.assign(document.createElement("template"), { innerHTML: html }).content);
}

// A row that the page already has is kept, as the socket updates it.
function replaceMore(more, fetched) {
  const [place, focused, parent] = [more.parentElement, document.activeElement, parentOf(more)];
  more.removeAttribute("id");
  const rows = [...fetched.children].map((row) => document.getElementById(row.firstElementChild.id)?.parentElement ?? row);
  place.replaceWith(...rows);
  // A filter may hide them all.
  const first = rows.find((row) => row.offsetParent)?.firstElementChild ?? parent ?? visibleNodes()[0];
  (focused === more ? first : focused)?.focus({ preventScroll: true });
  if (!tree.querySelector("[tabindex='0']")) makeTabStop(visibleNodes()[0]);
}

// Only one row is a tab stop. The arrow keys reach the others.
function makeTabStop(node) {
  tree.querySelector("[tabindex='0']")?.setAttribute("tabindex", "-1");
  node?.setAttribute("tabindex", "0");
}

function visibleNodes() {
  return [...tree.querySelectorAll(".node")].filter((node) => node.offsetParent);
}

// Settles when the rows that it unfolds have come.
function select(node) {
  selected()?.removeAttribute("aria-selected");
  node.ariaSelected = "true";
  makeTabStop(node);
  const unfolding = [];
  for (let above = parentOf(node); above; above = parentOf(above)) unfolding.push(setOpen(above, true));
  return Promise.all(unfolding);
}

async function inspect(node) {
  select(node);
  history.replaceState(null, "", node.href);
  inspector.dataset.live = node.href;
  inspector.dataset.agent = node.id.replace("node-", "");
  inspector.dispatchEvent(new Event("chosen"));
  lastAnswers.delete(inspector);
  await htmx.ajax("GET", node.href, { source: inspector, target: inspector });
  inspector.scrollTop = 0;
  if (getComputedStyle(inspector).position === "static") inspector.scrollIntoView();
}

tree.addEventListener("click", (event) => {
  const node = event.target.closest(".node");
  if (!node || event.metaKey || event.ctrlKey || event.shiftKey) return;
  const onChevron = event.detail > 0 && event.target === node && node.ariaExpanded;
  if (onChevron || node.matches(".group")) {
    event.preventDefault();
    setOpen(node, !isOpen(node));
  } else if (node.matches(".more")) {
    showMore(node);
  } else if (node.matches(".agent")) {
    event.preventDefault();
    inspect(node);
  }
});

tree.addEventListener("focusin", ({ target }) => makeTabStop(target));

tree.addEventListener("keydown", (event) => {
  if (event.altKey || event.metaKey || event.ctrlKey) return;
  const node = event.target;
  const nodes = visibleNodes();
  const place = nodes.indexOf(node);
  const action = {
    ArrowDown: () => nodes[place + 1]?.focus(),
    ArrowUp: () => nodes[place - 1]?.focus(),
    ArrowRight: () => (isOpen(node) ? nodes[place + 1]?.focus() : setOpen(node, true)),
    ArrowLeft: () => (isOpen(node) ? setOpen(node, false) : parentOf(node)?.focus()),
    Home: () => nodes[0].focus(),
    End: () => nodes.at(-1).focus(),
    Enter: () => node.click(),
    " ": () => setOpen(node, !isOpen(node)),
  }[event.key];
  if (action) {
    event.preventDefault();
    action();
  }
});

filter.addEventListener("change", ({ target }) => {
  tree.dataset.filter = target.value;
  makeTabStop(visibleNodes()[0]);
});

tree.addEventListener("htmx:oobBeforeSwap", (event) => {
  const added = event.target.matches("ul") && event.detail.fragment.querySelector(".node");
  if (added && document.getElementById(added.id)) event.preventDefault();
});

// htmx fires this one on the socket's element, which is outside the tree.
document.addEventListener("htmx:oobAfterSwap", ({ detail: { target } }) => {
  if (!tree.contains(target)) return;
  if (target.ariaSelected) markStale("#inspector");
  if (target === tree && !tree.querySelector("[tabindex='0']")) makeTabStop(visibleNodes()[0]);
  const parent = target !== tree && target.matches("ul") && target.previousElementSibling;
  if (!parent || "touched" in parent.dataset || moreOf(target)) return;
  const isSmall = target.childElementCount <= Number(parent.dataset.foldsPast);
  parent.ariaExpanded = String(isSmall || target.contains(document.activeElement));
  parent.setAttribute("aria-owns", target.id);
});

const inspected = document.getElementById(`node-${inspector.dataset.agent}`);
makeTabStop(tree.querySelector(".node"));
if (inspected) {
  select(inspected).then(() => {
    const beside = getComputedStyle(inspector).position !== "static";
    (beside ? inspected : inspector).scrollIntoView({ block: beside ? "nearest" : "start" });
  });
}
