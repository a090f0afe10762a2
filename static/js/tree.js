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
  if (open && more && !more.parentElement.previousElementSibling) showMore(more);
}

// A large tree comes in parts. A row that the page already has is kept, as the socket updates it.
async function showMore(more) {
  if (more.ariaBusy) return;
  more.ariaBusy = "true";
  try {
    const [response, html] = await fetchPanel(more, more.dataset.url);
    if (response.headers.has("HX-Redirect") || !response.ok) return location.reload();
    const fetched = Object.assign(document.createElement("template"), { innerHTML: html }).content;
    const [place, focused] = [more.parentElement, document.activeElement];
    const before = place.previousElementSibling;
    more.removeAttribute("id");
    for (const row of [...fetched.children]) {
      place.before(document.getElementById(row.firstElementChild.id)?.parentElement ?? row);
    }
    const first = (before?.nextElementSibling ?? place.parentElement.firstElementChild).firstElementChild;
    place.remove();
    (focused === more ? first : focused).focus({ preventScroll: true });
    if (!tree.querySelector("[tabindex='0']")) makeTabStop(visibleNodes()[0]);
    setConnected(more, true);
  } catch {
    // The row stays, to be tried again.
    setConnected(more, false);
  } finally {
    more.ariaBusy = null;
  }
}

// Only one row is a tab stop. The arrow keys reach the others.
function makeTabStop(node) {
  tree.querySelector("[tabindex='0']")?.setAttribute("tabindex", "-1");
  node?.setAttribute("tabindex", "0");
}

function visibleNodes() {
  return [...tree.querySelectorAll(".node")].filter((node) => node.offsetParent);
}

function select(node) {
  selected()?.removeAttribute("aria-selected");
  node.ariaSelected = "true";
  makeTabStop(node);
  for (let above = parentOf(node); above; above = parentOf(above)) setOpen(above, true);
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
  select(inspected);
  const beside = getComputedStyle(inspector).position !== "static";
  (beside ? inspected : inspector).scrollIntoView({ block: beside ? "nearest" : "start" });
}
