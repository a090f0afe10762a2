// Keeps a page current: the run's socket, and panels that fetch themselves again.
// A panel has data-live="URL". What the user has opened or focused in it must have an id.

const REFRESH_MS = 1000;
const NOT_ALLOWED = 4403;
const stalePanels = new Set();
const lastAnswers = new WeakMap();

function markStale(selector) {
  document.querySelectorAll(selector).forEach((panel) => stalePanels.add(panel));
}

function isInUse(panel) {
  const selection = getSelection();
  return !selection.isCollapsed && panel.contains(selection.anchorNode);
}

async function refresh(panel) {
  const url = panel.dataset.live;
  const response = await fetch(url, { headers: { "HX-Request": "true" } });
  const html = await response.text();
  if (response.headers.has("HX-Redirect")) location.reload();
  if (!response.ok || url !== panel.dataset.live || html === lastAnswers.get(panel)) return;
  lastAnswers.set(panel, html);
  const folds = [...panel.querySelectorAll("details[id]")].map(({ id, open }) => [id, open]);
  const scrolled = panel.scrollTop;
  htmx.swap(panel, html, { swapStyle: "innerHTML", settleDelay: 0 });
  for (const [id, open] of folds) document.getElementById(id)?.toggleAttribute("open", open);
  panel.scrollTop = scrolled;
  panel.dispatchEvent(new Event("refreshed"));
}

async function refreshForever() {
  markStale("[data-live][data-polls]");
  for (const panel of document.hidden ? [] : [...stalePanels]) {
    if (isInUse(panel)) continue;
    stalePanels.delete(panel);
    try {
      await refresh(panel);
      if ("polls" in panel.dataset) setConnected(true);
    } catch {
      stalePanels.add(panel);
      if ("polls" in panel.dataset) setConnected(false);
    }
  }
  setTimeout(refreshForever, REFRESH_MS);
}

function setConnected(connected) {
  document.getElementById("disconnected")?.toggleAttribute("hidden", connected);
}

htmx.config.wsReconnectDelay = (tries) => Math.min(250 * 2 ** tries, 4000);

document.addEventListener("htmx:wsOpen", ({ detail: { socketWrapper } }) => {
  const { seq, driven } = document.getElementById("cursor").dataset;
  const showsTree = Boolean(document.getElementById("below-root"));
  socketWrapper.send(JSON.stringify({ seq, driven, shows_tree: showsTree }));
});
document.addEventListener("htmx:wsClose", ({ detail: { event } }) => {
  if (event.code === NOT_ALLOWED) location.reload();
  setConnected(false);
});
document.addEventListener("htmx:wsAfterMessage", () => setConnected(true));

document.addEventListener("htmx:oobBeforeSwap", ({ detail: { target, fragment } }) => {
  if (target.id === "cursor" && !fragment.firstElementChild.isEqualNode(target)) {
    markStale("[data-live][data-follows-run]");
  }
});

markStale("[data-live]:empty");
refreshForever();
